package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wickml/wick/internal/files/sheet"
)

// PredictionWriter writes CSV with the columns id, label and confidence.
type PredictionWriter struct {
	out  *bufio.Writer
	file *os.File // to close
}

// NewPredictionWriter returns a writer to out.
func NewPredictionWriter(out io.Writer) *PredictionWriter {
	w := &PredictionWriter{out: bufio.NewWriterSize(out, 1<<16)}
	fmt.Fprintln(w.out, "id,label,confidence")
	return w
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
	row := append(sheet.AppendCell(w.out.AvailableBuffer(), id), ',')
	row = append(sheet.AppendCell(row, label), ',')
	n := int(min(max(confidence, 0), 1)*10000 + 0.5) // four decimals, without the cost of strconv
	_, _ = w.out.Write(append(row, digit(n/10000), '.', digit(n/1000), digit(n/100), digit(n/10), digit(n), '\n'))
}

func digit(n int) byte { return '0' + byte(uint(n)%10) }

// Flush writes the rows so far, and returns the first error that any write met.
func (w *PredictionWriter) Flush() error { return w.out.Flush() }

// Close writes what is left, and returns the first error that any write met.
func (w *PredictionWriter) Close() error {
	err := w.out.Flush()
	if w.file != nil {
		err, w.file = errors.Join(err, w.file.Close()), nil
	}
	return err
}
