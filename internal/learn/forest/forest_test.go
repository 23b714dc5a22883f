package forest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// table returns heavy-tailed rows, with the classes that class gives them.
func table(class func(row []float32, random *rand.Rand) bool) Problem {
	random := rand.New(rand.NewPCG(1, 1))
	p := Problem{X: vec.NewMatrix(400, 6), Class: make([]int32, 400), Classes: 2, Use: slices.Repeat([]bool{true}, 400)}
	for i := range p.X.Data {
		p.X.Data[i] = float32(random.NormFloat64() / random.NormFloat64())
	}
	for i := range p.Class {
		if class(p.X.Row(i), random) {
			p.Class[i] = 1
		}
	}
	return p
}

func accuracy(p Problem, vote func(dst, x []float32, place int)) (share float32) {
	for i, class := range p.Class {
		votes := make([]float32, 2)
		if vote(votes, p.X.Row(i), i); num.ArgMax(votes) == int(class) {
			share += 1 / float32(len(p.Class))
		}
	}
	return share
}

func TestItFindsTheFeatureThatMatters(t *testing.T) {
	p := table(func(row []float32, _ *rand.Rand) bool { return row[4] > 0.3 })
	f, importance := Grow(p, 4*Folds, 1)
	if got := accuracy(p, f.VoteHeldOut); got < 0.97 || importance[4] < 0.8*vec.Sum(importance) {
		t.Errorf("held-out accuracy is %.3f, and the importances are %v", got, importance)
	}
}

func TestHeldOutVotesHaveNotSeenTheLabel(t *testing.T) {
	p := table(func(_ []float32, random *rand.Rand) bool { return random.IntN(2) == 0 })
	f, _ := Grow(p, 4*Folds, 1)
	seen, heldOut := accuracy(p, func(dst, x []float32, _ int) { f.Vote(dst, x) }), accuracy(p, f.VoteHeldOut)
	if seen < 0.99 || heldOut > 0.6 {
		t.Errorf("on random labels, accuracy is %.3f, and %.3f held out", seen, heldOut)
	}
}
