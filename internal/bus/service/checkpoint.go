package service

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/online"
)

// A checkpoint is a file of the service's own state, and then the learner's.
// docs/formats.md has the layout.
var checkpointFormat = codec.Format{Name: "checkpoint", Magic: "WICKSVC\n", Version: 2}

func codeState(body, entry *[]byte) func(*codec.Coder) {
	return func(c *codec.Coder) {
		c.Sections(
			codec.Section{Tag: "service", Version: 1, Walk: func(c *codec.Coder) { c.Frozen(body) }},
			codec.Section{Tag: "entry", Version: 1, Walk: func(c *codec.Coder) { c.Frozen(entry) }})
	}
}

// checkpoint is a frozen model, which can be written while the live one learns.
type checkpoint struct {
	entry   store.Checkpoint // stored too, so that it can be used even if no commit is left to name it
	state   state
	learner *online.Checkpoint
}

func (m *model) checkpoint() *checkpoint {
	c := &checkpoint{state: m.state, learner: m.learner.Checkpoint()}
	c.state.Snapshots, c.state.Marks, c.state.Provisional = slices.Clone(m.Snapshots), m.Marks.Clone(), m.Provisional.clone()
	return c
}

// cut returns a checkpoint of the model as of an output record.
func (m *model) cut(name store.Name, record uint64, written int64) *checkpoint {
	c := m.checkpoint()
	c.entry = store.Checkpoint{Object: store.Object{Name: name}, Record: record, At: m.at, Written: written, Time: time.Now().UTC()}
	if len(m.Snapshots) > 0 {
		c.entry.Oldest = m.Snapshots[0].Object.Name
	}
	return c
}

// WriteTo writes the checkpoint, once. Equal models give equal bytes.
func (c *checkpoint) WriteTo(w io.Writer) (int64, error) {
	body, err := json.Marshal(c.state)
	if err != nil {
		return 0, err
	}
	entry, err := json.Marshal(c.entry)
	if err != nil {
		return 0, err
	}
	head, err := checkpointFormat.Encode(codeState(&body, &entry)).Drain(w)
	if err != nil {
		return head, err
	}
	rest, err := c.learner.Drain(w)
	return head + rest, err
}

func loadCheckpoint(ctx context.Context, st *store.Store, obj store.Object) (m *model, err error) {
	err = st.Objects.Get(ctx, obj, func(r io.Reader) (err error) {
		m, err = readCheckpoint(r)
		return err
	})
	return m, err
}

func readCheckpoint(from io.Reader) (m *model, err error) {
	r, m := bufio.NewReader(from), new(model)
	body, entry := []byte(nil), []byte("{}")
	if head, _ := r.Peek(12); string(head) == checkpointFormat.Magic+"\x01\x00\x00\x00" {
		m.migrated = true
		body, err = readStateV1(r)
	} else {
		err = checkpointFormat.DecodeFirst(r, codeState(&body, &entry))
	}
	if err == nil {
		err = errors.Join(json.Unmarshal(body, &m.state), json.Unmarshal(entry, &m.entry))
	}
	if err == nil {
		m.learner, err = online.Restore(r)
	}
	return m, err
}

// readStateV1 reads version 1, in which the state's size and checksum come before it.
func readStateV1(r io.Reader) ([]byte, error) {
	var head struct {
		_              [12]byte
		Size, Checksum uint32
	}
	if err := binary.Read(r, binary.LittleEndian, &head); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(head.Size)))
	if err == nil && crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)) != head.Checksum {
		err = errors.New("the service's state fails its checksum")
	}
	return body, err
}

// Fingerprint returns a hash of the whole state of this copy of the model, or ""
// if it has not caught up. It costs as much as a checkpoint.
func (s *Service) Fingerprint() string {
	m := s.view.Load().model
	if m == nil {
		return ""
	}
	var frozen *checkpoint
	m.readLong(func() { frozen = m.checkpoint() })
	hash := sha256.New()
	if _, err := frozen.WriteTo(hash); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}
