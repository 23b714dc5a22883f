package gradient_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

var summaries = []online.Summary{online.Tree, online.Buffer}

// stream is some points, of which a few bear their label, and every point's true class.
type stream struct {
	points []online.Point
	truth  []string
}

// reveal keeps each label with the given chance. Ids count from first.
func reveal(xs []online.Vector, truth []string, chance float64, seed uint64, first int) stream {
	random := rand.New(rand.NewPCG(seed, 2))
	s := stream{make([]online.Point, len(xs)), truth}
	for i, x := range xs {
		s.points[i] = online.Point{ID: strconv.Itoa(first + i), X: x}
		if random.Float64() < chance {
			s.points[i].Label = truth[i]
		}
	}
	return s
}

func made(d synth.Data, chance float64, seed uint64) stream {
	return reveal(d.Vectors(), d.Labels, chance, seed, 0)
}

// shuffled returns a set's rows of the given classes, or of all, in random order.
func shuffled(set *dataset.Set, chance float64, seed uint64, classes ...string) stream {
	var xs []online.Vector
	var truth []string
	for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(set.Len()) {
		if len(classes) == 0 || slices.Contains(classes, set.Label(i)) {
			xs, truth = append(xs, set.X(i)), append(truth, set.Label(i))
		}
	}
	return reveal(xs, truth, chance, seed, 0)
}

func (s stream) slice(from, to int) stream { return stream{s.points[from:to], s.truth[from:to]} }

func (s stream) vectors() []online.Vector {
	xs := make([]online.Vector, len(s.points))
	for i, p := range s.points {
		xs[i] = p.X
	}
	return xs
}

// score holds percentages of some answers: those wrong or withheld, and those that
// their confidences expect to be.
type score struct{ wrong, expected float64 }

func grade(answers []online.Answer, truth []string) (s score) {
	each := 100 / float64(len(answers))
	for i, a := range answers {
		if a.Label != truth[i] {
			s.wrong += each
		}
		s.expected += each * float64(1-a.Confidence)
	}
	return s
}

func start(t testing.TB, config online.Config, rebuilds bool) *runner.Runner {
	t.Helper()
	r, err := runner.New(config)
	must(t, err)
	t.Cleanup(r.Close)
	r.Manual = !rebuilds
	return r
}

// learn feeds s to the runner, and grades the answers to its second half.
func (s stream) learn(t testing.TB, runner *runner.Runner) score {
	t.Helper()
	answers, err := runner.Learn(nil, s.points)
	must(t, err)
	half := len(answers) / 2
	return grade(answers[half:], s.truth[half:])
}

// predict grades the answers that the learner gives to s without learning.
func (s stream) predict(l *online.Learner) score { return grade(l.Predict(nil, s.vectors()), s.truth) }

// frozen grades, on the second half of s, a learner that stopped after the first tenth.
func (s stream) frozen(t testing.TB, config online.Config) score {
	t.Helper()
	runner, n := start(t, config, false), len(s.points)
	s.slice(0, n/10).learn(t, runner)
	return s.slice(n/2, n).predict(runner.Learner)
}

func gradientOn(summary online.Summary) online.Config {
	return online.Config{Update: online.Gradient, Summary: summary}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
