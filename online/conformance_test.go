package online_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

// TestConformance holds every summary and update to the same promises.
func TestConformance(t *testing.T) {
	checks := []struct {
		name string
		run  func(*testing.T, online.Config)
	}{
		{"learns", learns},
		{"answers are well formed", answersAreWellFormed},
		{"same seed, same answers", sameSeedSameAnswers},
		{"packing changes nothing", packingChangesNothing},
		{"a restored learner goes on alike", restoredGoesOnAlike},
		{"asking changes nothing", askingChangesNothing},
		{"inputs are neither changed nor kept", inputsAreNeitherChangedNorKept},
		{"a class may come late", classMayComeLate},
		{"state is bounded", stateIsBounded},
	}
	for _, kind := range []online.Summary{online.Tree, online.Buffer} {
		for _, update := range []online.Update{online.Solve, online.Gradient} {
			for _, c := range checks {
				t.Run(fmt.Sprintf("%s/%s/%s", kind, update, c.name), func(t *testing.T) {
					c.run(t, online.Config{Summary: kind, Update: update, MaxNodes: 128, Window: 600, Seed: 3})
				})
			}
		}
	}
}

// wideBlobs is wide enough to be projected, and long enough to fill the graph.
func wideBlobs(n int) synth.Data { return synth.Blobs(n, synth.Centers(4, 70, 1), 1.2, 1) }

// step is a run of points, and then something else that changes a learner.
type step struct {
	points []online.Point
	then   func(*online.Learner, **summary.Snapshot)
}

// eventfulLife returns a seeded history that uses every way to change a learner.
func eventfulLife(t *testing.T, seed uint64) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	d := wideBlobs(1200)
	points := asStream(d, 15)
	var steps []step
	for next := 0; next < len(points); {
		from := next
		next = min(len(points), next+random.IntN(60))
		run := slices.Concat(points[from:next], []online.Point{points[random.IntN(next+1)%len(points)], {ID: "narrow", X: at(1)}})
		near := max(0, min(len(points)-1, next+50-random.IntN(400)))
		id, class, kind := strconv.Itoa(near), d.Labels[near], random.IntN(12)
		steps = append(steps, step{run, func(l *online.Learner, pending **summary.Snapshot) {
			// Many of these find nothing to act on, which is part of the test.
			var err error
			switch kind {
			case 0, 1, 2:
				_, err = l.Label(online.Label{ID: id, Class: class, Source: "late"})
			case 3:
				_, err = l.Label(online.Label{ID: strconv.Itoa(near/15*15 + 14), Class: []string{"", "odd"}[near%2]})
			case 4:
				l.Settle()
			case 5:
				_ = l.Confirm(strconv.Itoa(near/15*15 + 14))
			case 6:
				_ = l.Erase(id)
			case 7:
				_ = l.Rename("odd", []string{"0", "even"}[near%2])
			case 8:
				l.Withdraw("late")
			default:
				if *pending != nil {
					_, err = l.Adopt(*pending, false)
					*pending = nil
				} else if l.Points() > 0 {
					*pending, err = job.Run(t.Context(), l.Sample())
				}
			}
			check(t, err)
		}})
	}
	return steps
}

// live takes a learner through a history. Each run of points goes through feed,
// which may also swap the learner for another.
func live(t *testing.T, config online.Config, feed func(**online.Learner, []online.Point) []online.Answer) ([]online.Answer, []byte) {
	l := newLearner(t, config)
	var answers []online.Answer
	var pending *summary.Snapshot
	for _, s := range eventfulLife(t, 1) {
		answers = append(answers, feed(&l, s.points)...)
		s.then(l, &pending)
	}
	return answers, saved(t, l)
}

func plainly(l **online.Learner, points []online.Point) []online.Answer {
	return (*l).Learn(nil, points)
}

func sameLife(t *testing.T, config online.Config, feed func(**online.Learner, []online.Point) []online.Answer) {
	t.Helper()
	want, wantState := live(t, config, plainly)
	got, state := live(t, config, feed)
	sameAnswers(t, got, want)
	if !bytes.Equal(state, wantState) {
		t.Error("the final states differ")
	}
}

func learns(t *testing.T, config online.Config) {
	d := wideBlobs(3000)
	answers := learn(t, newLearner(t, config), asStream(d, 50))
	if rate := errorRate(answers[1500:], d.Labels[1500:]); rate > 0.05 {
		t.Errorf("the error on the second half is %.3f", rate)
	}
	if answers[0].Reason != online.ReasonNoLabels {
		t.Errorf("the first answer is %+v", answers[0])
	}
}

func answersAreWellFormed(t *testing.T, config online.Config) {
	answers, _ := live(t, config, plainly)
	for i, a := range answers {
		total := a.Top[0].Value + a.Top[1].Value + a.Top[2].Value
		switch {
		case a.Err != nil:
		case (a.Label == "") == (a.Reason == ""):
			t.Fatalf("answer %d needs either a class or a reason: %+v", i, a)
		case math.IsNaN(float64(total)) || total > 1.0001 || a.Top[2].Value < 0 || a.Top[1].Value < a.Top[2].Value || a.Top[0].Value < a.Top[1].Value:
			t.Fatalf("answer %d has bad scores: %+v", i, a)
		case a.Label != "" && (online.Score{Class: a.Label, Value: a.Confidence}) != a.Top[0]:
			t.Fatalf("answer %d is not its best score: %+v", i, a)
		}
	}
}

func sameSeedSameAnswers(t *testing.T, config online.Config) {
	sameLife(t, config, func(l **online.Learner, points []online.Point) []online.Answer {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // nor may the number of cores matter
		return plainly(l, points)
	})
}

func packingChangesNothing(t *testing.T, config online.Config) {
	random := rand.New(rand.NewPCG(1, 1))
	sameLife(t, config, func(l **online.Learner, points []online.Point) (answers []online.Answer) {
		for len(points) > 0 {
			n := min(len(points), random.IntN(5))
			answers, points = (*l).Learn(answers, points[:n]), points[n:]
		}
		return answers
	})
}

func restoredGoesOnAlike(t *testing.T, config online.Config) {
	sameLife(t, config, func(l **online.Learner, points []online.Point) []online.Answer {
		*l = restored(t, *l)
		answers := plainly(l, points)
		*l = restored(t, *l)
		return answers
	})
}

func askingChangesNothing(t *testing.T, config online.Config) {
	turn := 0
	sameLife(t, config, func(p **online.Learner, points []online.Point) []online.Answer {
		l := *p
		var askers sync.WaitGroup
		if turn++; turn%8 == 1 {
			for range 2 {
				askers.Go(func() {
					l.Status()
					l.Suspects(5)
					l.Labels()
					l.Queries(3)
					l.Map()
					l.Sample()
					l.Checkpoint()
					l.Lookup(points[0].ID)
					_, _ = l.Explain(points[0].X) // it may be the narrow one
				})
			}
		}
		predicted := l.Predict(nil, vectorsOf(points[:1]))[0]
		askers.Wait()
		answers := l.Learn(nil, points)
		if first := answers[0]; first.Err == nil && (first.Top != predicted.Top || first.Reason != predicted.Reason) {
			t.Fatalf("the point was answered %+v, but predicted %+v", first, predicted)
		}
		return answers
	})
}

func inputsAreNeitherChangedNorKept(t *testing.T, config online.Config) {
	sameLife(t, config, func(l **online.Learner, points []online.Point) []online.Answer {
		lent := make([]online.Point, len(points))
		for i, p := range points {
			lent[i] = p
			lent[i].X = at(append([]float32{}, p.X.Floats...)...)
		}
		answers := plainly(l, lent)
		if !reflect.DeepEqual(lent, points) {
			t.Fatal("the points were changed")
		}
		for _, p := range lent {
			clear(p.X.Floats)
		}
		return answers
	})
}

func classMayComeLate(t *testing.T, config online.Config) {
	l := newLearner(t, config)
	learn(t, l, pets(1))
	learn(t, l, shuffled(1, labelled(group("c", 60, 5, 6), 3, "ant"), group("d", 30, 1, 1)))
	wantClass(t, l, "ant", 5, 6)
	wantClass(t, l, "cat", 1, 1)
}

func stateIsBounded(t *testing.T, config online.Config) {
	config.MaxLabels, config.MaxWaiting = 100, 50
	l := newLearner(t, config)
	if testing.Short() {
		t.Skip("it needs a long stream")
	}
	const n = 24000
	points := asStream(synth.Moons(n, 0.1, 1), 10)
	var half int
	for from := 0; from < n; from += 1000 {
		l.Learn(nil, points[from:from+1000])
		for i := range 20 {
			give(t, l, fmt.Sprint("never", from+i), "0", online.Waiting)
		}
		if l.TakeEvents(); from == n/2 {
			half = l.Checkpoint().Size()
		}
	}
	// The ledger keeps each further label with its point, and eight bytes of each id, up to limits that are far off.
	const kept = 100*(n/2/10+n/2/1000*20) + 8*n/2
	if end := l.Checkpoint().Size(); end > half*5/4+kept {
		t.Errorf("the state grew from %d to %d bytes", half, end)
	}
	for _, limit := range l.Status().Limits {
		if limit.Used > limit.Cap {
			t.Errorf("past its cap: %+v", limit)
		}
	}
	wantClass(t, l, "0", 0, 1)
}
