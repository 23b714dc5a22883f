package dataset

import (
	"errors"
	"io"
	"os"

	"github.com/wickml/wick/internal/sheet"
)

// PredictionWriter writes CSV with the columns id, label and confidence.
type PredictionWriter struct {
	out     io.Writer
	file    *os.File // to close
	pending []byte
	err     error
}

// NewPredictionWriter returns a writer to out.
func NewPredictionWriter(out io.Writer) *PredictionWriter {
	return &PredictionWriter{out: out, pending: []byte("id,label,confidence\n")}
}

// CreatePredictions returns a writer to a new file.
func CreatePredictions(path string) (*PredictionWriter, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	w := NewPredictionWriter(file)
	w.file = file
	return w, nil
}

// Write adds a row. The label of an abstention is "". Errors wait for Close.
func (w *PredictionWriter) Write(id, label string, confidence float32) {
	w.pending = append(sheet.AppendCell(w.pending, id), ',')
	w.pending = append(sheet.AppendCell(w.pending, label), ',')
	n := int(min(max(confidence, 0), 1)*10000 + 0.5) // four decimals, without the cost of strconv
	w.pending = append(w.pending, digit(n/10000), '.', digit(n/1000), digit(n/100), digit(n/10), digit(n), '\n')
	if len(w.pending) >= 1<<16 {
		w.flush()
	}
}

func digit(n int) byte { return '0' + byte(uint(n)%10) }

func (w *PredictionWriter) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.pending)
	}
	w.pending = w.pending[:0]
}

// Close writes what is left, and returns the first error that any write met.
func (w *PredictionWriter) Close() error {
	w.flush()
	if w.file != nil {
		w.err = errors.Join(w.err, w.file.Close())
		w.file = nil
	}
	return w.err
}
