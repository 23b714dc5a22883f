package ridge

import (
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
)

func problem(d synth.Data, classes int) Problem {
	p := Problem{Points: d.X, Classes: classes}
	for _, label := range d.Labels {
		p.Class = append(p.Class, int32(label[0]-'0'))
	}
	return p
}

func TestHeldOutScoresAreThoseOfAFitWithoutThePoint(t *testing.T) {
	p := problem(synth.Blobs(200, synth.Centers(3, 4, 1), 1, 1), 3)
	var heldOut, scores vec.Matrix
	gamma := Gamma(p.Points)
	Fit(p, gamma, &heldOut)
	rest := Problem{Points: p.Points.Slice(1, 200), Class: p.Class[1:], Classes: 3}
	Fit(rest, gamma, nil).Score(&scores, p.Points.Slice(0, 1), new(vec.Matrix))
	for class, want := range scores.Row(0) {
		// They differ a little, since the mean of the labels keeps the point.
		if got := heldOut.Row(0)[class]; num.Abs(got-want) > 0.01 {
			t.Errorf("class %d scores %g, want %g", class, got, want)
		}
	}
}

func TestBestGammaSharpensOnlyWhereNeeded(t *testing.T) {
	spirals, blobs := problem(synth.Spirals(256, 0.05, 0, 1), 2), problem(synth.Blobs(256, synth.Centers(2, 8, 1), 2, 1), 2)
	if got := BestGamma(spirals) / Gamma(spirals.Points); got < 3 {
		t.Errorf("on spirals it sharpens %g times", got)
	}
	if got := BestGamma(blobs) / Gamma(blobs.Points); got != 1 {
		t.Errorf("on two overlapping blobs it sharpens %g times", got)
	}
}

func TestBalancedTakesTheNewestOfEachClass(t *testing.T) {
	if got := Balanced([]int32{1, 0, 0, 0, 2, 0, 0}, 4, 4); !slices.Equal(got, []int{0, 4, 5, 6}) {
		t.Errorf("got %v", got)
	}
}
