package gradient_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

func onEachSummary(t *testing.T, test func(t *testing.T, config online.Config)) {
	for _, summary := range summaries {
		t.Run(string(summary), func(t *testing.T) {
			t.Parallel()
			test(t, gradientOn(summary))
		})
	}
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many points")
	}
}

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if t.Logf("%s: %.2f", what, got); !(got <= limit) {
		t.Errorf("%s is %.2f, over %.2f", what, got, limit)
	}
}

func TestGraphTermCutsError(t *testing.T) {
	long(t)
	digits, err := dataset.Sample()
	must(t, err)
	for name, c := range map[string]struct {
		streamFor func(seed uint64) stream
		limit     float64
	}{
		"digits":  {func(seed uint64) stream { return shuffled(digits, 0.01, seed, "1", "2") }, 3},
		"spirals": {func(seed uint64) stream { return made(synth.Spirals(5000, 0.1, 0, seed), 0.008, seed) }, 12},
	} {
		t.Run(name, func(t *testing.T) {
			onEachSummary(t, func(t *testing.T, config online.Config) {
				const runs = 4
				var with, without float64
				off := config
				off.NoGraphTerm = true
				for seed := range uint64(runs) {
					s := c.streamFor(seed)
					with += s.learn(t, start(t, config, false)).wrong / runs
					without += s.learn(t, start(t, off, false)).wrong / runs
				}
				atMost(t, "the error", with, c.limit)
				atMost(t, "the error over that without the graph term", with/without, 2.0/3)
			})
		})
	}
}

func TestBufferFollowsRotation(t *testing.T) {
	long(t)
	s := made(synth.Spirals(24_000, 0.1, 0.6, 1), 0.1, 1)
	for _, update := range []online.Update{online.Gradient, online.Solve} {
		t.Run(string(update), func(t *testing.T) {
			config := online.Config{Summary: online.Buffer, Update: update, MaxNodes: 512}
			atMost(t, "the error", s.learn(t, start(t, config, false)).wrong, 6)
			atMost(t, "a frozen learner's accuracy", 100-s.frozen(t, config).wrong, 50)
		})
	}
}

func TestConfidenceMatchesError(t *testing.T) {
	long(t)
	onEachSummary(t, func(t *testing.T, config online.Config) {
		got := made(synth.Blobs(8000, synth.Centers(4, 6, 1), 1.2, 1), 0.05, 1).learn(t, start(t, config, false))
		atMost(t, "the gap from the error to what is expected, over the error", math.Abs(got.expected/got.wrong-1), 0.35)
	})
}

var corners = [][]float32{{0, 0}, {10, 0}, {0, 10}, {10, 10}}

// small returns a learner with few nodes, which is quick.
func small(t *testing.T, config online.Config) *online.Learner {
	config.MaxNodes = 128
	return start(t, config, false).Learner
}

func give(t *testing.T, l *online.Learner, label online.Label) {
	t.Helper()
	_, err := l.Label(label)
	must(t, err)
}

func TestLabelsActOnAQuietStream(t *testing.T) {
	onEachSummary(t, func(t *testing.T, config online.Config) {
		l, s := small(t, config), made(synth.Blobs(1000, corners[:3], 1, 1), 0, 1)
		l.Learn(nil, s.points)
		last := map[string]string{}
		for i, class := range s.truth {
			last[class] = s.points[i].ID
		}
		expect := func(step string, want ...string) {
			t.Helper()
			l.Settle()
			for i, class := range want {
				if a := l.Predict(nil, []online.Vector{{Floats: corners[i]}})[0]; a.Label != class || a.Confidence < 0.8 {
					t.Fatalf("%s: group %d gets %+v, want %q", step, i, a, class)
				}
			}
		}
		for i, class := range []string{"a", "b", "c"} {
			give(t, l, online.Label{ID: last[strconv.Itoa(i)], Class: class})
		}
		expect("late labels", "a", "b", "c")
		give(t, l, online.Label{ID: last["0"], Class: "b"})
		give(t, l, online.Label{ID: last["1"], Class: "a"})
		expect("corrections", "b", "a", "c")
		must(t, l.Rename("c", "b"))
		expect("a merge", "b", "a", "b")

		give(t, l, online.Label{ID: last["2"]})
		l.Settle()
		if a := l.Predict(nil, []online.Vector{{Floats: corners[2]}})[0]; a.Confidence > 0.6 {
			t.Errorf("a group whose label was retracted gets %+v", a)
		}
	})
}

// A retraction is put off while points flow, and must not be forgotten when they stop.
func TestRetractionOutlivesItsBlock(t *testing.T) {
	onEachSummary(t, func(t *testing.T, config online.Config) {
		l, s := small(t, config), made(synth.Blobs(2000, corners[:2], 1, 1), 0.05, 1)
		l.Learn(nil, s.points[:1500])
		labels := l.Labels()
		give(t, l, online.Label{ID: labels[0].ID})
		l.Settle()
		give(t, l, online.Label{ID: labels[1].ID})
		l.Learn(nil, s.points[1500:][:l.BlockLeft()])
		if !l.Unsettled() {
			t.Error("the learner is settled with the label's trace in it")
		}
		if l.Settle(); l.Unsettled() {
			t.Error("the learner does not settle")
		}
	})
}

func TestLateClassAmongManyLabels(t *testing.T) {
	long(t)
	onEachSummary(t, func(t *testing.T, config online.Config) {
		l := small(t, config)
		l.Learn(nil, made(synth.Blobs(10_000, corners[:3], 1, 1), 0.3, 1).points)
		d := synth.Blobs(4000, corners, 1, 2)
		later := reveal(d.Vectors(), d.Labels, 0, 2, 10_000)
		later.points[2000+slices.Index(later.truth[2000:], "3")].Label = "3"
		l.Learn(nil, later.points)
		atMost(t, "the error", made(synth.Blobs(400, corners, 1, 3), 0, 3).predict(l).wrong, 4)
	})
}

func TestSurvivesAwkwardPoints(t *testing.T) {
	onEachSummary(t, func(t *testing.T, config online.Config) {
		l, s := small(t, config), made(synth.Blobs(6000, corners, 1, 1), 0.02, 1)
		random := rand.New(rand.NewPCG(1, 1))
		for i := range s.points[:4000] {
			switch p := &s.points[i]; {
			case i < 50 || i/1000 == 2: // floods of one point, with labels that disagree
				p.X.Floats = []float32{5, 5}
			case i%40 == 0:
				p.X.Floats[0] = float32(math.Pow(10, 30*random.Float64()))
			}
		}
		answers := l.Learn(nil, s.points)
		for i, a := range answers {
			if !(a.Confidence >= 0 && a.Confidence <= 1) {
				t.Fatalf("point %d gets %+v", i, a)
			}
		}
		atMost(t, "the error afterwards", grade(answers[5000:], s.truth[5000:]).wrong, 3)
	})
}

func TestRestoredLearnerGoesOnAlike(t *testing.T) {
	onEachSummary(t, func(t *testing.T, config online.Config) {
		saved := func(l *online.Learner) *bytes.Buffer {
			state := new(bytes.Buffer)
			_, err := l.Checkpoint().WriteTo(state)
			must(t, err)
			return state
		}
		l, s := small(t, config), made(synth.Blobs(3000, synth.Centers(20, 12, 1), 1, 1), 0.1, 1)
		for part := range slices.Chunk(s.points, 431) {
			twin, err := online.Restore(saved(l))
			must(t, err)
			if !slices.Equal(l.Learn(nil, part), twin.Learn(nil, part)) || !bytes.Equal(saved(l).Bytes(), saved(twin).Bytes()) {
				t.Fatalf("the two differ by point %d", l.Points())
			}
			give(t, l, online.Label{ID: l.Labels()[0].ID})
		}
	})
}
