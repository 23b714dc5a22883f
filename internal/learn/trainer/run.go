package trainer

import (
	"slices"

	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/packed"
)

// Run is the next points of the stream, and the labels that come with them or before them.
type Run struct {
	trainer  *Trainer
	prepared int // points
	// Before the first label, and after each.
	weights []*pool.Weights
	lasts   []last
}

// Begin starts a run. [Run.Try] and then [Run.Answer] must follow.
func (t *Trainer) Begin() *Run { return &Run{trainer: t} }

// quick reports whether points may take the shortcut. A promise rests on the pool's own shares.
func (t *Trainer) quick() bool { return t.Precision == 0 }

// Prepare starts on the vectors that the run is expected to have, and may run beside [Run.Try].
// If the run turns out to have only some of them, that work is lost.
func (r *Run) Prepare(src packed.Source) {
	if t := r.trainer; src.Len > 0 {
		t.Model.Prepare(t.block.Room(src.Len, t.Model.Space.Dims), src, t.quick())
		r.prepared = src.Len
	}
}

// Try takes in the run's labels.
func (r *Run) Try(trials []model.Trial) {
	t := r.trainer
	r.weights, r.lasts = []*pool.Weights{t.Pool.Weights()}, []last{t.last}
	if t.Model != nil && len(trials) > 0 {
		t.Model.Try(trials)
	}
	for _, trial := range trials {
		t.last.turn, t.last.came = trial.Label.Turn+1, trial.Label.Came
		r.weights, r.lasts = append(r.weights, trial.After), append(r.lasts, t.last)
	}
}

// Answer takes in the run's points, the first of which has the given number, and answers
// each by the labels that came before it. It gives the results to then, as [model.Task] says.
func (r *Run) Answer(src packed.Source, first int, then func(results []model.Result, from int)) {
	t := r.trainer
	if t.Model == nil {
		then(slices.Repeat([]model.Result{model.NoLabels}, src.Len), 0)
		return
	}
	at := func(dst []model.Moment, from int) {
		known := 0
		for i := range dst {
			number := first + from + i
			for known+1 < len(r.lasts) && r.lasts[known+1].came <= number {
				known++
			}
			dst[i] = moment(r.weights[known], r.lasts[known], number)
			dst[i].Quick = !t.taken(number)
		}
	}
	t.Model.Answer(t.block.Extend(src.Len, t.Model.Space.Dims),
		model.Task{Source: src, Quick: t.quick(), Prepared: r.prepared == src.Len, At: at, Then: then})
}
