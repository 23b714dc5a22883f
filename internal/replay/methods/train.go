package methods

import (
	"context"
	"fmt"
	"strconv"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/vec"
)

// answer is a class and its confidence, or a number. The zero value is an abstention.
type answer struct {
	class string
	value float32
}

// experiment is a sample and the label draws on which methods are trained.
type experiment struct {
	opt     Options
	sample  *sample
	xs      []vec.Vector
	draws   []*draw
	anchors []vec.Vector
}

// trial is a method trained on one draw.
type trial struct {
	*draw
	metric  space.Metric
	answers []answer // for the sample
	predict func(*block) []answer
	loss    float64 // summed over the scored rows: errors, or squared errors
	scored  int
}

// block is rows outside the sample. Trials on the same stage share its features.
type block struct {
	xs []vec.Vector
	x  map[*stage]vec.Matrix
}

func newBlock(rows []dataset.Row) *block { return &block{vectors(rows), map[*stage]vec.Matrix{}} }

func newExperiment(ctx context.Context, s *sample, opt Options, splits [][]int) (e *experiment, err error) {
	e = &experiment{opt: opt, sample: s, xs: vectors(s.rows)}
	if opt.AnchorFile != "" {
		if e.anchors, err = readVectors(ctx, opt.AnchorFile, dataset.Options{}); err != nil {
			return nil, err
		}
		if got, want := e.anchors[0].Len(), e.xs[0].Len(); got != want {
			return nil, fmt.Errorf("the anchors in %s have %d values; the points have %d", opt.AnchorFile, got, want)
		}
	}
	e.draws, err = s.draws(opt, splits)
	return e, err
}

// trainer returns a function that trains m on a draw and scores it on the sample.
func (e *experiment) trainer(ctx context.Context, m method) func(*draw) (*trial, error) {
	train := e.wickTrainer(ctx)
	if m.fit != nil {
		train = e.batchTrainer(m)
	}
	return func(d *draw) (*trial, error) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if err := m.holds(len(e.xs), len(d.classes)); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		t, err := train(d)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		if len(e.sample.rows) == e.sample.total { // no row is left to predict, so let the model go
			t.predict = nil
		}
		return t, e.scoreSample(t, m.corrects)
	}
}

func (e *experiment) batchTrainer(m method) func(*draw) (*trial, error) {
	opt, stages := e.opt, map[space.Metric]*stage{}
	if m.graph != "any" {
		opt.Graph = m.graph
	}
	return func(d *draw) (*trial, error) {
		chosen := opt.chooseMetric(e.xs, d)
		s := stages[chosen.name]
		if s == nil || chosen.name == space.Weighted { // its weights come from one draw's labels
			var err error
			if s, err = newStage(e.xs, e.anchors, chosen, len(d.classes), opt); err != nil {
				return nil, err
			}
			stages[chosen.name] = s
		}
		f, err := m.fit(s, d)
		if err != nil {
			return nil, err
		}
		model, scores := f.model, f.nodes
		if scores.Rows == 0 {
			scores = model(s.x)
		}
		return &trial{draw: d, metric: chosen.name, answers: d.decide(scores), predict: func(b *block) []answer {
			if b.x[s].Rows == 0 {
				b.x[s] = s.embed(b.xs)
			}
			return d.decide(model(b.x[s]))
		}}, nil
	}
}

func (d *draw) decide(scores vec.Matrix) []answer {
	answers := make([]answer, scores.Rows)
	for i := range answers {
		if d.classes == nil {
			answers[i].value = scores.Data[i]
		} else if class, share := batch.Decide(scores.Row(i)); class >= 0 {
			answers[i] = answer{d.classes[class], share}
		}
	}
	return answers
}

// scoreSample scores the rows whose labels were hidden. The others keep their labels, unless the method corrects them.
func (e *experiment) scoreSample(t *trial, corrects bool) error {
	shown := 0
	for i, row := range e.sample.rows {
		if shown < len(t.rows) && t.rows[shown] == i {
			if !corrects || t.answers[i].class == "" {
				t.answers[i] = answer{t.names[shown], 1}
			}
			shown++
		} else if err := t.score(row, t.answers[i]); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) score(row dataset.Row, a answer) error {
	if row.Label == "" {
		return nil
	}
	t.scored++
	if t.classes == nil {
		value, err := target(row)
		t.loss += float64(value-a.value) * float64(value-a.value)
		return err
	}
	if a.class != row.Label {
		t.loss++
	}
	return nil
}

// write adds a row's answer to w, if there is a w. A predicted number has no confidence.
func (t *trial) write(w *dataset.PredictionWriter, id string, a answer) {
	switch {
	case w == nil:
	case t.classes == nil && a.class == "":
		w.Write(id, strconv.FormatFloat(float64(a.value), 'g', -1, 32), 0)
	default:
		w.Write(id, a.class, a.value)
	}
}
