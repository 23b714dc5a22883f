package answer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
)

// world makes answers whose chance of being right is known, and is not their share.
type world struct {
	*rand.Rand
	Policy
	level float64
}

func newWorld(seed uint64, precision float64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), level: -0.8}
	w.Fit(10, precision, w.recent)
	return w
}

func (w *world) share() float32 { return float32(logistic(2.2 + 1.3*w.NormFloat64())) }

func (w *world) chance(share float32) float64 { return logistic(1.5*logit(float64(share)) + w.level) }

func (w *world) recent() (shares []float32) {
	for range 2000 {
		shares = append(shares, w.share())
	}
	return shares
}

// teach gives n labels, each on the least sure of so many points, and some of them wrong.
func (w *world) teach(n, choice int, noise float64) {
	for range n {
		o := Outcome{Share: 1, Odds: 1}
		for range choice {
			o.Share = min(o.Share, w.share())
		}
		o.Agreed = w.Float64() < w.chance(o.Share) && w.Float64() >= noise
		w.Learn(0, [2]Outcome{o, o})
	}
}

// truth returns what new points would show.
func (w *world) truth() (errors, precision, coverage float64) {
	points := w.recent()
	for _, share := range points {
		errors += 1 - w.chance(share)
		if r := (model.Result{Answer: pool.Answer{Class: [3]int32{0, -1, -1}, Share: [3]float32{share}}}); w.Answer(&r).Abstention == None {
			precision, coverage = precision+w.chance(share), coverage+1
		}
	}
	return errors / float64(len(points)), precision / coverage, coverage / float64(len(points))
}

func TestFiguresHoldHoweverLabelsCome(t *testing.T) {
	for name, teach := range map[string]func(*world){
		"at random":      func(w *world) { w.teach(500, 1, 0) },
		"on hard points": func(w *world) { w.teach(500, 4, 0) },
		"a tenth wrong":  func(w *world) { w.teach(1500, 1, 0.1) },
		"after a change": func(w *world) { w.level += 2; w.teach(1000, 1, 0); w.level -= 2; w.teach(300, 1, 0) },
	} {
		const runs = 20
		var kept, inside int
		var answered, miss float64
		for seed := range uint64(runs) {
			w := newWorld(seed, 0.95)
			teach(w)
			errors, precision, coverage := w.truth()
			if coverage == 0 || precision >= 0.95 {
				kept++
			}
			e := w.Estimate(pool.InOrder, w.recent())
			if e.Low <= errors && errors <= e.High {
				inside++
			}
			answered, miss = answered+coverage/runs, miss+math.Abs(e.Error-errors)/runs
		}
		t.Log(name, kept, inside, answered, miss)
		if kept < 0.8*runs || inside < 0.9*runs || answered < 0.3 || miss > 0.04 {
			t.Errorf("%s: of %d runs, %d kept the promise and %d had the error in their interval; %.2f was answered, and the estimate was off by %.3f",
				name, runs, kept, inside, answered, miss)
		}
	}
}

func TestAFewMissesStopTheAnswers(t *testing.T) {
	w := newWorld(1, 0.95)
	w.teach(1000, 1, 0)
	_, _, before := w.truth()
	w.level = -20
	w.teach(6, 1, 0)
	if _, _, after := w.truth(); before < 0.5 || after > 0 {
		t.Errorf("it answered %.2f, and then %.2f", before, after)
	}
}

func TestWithTooFewLabelsItSaysHowManyMore(t *testing.T) {
	w := newWorld(1, 0.99)
	w.level = 2
	w.teach(10, 1, 0)
	promise := w.Promise(pool.InOrder, w.recent(), 0.99)
	if _, _, coverage := w.truth(); coverage > 0 || promise.LeastConfidence != nil || w.Estimate(pool.InOrder, w.recent()) != nil {
		t.Fatalf("10 labels gave %+v, and %.2f was answered", promise, coverage)
	}
	took := 0
	for ; w.views[pool.InOrder].least == never && took < 5000; took++ {
		w.teach(1, 1, 0)
	}
	if took < promise.LabelsNeeded/2 || took > 2*promise.LabelsNeeded {
		t.Errorf("it asked for %d labels, and took %d", promise.LabelsNeeded, took)
	}
}
