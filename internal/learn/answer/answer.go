// Package answer turns a model's result into a class and a confidence, or an abstention.
// The learner and a snapshot both answer through it.
package answer

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
)

// Abstention is a reason to give no class.
type Abstention uint8

// The abstentions.
const (
	None Abstention = iota
	NoLabels
	Far
	Unreached
	Imprecise // the answer still has its classes and chances
)

// Answer is the likeliest classes, best first, and the chance of each. Where there
// are no more, the class is -1.
type Answer struct {
	Class      [3]int32
	Chance     [3]float32
	Abstention Abstention
}

// Policy holds what the record of past answers says about giving the next.
type Policy struct {
	classes int // that have labels
	views   [2]struct {
		curve
		threshold float32 // the least confidence that is answered
	}
	// outlying is, by class, about how many of its last ten labels were on outliers.
	outlying []float32
}

// Fit sets the policy from the record, for a model with the given number of classes
// that have labels. A precision of 0 asks for none.
func (p *Policy) Fit(records []*pool.Record, classes int, precision float64) {
	p.classes = classes
	for view := range p.views {
		v := &p.views[view]
		if v.curve, v.threshold = fitCurve(records, pool.View(view)), 0; precision > 0 {
			v.threshold = threshold(records, pool.View(view), v.curve, precision)
		}
	}
}

// Observe notes whether a label lay on an outlier.
func (p *Policy) Observe(class int32, outlier model.Outlier) {
	p.outlying = append(p.outlying, make([]float32, max(0, int(class)+1-len(p.outlying)))...)
	if p.outlying[class] *= 0.9; outlier != model.Inlier {
		p.outlying[class]++
	}
}

// leastOutlying takes two of a class's last few labels, since one may be a stray.
const leastOutlying = 1.5

// expects reports whether labels have shown that outliers are usual for a class.
func (p *Policy) expects(class int32) bool {
	return class >= 0 && int(class) < len(p.outlying) && p.outlying[class] >= leastOutlying
}

// Answer decides on a result.
func (p *Policy) Answer(r *model.Result) Answer {
	none := Answer{Class: [3]int32{-1, -1, -1}}
	switch {
	case r.Outlier == model.Unreached && !p.expects(r.Class[0]):
		none.Abstention = Unreached
	case r.Outlier != model.Inlier && !p.expects(r.Class[0]):
		none.Abstention = Far
	case r.Class[0] < 0:
		none.Abstention = NoLabels
	default:
		a := Answer{Class: r.Class, Chance: p.Chances(&r.Answer, r.View)}
		if a.Chance[0] < p.views[r.View].threshold {
			a.Abstention = Imprecise
		}
		return a
	}
	return none
}

// Chances returns the chance of each class of a pooled answer.
func (p *Policy) Chances(a *pool.Answer, view pool.View) (chances [3]float32) {
	if p.classes == 1 { // one class has nothing to be compared with
		return [3]float32{0.5}
	}
	// The other classes share what is left as they share the other scores.
	rest := max(1-a.Share[0], a.Share[1]+a.Share[2], 1e-30)
	second, third := a.Share[1]/rest, a.Share[2]/rest
	if even := 1 / float32(max(p.classes-1, 1)); second < even {
		second = even
		if a.Class[2] >= 0 {
			third = even
		}
	}
	first := max(p.views[view].confidence(a), second/(1+second))
	second = min((1-first)*second, first)
	return [3]float32{first, second, min((1-first)*third, second)}
}

// Clone returns a copy of p.
func (p Policy) Clone() Policy {
	p.outlying = slices.Clone(p.outlying)
	return p
}

// Code stores or restores p.
func (p *Policy) Code(c *codec.Coder) {
	c.Count(&p.classes)
	for view := range p.views {
		v := &p.views[view]
		c.Float(&v.curve[0], &v.curve[1], &v.curve[2], &v.threshold)
	}
	codec.Numbers(c, &p.outlying)
}
