package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/gaussian"
	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Mixture is a Gaussian for each class, which a job starts from the labels and refines on
// the sample. It suits embeddings, whose classes are compact, while each has few labels.
type Mixture struct{ whole }

// MixturePoints is the most points of the sample that the mixture is fitted to.
const MixturePoints = 8192

const (
	mixtureShare = 2
	// It is fitted in at most so many principal components.
	mixtureDims = 384
	// With this many labels a class, the sample would hardly move it.
	mixtureLabels = 32
	// Its logits are too sure by about this factor, as its many dimensions are not independent.
	mixtureTemperature = 4
)

// Variants is part of [Source].
func (s *Mixture) Variants() []pool.Variant {
	return []pool.Variant{{Name: "mixture", Share: mixtureShare, Unlabelled: true, Asleep: s.models == nil}}
}

// Fit is part of [Source].
func (s *Mixture) Fit(l *Lesson) {
	j := l.Job
	if j == nil || l.Space.Metric != space.Unit || l.Space.Dims == l.Width || j.Teacher.Rows < leastToTeach || l.Classes < 2 || len(l.Labels) > mixtureLabels*l.Classes {
		return
	}
	s.space = space.Whole(j.Raw, space.Unit, nil)
	// Half as many rows give the subspace. The mixture is the same under any rotation of it.
	mean, basis := linalg.Subspace(s.space.EmbedAll(j.Raw.Spread(min(MixturePoints/2, 1<<22/l.Width))), mixtureDims, l.Seed)
	if basis.Cols == 0 {
		return
	}
	project := func(src packed.Source) vec.Matrix {
		points := vec.NewMatrix(src.Len, basis.Cols)
		vec.Parallel(src.Len, 256, func(from, to int) {
			x := vec.NewMatrix(to-from, l.Width)
			s.space.Embed(x, src.Slice(from, to), nil)
			for i := range x.Rows {
				vec.Axpy(x.Row(i), -1, mean)
			}
			vec.Mul(points.Slice(from, to), x, basis)
		})
		return points
	}
	rows := num.Spread(j.Raw.Len, MixturePoints)
	chances := vec.Select(j.Teacher, rows)
	vec.Softmax(chances)
	classes := gaussian.Labelled(project(Vectors(l.Labels, l.Width)), Classes(l.Labels), Masses(l.Labels), l.Classes)
	if m := classes.Refine(project(j.Raw.Pick(rows)), chances, mixtureTemperature); m != nil {
		onRaw := &logistic.Model{Weights: vec.NewMatrix(l.Width, m.Weights.Cols), Bias: m.Bias}
		vec.Mul(onRaw.Weights, basis, m.Weights)
		onRaw.Shift(mean)
		s.models = []*logistic.Model{onRaw}
	}
}

// Clone is part of [Source].
func (s *Mixture) Clone() Source { return new(*s) }

// Code is part of [Source].
func (s *Mixture) Code(c *codec.Coder, shape Shape) { s.codeModels(c, shape, 1) }
