package evidence

import (
	"math"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// KernelLabels bounds the labels that the kernel is fitted to, and so its cost.
const KernelLabels = 1024

// ManyClasses is the number past which the kernel has too few labels of each. It then sleeps,
// as do the network, AGR, the linear source and, on embeddings, the forest,
// whose cost grows with the classes and whose gain does not.
const ManyClasses = KernelLabels / 4

// Kernel is kernel ridge regression on the newest labels of each class.
type Kernel struct {
	model     *ridge.Model // nil without labels
	bias      []float32    // by class
	sharpness float32
	gap       float32
	changes   int // made to the labels by its fit
}

// Variants is part of [Source].
func (k *Kernel) Variants() []pool.Variant {
	return []pool.Variant{{Name: "kernel", Share: kernelShare, Asleep: k.model == nil || len(k.bias) > ManyClasses}}
}

const kernelShare = 1

// Score is part of [Source].
func (k *Kernel) Score(dst []vec.Matrix, p *Points) {
	scores := &p.Scratch[0]
	k.model.Score(scores, p.Embedded, &p.Scratch[1])
	vec.Scale(scores.Data, k.sharpness)
	for i := range scores.Rows {
		vec.Axpy(scores.Row(i)[:len(k.bias)], 1, k.bias)
	}
	num.Softmax(*scores, len(k.bias))
	copyRows(dst[0], *scores)
}

// Fit is part of [Source].
func (k *Kernel) Fit(l *Lesson) {
	labels, changed := len(l.Spread), l.Changes-k.changes
	patience := labels / 24
	if labels > KernelLabels { // it no longer gains from more
		patience = labels / 4
	}
	if l.Effort == Afresh || l.Classes > len(k.bias) && len(k.bias) <= ManyClasses || l.Effort == Finish && labels <= KernelLabels {
		patience = 0
	}
	switch {
	case labels == 0:
		*k = Kernel{}
	case l.Kernel != nil:
		k.use(l.Kernel, l)
	case k.model == nil || changed > 0 && changed >= patience:
		p, _ := Problem(l.Spread, l.Classes, KernelLabels)
		gamma := l.Tuning.Gamma
		if gamma == 0 {
			gamma = ridge.Gamma(p.Points)
		}
		if l.Classes > ManyClasses { // it only tells distances
			k.use(ridge.Unsolved(p.Points, gamma), l)
		} else {
			k.use(ridge.Fit(p, gamma, nil), l)
		}
	}
}

func (k *Kernel) use(model *ridge.Model, l *Lesson) {
	*k = Kernel{model: model, bias: l.SpreadSizes().LogPriors(), sharpness: l.Tuning.Sharpness, gap: usualGap(model.Points()), changes: l.Changes}
	vec.Scale(k.bias, l.Tuning.Prior)
}

// Problem returns the ridge problem of at most limit labels, and their places.
func Problem(labels []*Label, classes, limit int) (ridge.Problem, []int) {
	places := ridge.Balanced(Classes(labels), classes, limit)
	p := ridge.Problem{Points: vec.NewMatrix(len(places), len(labels[0].Point)), Classes: classes}
	for i, place := range places {
		copy(p.Points.Row(i), labels[place].Point)
		p.Class, p.Weight = append(p.Class, labels[place].Class), append(p.Weight, labels[place].Mass())
	}
	return p, places
}

// Distance returns the squared distance from x to the nearest of the kernel's labels.
func (k *Kernel) Distance(x []float32) float32 {
	if k.model == nil {
		return math.MaxFloat32
	}
	return k.model.Distance(x)
}

// Gap returns a squared distance that few labels lie beyond from the nearest other one.
func (k *Kernel) Gap() float32 { return k.gap }

func usualGap(points vec.Matrix) float32 {
	if points.Rows < 2 {
		return 0
	}
	rows := num.Spread(points.Rows, 64)
	near, gaps := make([]knn.Neighbor, 2), make([]float32, len(rows))
	index := knn.New(points)
	for i, row := range rows {
		index.Nearest(near, points.Slice(row, row+1), 2)
		gaps[i] = num.Sqrt(near[1].Dist)
	}
	// Like Tukey's fence for outliers, on the upper half of the gaps.
	high := num.Quantile(gaps, 0.9)
	gap := 1.1*high + 2*(high-num.Quantile(gaps, 0.5))
	return gap * gap
}

// Clone is part of [Source].
func (k *Kernel) Clone() Source { return new(*k) }

// Code is part of [Source].
func (k *Kernel) Code(c *codec.Coder, s Shape) {
	codec.Numbers(c, &k.bias)
	c.Count(&k.changes)
	c.Float(&k.sharpness, &k.gap)
	k.codeModel(c, s)
}

func (k *Kernel) codeModel(c *codec.Coder, s Shape) {
	codec.Optional(c, &k.model, func(r *ridge.Model, c *codec.Coder) { r.Code(c, s.Nodes.Cols) })
	c.Check(k.model == nil || len(k.bias) <= s.Classes && (len(k.bias) > ManyClasses || k.model.Columns() == num.Padded(len(k.bias))), "the kernel has the wrong classes")
}
