package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/stream"
)

// Predictor answers points in order, and teaches nothing. It is called from several goroutines.
type Predictor func(context.Context, ...stream.Point) ([]stream.Prediction, error)

// answers are those of one block of rows, once done is closed.
type answers struct {
	rows        []dataset.Row
	predictions []stream.Prediction
	err         error
	done        chan struct{}
}

// Predict reads a file as [Ingester.Run] would for a model of the given status, and writes an answer for
// each row. It calls create only once the file suits the model. It holds a few blocks of rows at a time.
func (in *Ingester) Predict(ctx context.Context, path string, status stream.Status, predict Predictor, create func() (*dataset.PredictionWriter, error)) error {
	status.Provisional = false // these points displace none
	in.setTarget(status)
	in.bad.Log, in.Files.OnBadRow, in.Files.NoExports = in.Err, in.bad.Report, true
	in.adapt()
	src := in.newInput(func() (*dataset.Reader, error) { return dataset.Open(path, in.Files) }, path)
	defer src.close()
	_, info, err := src.start(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(in.match(info), src.rewind()); err != nil {
		return err
	}
	out, err := create()
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	blocks := make(chan *answers, runtime.GOMAXPROCS(0))
	go askAll(ctx, src, in.columns(info), predict, blocks)
	var t tally
	for b := range blocks {
		if <-b.done; err == nil {
			if err = cmp.Or(b.err, in.write(out, b, &t)); err != nil {
				stop()
			}
		}
	}
	stop()
	if err := cmp.Or(err, out.Close()); err != nil {
		return err
	}
	fmt.Fprintf(in.Out, "%v\n%v\n", src.reader.Info(), t)
	return in.bad.Err()
}

// askAll queues the blocks of src in order, each being answered, and closes the queue.
func askAll(ctx context.Context, src *input, columns []string, predict Predictor, blocks chan<- *answers) {
	defer close(blocks)
	for {
		rows, err := src.read(ctx, nil)
		if errors.Is(err, io.EOF) {
			return
		}
		b := &answers{rows: rows, err: cmp.Or(err, context.Cause(ctx)), done: make(chan struct{})}
		if blocks <- b; b.err != nil {
			close(b.done)
			return
		}
		go func() {
			defer close(b.done)
			points := make([]stream.Point, len(rows))
			for i := range rows {
				points[i] = asPoint("", &rows[i], columns)
				points[i].Label, points[i].Source = "", ""
			}
			b.predictions, b.err = predict(ctx, points...)
			if refusal, ok := errors.AsType[*stream.Failure](b.err); ok {
				b.predictions, b.err = slices.Repeat([]stream.Prediction{{Error: refusal.Message}}, len(rows)), nil
			}
		}()
	}
}

func (in *Ingester) write(out *dataset.PredictionWriter, b *answers, t *tally) error {
	for i, p := range b.predictions {
		row := &b.rows[i]
		if p.Error != "" {
			in.bad.Add(fmt.Errorf("point %s: %s", dataset.Quote(row.ID), p.Error))
		}
		out.Write(row.ID, p.Label, p.Confidence)
		t.add(row.Label, p.Label)
	}
	return out.Flush()
}

// tally counts answers, and compares them with the file's labels.
type tally struct{ points, answered, labelled, right int }

func (t *tally) add(label, answer string) {
	if t.points++; answer != "" {
		t.answered++
	}
	if label != "" {
		if t.labelled++; answer == label {
			t.right++
		}
	}
}

func (t tally) String() string {
	text := fmt.Sprintf("answered %d of %s", t.answered, dataset.Count(t.points, "point"))
	if t.labelled > 0 {
		text += fmt.Sprintf("; right on %.1f%% of the %d with labels", 100*float64(t.right)/float64(t.labelled), t.labelled)
	}
	return text
}
