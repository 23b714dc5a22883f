package gradient

import (
	"sync"

	"github.com/wickml/wick/internal/model"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
)

type scratch struct{ kernels, scores vec.Matrix }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Logits sets a row of dst for each point. It changes nothing, so any number of
// goroutines may call it while none calls Learn.
func (f *Function) Logits(dst, points vec.Matrix) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	f.shares(s, points)
	vec.Scale(s.scores.Data, f.calibration.sharpness())
	for i := range dst.Rows {
		copy(dst.Row(i), s.scores.Row(i))
	}
}

// shares sets s.scores to each class's part of the function's value at each point.
func (f *Function) shares(s *scratch, points vec.Matrix) {
	s.kernels.Resize(points.Rows, f.centers.Rows)
	for i := range points.Rows {
		// With the nearest centre's kernel taken as 1, a far point's do not all vanish.
		row := s.kernels.Row(i)
		f.distances(row, points.Row(i))
		vec.Scale(row, -f.gamma)
		top := vec.Max(row)
		for j := range row {
			row[j] -= top
		}
	}
	vec.Exp(s.kernels.Data)
	s.scores.Resize(points.Rows, f.average.Cols)
	vec.Mul(s.scores, s.kernels, f.average)
	vec.Relu(s.scores.Data)
	for i := range points.Rows {
		row := s.scores.Row(i)
		vec.Scale(row, 1/(vec.Sum(row)+faint))
	}
}

var faint = float32(1e-6)

// calibration is the factor from shares to logits. It is fitted to the answers
// given before each label was seen, by a Newton step a label.
type calibration struct {
	gain     float32 // over usualSharpness
	evidence float32 // the curvature of recent labels' log-loss
}

const usualSharpness = 5

func (c *calibration) sharpness() float32 { return usualSharpness + c.gain }

// calibrate takes in labels that the function has not learned from.
func (f *Function) calibrate(labels []*model.Label, classes int) {
	s, c := new(scratch), &f.calibration
	chances := vec.NewMatrix(1, f.average.Cols)
	for _, l := range labels {
		f.shares(s, vec.Matrix{Rows: 1, Cols: len(l.Point), Data: l.Point})
		shares := s.scores.Data
		clear(chances.Data)
		vec.Axpy(chances.Data, c.sharpness(), shares)
		num.Softmax(chances, classes)
		vec.MulElems(chances.Data, shares)
		mean := vec.Sum(chances.Data)
		c.evidence = 0.998*c.evidence + max(vec.Dot(chances.Data, shares)-mean*mean, 0)
		c.gain = num.Clamp(c.gain+(shares[l.Class]-mean)/(c.evidence+1), 0.5-usualSharpness, 25)
	}
}
