package service

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
)

// A checkpoint is a preamble, the service's own state in JSON, and then the
// learner's checkpoint. docs/formats.md has the layout.
const (
	checkpointMagic   = "WICKSVC\n"
	checkpointVersion = 1
	maxStateSize      = 64 << 20
)

type preamble struct {
	Magic                   [len(checkpointMagic)]byte
	Version, Size, Checksum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checkpoint is a frozen model, which can be written while the live one learns.
type checkpoint struct {
	state   state
	learner *online.Checkpoint
}

func (m *model) checkpoint() *checkpoint {
	c := &checkpoint{state: m.state, learner: m.learner.Checkpoint()}
	c.state.Snapshots, c.state.Marks = slices.Clone(m.Snapshots), m.Marks.Clone()
	return c
}

// WriteTo writes the checkpoint, once. Equal models give equal bytes.
func (c *checkpoint) WriteTo(w io.Writer) (int64, error) {
	body, err := json.Marshal(c.state)
	if err != nil {
		return 0, err
	}
	head, err := binary.Append(nil, binary.LittleEndian, preamble{
		[len(checkpointMagic)]byte([]byte(checkpointMagic)), checkpointVersion, uint32(len(body)), crc32.Checksum(body, castagnoli),
	})
	if err != nil {
		return 0, err
	}
	n, err := w.Write(append(head, body...))
	if err != nil {
		return int64(n), err
	}
	rest, err := c.learner.Drain(w)
	return int64(n) + rest, err
}

func readCheckpoint(r io.Reader) (*model, error) {
	var head preamble
	switch err := binary.Read(r, binary.LittleEndian, &head); {
	case err != nil:
		return nil, fmt.Errorf("too short for a checkpoint: %w", err)
	case string(head.Magic[:]) != checkpointMagic || head.Size > maxStateSize:
		return nil, errors.New("not a checkpoint")
	case head.Version != checkpointVersion:
		return nil, fmt.Errorf("%w: the checkpoint has format %d, and this release reads format %d", store.ErrUnusable, head.Version, checkpointVersion)
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(head.Size)))
	if err != nil {
		return nil, err
	}
	if crc32.Checksum(body, castagnoli) != head.Checksum {
		return nil, errors.New("the service's state fails its checksum")
	}
	m := new(model)
	if err := json.Unmarshal(body, &m.state); err != nil {
		return nil, err
	}
	if m.learner, err = online.Restore(r); err != nil {
		return nil, err
	}
	return m, nil
}

// Fingerprint returns a hash of the whole state of this copy of the model, or ""
// if it has not caught up. It costs as much as a checkpoint.
func (s *Service) Fingerprint() string {
	m := s.view.Load().model
	if m == nil {
		return ""
	}
	var frozen *checkpoint
	m.study(func() { frozen = m.checkpoint() })
	hash := sha256.New()
	if _, err := frozen.WriteTo(hash); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}
