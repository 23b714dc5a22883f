package gradient

import (
	"sync"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Variants is part of [evidence.Source].
func (f *Function) Variants() []pool.Variant {
	return []pool.Variant{{Name: "gradient", Share: usualShare, Unlabelled: true, Asleep: f.centers.Rows == 0}}
}

// usualShare is that of the sources that it stands in for: the graph and the network.
const usualShare = 6

// Score is part of [evidence.Source].
func (f *Function) Score(dst []vec.Matrix, p *evidence.Points) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	f.scores(s, p.Embedded)
	vec.Scale(s.values.Data, f.calibration.sharpness())
	num.Softmax(s.values, f.classes)
	for i := range dst[0].Rows {
		copy(dst[0].Row(i), s.values.Row(i))
	}
}

// faint is a value of the function that says little of the class.
const faint = 1e-4

// scores sets s.values to the function at each point, over its largest value there.
// Where no label has spread, every score is near zero.
func (f *Function) scores(s *scratch, points vec.Matrix) {
	s.kernels.Resize(points.Rows, f.centers.Rows)
	for i := range points.Rows {
		f.kernel(s.kernels.Row(i), points.Row(i))
	}
	f.evaluate(s)
	vec.Relu(s.values.Data)
	for i := range points.Rows {
		row := s.values.Row(i)
		vec.Scale(row, 1/(vec.Max(row)+faint))
	}
}

// calibration holds the factor from scores to logits.
type calibration struct {
	gain     float32 // over usualSharpness
	evidence float32 // the curvature of recent labels' log-loss
}

const (
	usualSharpness, leastSharpness, mostSharpness = 5, 0.5, 30
	// calibrationMemory is about how many labels the sharpness rests on.
	calibrationMemory = 500
)

func (c *calibration) sharpness() float32 { return usualSharpness + c.gain }

// calibrate takes a Newton step on the log-loss of a label that f has not learned.
func (f *Function) calibrate(label *evidence.Label, classes int) {
	c := &f.calibration
	f.scores(&f.scratch, vec.Matrix{Rows: 1, Cols: len(label.Point), Data: label.Point})
	scores, weighted := f.scratch.values.Data, f.scratch.values.Clone()
	vec.Scale(weighted.Data, c.sharpness())
	num.Softmax(weighted, classes)
	vec.MulElems(weighted.Data, scores)
	mean := vec.Sum(weighted.Data)
	c.evidence += max(vec.Dot(weighted.Data, scores)-mean*mean, 0) - c.evidence/calibrationMemory
	c.gain += (scores[label.Class] - mean) / (c.evidence + 1)
	c.gain = num.Clamp(c.gain, leastSharpness-usualSharpness, mostSharpness-usualSharpness)
}
