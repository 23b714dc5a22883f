// Package modelfile reads and writes a model in one file, as learner save writes
// it and learner restore reads it. docs/formats.md has the layout.
package modelfile

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/online"
)

var format = codec.Format{Name: "model file", Magic: "wicksave", Version: 1}

// Errors that callers may want to tell apart, with [errors.Is].
var (
	ErrNotModel = errors.New("it is not a model that learner save has written")
	ErrDamaged  = codec.ErrDamaged
	ErrLater    = codec.ErrLater // a later release wrote it
)

// Head is all that a file holds besides the learner. Any of it may be left out.
type Head struct {
	Name     string    `json:"name,omitempty"` // of the model that was saved
	Saved    time.Time `json:"saved,omitzero"`
	Embedder string    `json:"embedder,omitempty"` // what must have made the vectors
	// Service is what the learner command keeps of a model, such as how far each file was ingested.
	Service json.RawMessage `json:"service,omitempty"`
}

// Model is the contents of a file.
type Model struct {
	Head
	// Learner answers as the saved model did, and can go on learning.
	Learner *online.Learner
}

func codeHead(head *[]byte) func(*codec.Coder) {
	return func(c *codec.Coder) {
		c.Sections(codec.Section{Tag: "head", Version: 1, Walk: func(c *codec.Coder) { c.Frozen(head) }})
	}
}

// Write writes a file, and uses the checkpoint up.
func Write(w io.Writer, head Head, learner *online.Checkpoint) error {
	body, err := json.Marshal(head)
	if err != nil {
		return err
	}
	if _, err := format.Encode(codeHead(&body)).Drain(w); err != nil {
		return err
	}
	_, err = learner.Drain(w)
	return err
}

// Read reads a file to its end, and checks all of it.
func Read(from io.Reader) (*Model, error) {
	r, m := bufio.NewReaderSize(from, 1<<16), new(Model)
	if magic, err := r.Peek(len(format.Magic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(magic) != format.Magic {
		return nil, ErrNotModel
	}
	var body []byte
	err := format.DecodeFirst(r, codeHead(&body))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, &m.Head); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if m.Learner, err = online.Restore(r); err != nil {
		return nil, err
	}
	return m, nil
}

// Load reads the file at path.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
