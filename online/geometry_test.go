package online_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

// orders is the number of arrival orders that the small cases are tried in.
const orders = 12

func inEveryOrder(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range uint64(orders) {
		if testing.Short() && seed > 1 {
			break
		}
		t.Run(fmt.Sprint("order", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, seed uint64) {
		for _, scale := range []float32{1e-20, 1e-3, 1, 255, 1e6, 1e25} {
			points := pets(seed)
			for _, p := range points {
				p.X.Floats[0] *= scale
				p.X.Floats[1] *= scale
			}
			l := taught(t, points)
			beforeAndAfterRebuild(t, l, func(t *testing.T) {
				for i, a := range l.Predict(nil, vectorsOf(points)) {
					if want := map[byte]string{'a': "cat", 'b': "dog"}[points[i].ID[0]]; a.Label != want {
						t.Fatalf("at scale %g, %s is %+v", scale, points[i].ID, a)
					}
				}
			})
		}
	})
}

func TestFarPointsAreUnknownAndHarmless(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, seed uint64) {
		l := taught(t, pets(seed))
		for i, far := range []float32{1e6, 1e30, -math.MaxFloat32} {
			a := learn(t, l, []online.Point{{ID: fmt.Sprint("far", i), X: at(far, far)}})[0]
			if a.Label != "" || !strings.HasPrefix(a.Reason, "unknown") {
				t.Errorf("at %g the answer is %+v", far, a)
			}
		}
		beforeAndAfterRebuild(t, l, func(t *testing.T) {
			wantClass(t, l, "cat", 1, 1)
			wantClass(t, l, "cat", 2.5, 1.5)
			wantClass(t, l, "dog", 9, 1)
			wantClass(t, l, "", 1e6, 1e6)
			wantClass(t, l, "", 100, -100)
		})
	})
}

func TestGroupThatNoLabelReaches(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, seed uint64) {
		points := append(pets(seed), group("c", 100, 500, 500)...)
		if seed%2 == 0 {
			points = shuffled(seed, points)
		}
		l := taught(t, points)
		beforeAndAfterRebuild(t, l, func(t *testing.T) {
			if a := ask(l, 500, 500); a.Reason != online.ReasonUnreached {
				t.Errorf("the group is answered %+v", a)
			}
			wantClass(t, l, "cat", 1, 1)
			wantClass(t, l, "dog", 9, 1)
			if q := l.Queries(5)[0]; q.ID[0] != 'c' || q.Why != online.WhyUnknown {
				t.Errorf("the first query is %+v", q)
			}
		})
		give(t, l, "c7", "cat", online.Applied)
		l.Settle()
		wantClass(t, l, "cat", 500, 500)
	})
}

func TestCosineMetric(t *testing.T) {
	l := newLearner(t, online.Config{Metric: "unit"})
	learn(t, l, []online.Point{{ID: "a", X: at(1, 0), Label: "cat"}, {ID: "b", X: at(-1, 0), Label: "dog"}})
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		if a := ask(l, -0.9, 0.1); a.Label != "dog" || math.Abs(float64(a.Top[0].Value+a.Top[1].Value-1)) > 1e-5 {
			t.Errorf("near the dog: %+v", a)
		}
		if a := ask(l, 0, 1); a.Confidence > 0.55 {
			t.Errorf("halfway: %+v", a)
		}
		if a := ask(l, 0, 0); a.Err == nil {
			t.Errorf("a vector with no direction: %+v", a)
		}
	})
}

func copies(prefix string, n int, values ...float32) []online.Point {
	points := make([]online.Point, n)
	for i := range points {
		points[i] = online.Point{ID: prefix + strconv.Itoa(i), X: at(values...)}
	}
	return points
}

func TestIdenticalPoints(t *testing.T) {
	for _, x := range [][]float32{{1, 1}, {0, 0}, slices.Repeat([]float32{3}, 100), make([]float32, 100)} {
		points := labelled(copies("a", 1000, x...), 20, "cat")
		points[7].Label = "dog"
		l := taught(t, shuffled(1, points))
		beforeAndAfterRebuild(t, l, func(t *testing.T) {
			wantClass(t, l, "cat", x...)
			if s := l.Suspects(2); s[0].ID != "a7" || !s[0].Flagged || s[0].Suggested != "cat" || s[1].Flagged {
				t.Errorf("the suspects are %+v", s)
			}
		})
	}
}

func TestRebuildWithAlmostNothing(t *testing.T) {
	if _, err := job.Run(t.Context(), newLearner(t, online.Config{}).Sample()); !errors.Is(err, job.ErrTooFew) {
		t.Errorf("with no points: %v", err)
	}
	for _, n := range []int{1, 3} {
		for _, labels := range []int{0, 1} {
			points := labelled(group("a", n, 1, 1), labels, "cat")
			l := taught(t, points)
			rebuild(t, l)
			wantClass(t, l, strings.Repeat("cat", labels), points[0].X.Floats...)
		}
	}
	l := taught(t, shuffled(1, labelled(copies("a", 249, 1, 1), 1, "cat"), labelled(copies("b", 249, 2, 1), 1, "dog")))
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		wantClass(t, l, "cat", 1, 1)
		wantClass(t, l, "dog", 2, 1)
	})
}

func TestOneClassIsNoEvidenceForAnotherGroup(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, seed uint64) {
		l := newLearner(t, online.Config{})
		if a := ask(l, 1, 1); a.Reason != online.ReasonNoLabels {
			t.Errorf("an empty model answers %+v", a)
		}
		learn(t, l, shuffled(seed, labelled(group("a", 100, 1, 1), 3, "cat"), group("b", 100, 9, 1)))
		beforeAndAfterRebuild(t, l, func(t *testing.T) {
			wantClass(t, l, "cat", 1, 1)
			wantClass(t, l, "", 9, 1)
		})
	})
}

func TestOneLabelReachesALargeGroup(t *testing.T) {
	points := shuffled(1, labelled(group("a", 5000, 1, 1), 1, "cat"), labelled(group("b", 5000, 9, 1), 1, "dog"))
	truth := make([]string, len(points))
	for i, p := range points {
		truth[i] = map[byte]string{'a': "cat", 'b': "dog"}[p.ID[0]]
	}
	l := taught(t, points)
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		if rate := errorRate(l.Predict(nil, vectorsOf(points)), truth); rate > 0 {
			t.Errorf("the error is %.4f", rate)
		}
	})
}

func TestLabelsFollowTheManifold(t *testing.T) {
	for name, d := range map[string]synth.Data{
		"few moons": synth.Moons(400, 0.06, 1), "moons": synth.Moons(4000, 0.08, 1), "spirals": synth.Spirals(8000, 0.08, 0, 1),
	} {
		t.Run(name, func(t *testing.T) {
			points := asStream(d, len(d.Labels)+1)
			for i, class := range d.FirstLabels(3) {
				points[i].Label = class
			}
			l := taught(t, points)
			beforeAndAfterRebuild(t, l, func(t *testing.T) {
				if rate := errorRate(l.Predict(nil, d.Vectors()), d.Labels); rate > 0.02 {
					t.Errorf("with three labels a class, the error is %.3f", rate)
				}
			})
		})
	}
}

func TestFloodOfNearCopiesDisplacesNothing(t *testing.T) {
	d := synth.Blobs(3000, synth.Centers(8, 20, 1), 0.7, 1)
	l := newLearner(t, online.Config{MaxNodes: 64})
	learn(t, l, asStream(d, 50))
	flood := asStream(synth.Blobs(150000, [][]float32{slices.Repeat([]float32{1.3, -1.3}, 10)}, 0.02, 1), 1<<30)
	for i := range flood {
		flood[i].ID = "flood" + flood[i].ID
	}
	learn(t, l, flood)
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		if rate := errorRate(l.Predict(nil, d.Vectors()), d.Labels); rate > 0.01 {
			t.Errorf("after the flood, the error is %.3f", rate)
		}
	})
	wantClass(t, l, "", flood[0].X.Floats...)
	if q := l.Queries(1)[0]; !strings.HasPrefix(q.ID, "flood") {
		t.Errorf("the first query is %+v", q)
	}
}

func TestBadPointsAreRejectedAlone(t *testing.T) {
	l := taught(t, pets(1))
	long := strings.Repeat("x", 5000)
	for cause, p := range map[string]online.Point{
		"x has 3 values; this model takes 2": {ID: "p", X: at(1, 2, 3)},
		"x is empty":                         {ID: "p"},
		"not a finite number":                {ID: "p", X: at(1, float32(math.NaN()))},
		"the id is empty":                    {X: at(1, 1)},
		"the id is 5000 bytes":               {ID: long, X: at(1, 1)},
		"the note is 5000 bytes":             {ID: "p", X: at(1, 1), Note: long},
		"conflict":                           {ID: "a1", X: at(9, 1)},
	} {
		before := l.Points()
		answers := l.Learn(nil, []online.Point{p, {ID: "after " + cause, X: at(9, 1)}})
		if err := answers[0].Err; err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		if answers[1].Label != "dog" || l.Points() != before+1 {
			t.Errorf("after %q, the next point got %+v", cause, answers[1])
		}
	}
}

func TestAPointWhoseLabelIsRefusedIsAnswered(t *testing.T) {
	l := newLearner(t, online.Config{MaxClasses: 2})
	learn(t, l, pets(1))
	long := strings.Repeat("x", 5000)
	for cause, p := range map[string]online.Point{
		"the label is 5000 bytes":  {Label: long},
		"the source is 5000 bytes": {Label: "cat", Source: long},
		"limit of 2 classes":       {Label: "ant"},
	} {
		p.ID, p.X = cause, at(9, 1)
		if a := learn(t, l, []online.Point{p})[0]; a.Label != "dog" || a.Refusal == nil || !strings.Contains(a.Refusal.Error(), cause) || l.Status().Labels != 6 {
			t.Errorf("got %+v, want %q", a, cause)
		}
	}
}

func TestWidthComesFromTheFlagOrTheFirstGoodPoint(t *testing.T) {
	bad, good := online.Point{ID: "bad", X: at(1, 2, float32(math.Inf(1)))}, online.Point{ID: "good", X: at(1, 2)}
	if a := newLearner(t, online.Config{}).Learn(nil, []online.Point{bad, good}); a[0].Err == nil || a[1].Err != nil {
		t.Errorf("a bad first point set the width: %+v", a)
	}
	if a := newLearner(t, online.Config{Width: 3}).Learn(nil, []online.Point{good}); a[0].Err == nil {
		t.Errorf("the first point beat the declared width: %+v", a)
	}
}

func TestBytesAndFloatsAreAlike(t *testing.T) {
	floats := asStream(synth.Blobs(600, synth.Centers(3, 300, 1), 1, 1), 20)
	bytes := slices.Clone(floats)
	for i, p := range floats {
		bytes[i].X = online.Vector{Bytes: make([]byte, 300)}
		for j, v := range p.X.Floats {
			bytes[i].X.Bytes[j] = byte(128 + 10*v)
			p.X.Floats[j] = float32(bytes[i].X.Bytes[j])
		}
	}
	sameAnswers(t, learn(t, newLearner(t, online.Config{}), bytes), learn(t, newLearner(t, online.Config{}), floats))
}

func TestABurstOfNearCopiesAmongEmbeddings(t *testing.T) {
	d := synth.Blobs(3001, synth.Centers(10, 200, 1), 1, 1)
	points := asStream(d, 20)
	l := taught(t, points[:3000])
	rebuild(t, l)
	burst := asStream(synth.Blobs(2000, [][]float32{points[3000].X.Floats}, 0.03, 1), 1<<30)
	for i := range burst {
		burst[i].ID = "burst" + burst[i].ID
	}
	learn(t, l, burst)
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		if q := l.Queries(5); !strings.HasPrefix(q[0].ID, "burst") || strings.HasPrefix(q[3].ID, "burst") {
			t.Errorf("the queries are %+v", q)
		}
	})
	give(t, l, "burst7", "outage", online.Applied)
	l.Settle()
	wantClass(t, l, "outage", burst[99].X.Floats...)
	if a := ask(l, make([]float32, 200)...); a.Err == nil {
		t.Errorf("an embedding of zeros is answered %+v", a)
	}
}
