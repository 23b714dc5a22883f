// Package answer turns a model's result into a class and a confidence, or an abstention.
// The learner and a snapshot both answer through it.
package answer

import (
	"math"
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

// Policy holds what the outcomes of past answers say about giving the next.
type Policy struct {
	classes   int // that have labels
	precision float64
	recent    []band // only if a precision is asked; it is replaced, never changed
	views     [2]struct {
		calibration
		least float32 // the least share that is answered
	}
	shifts  []shift // oldest first; the list is replaced, never changed
	shifted int     // how many of them the views have had
	// outlying is, by class, about how many of its last ten labels were on outliers.
	outlying []float32
	// excused is the same for all labels, counting the outliers that were answered rightly.
	excused      float32
	excusedClass int32 // of the last of those
}

// Fit sets the policy for a model with the given number of classes that have labels. A
// precision of 0 asks for none. Any other needs recent, which returns the first share
// of the answer for each of some recent points, or 0 where there was no class.
func (p *Policy) Fit(classes int, precision float64, recent func() []float32) {
	if p.classes, p.precision, p.recent = classes, precision, nil; precision > 0 {
		p.recent = bandsOf(recent())
	}
	if p.views[0].count == 0 {
		p.Forget(classes)
	}
	p.shiftUpTo(math.MaxInt)
	p.aim()
}

// Forget drops every outcome. Those that follow are among the given number of classes.
func (p *Policy) Forget(classes int) {
	p.classes, p.shifted = classes, 0
	for view := range p.views {
		p.views[view].reset()
	}
}

// Learn takes the outcomes of the label of some turn, in the views InOrder and AnyOrder. They bear on the next answer.
func (p *Policy) Learn(turn int, outcomes [2]Outcome) {
	p.shiftUpTo(turn)
	if p.classes < 2 { // one class is always agreed with
		return
	}
	for view, o := range outcomes {
		p.views[view].observe(o, p.classes)
	}
	p.aim()
}

func (p *Policy) aim() {
	for view := range p.views {
		v := &p.views[view]
		if v.least = 0; p.precision > 0 {
			v.least, _ = v.threshold(p.recent, p.precision)
		}
	}
}

// Observe notes whether a label lay on an outlier, and whether the answer for it was right all the same.
func (p *Policy) Observe(class int32, outlier model.Outlier, right bool) {
	p.outlying = append(p.outlying, make([]float32, max(0, int(class)+1-len(p.outlying)))...)
	p.outlying[class] *= outlyingFade
	p.excused *= outlyingFade
	if outlier != model.Inlier {
		p.outlying[class]++
		// Labels on one new class do not show that the whole stream has moved.
		if right && class != p.excusedClass {
			p.excused, p.excusedClass = p.excused+1, class
		}
	}
}

const (
	outlyingFade = 0.9
	// leastOutlying takes two of the last few labels, since one may be a stray.
	leastOutlying = 1.5
)

// expects reports whether labels have shown that outliers are usual for a class, or for the stream.
func (p *Policy) expects(class int32) bool {
	return class >= 0 && (p.excused >= leastOutlying || int(class) < len(p.outlying) && p.outlying[class] >= leastOutlying)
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
		if r.Share[0] < p.views[r.View].least {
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
	first := max(p.views[view].confidence(a.Share[0]), second/(1+second))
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
	c.Double(&p.precision)
	codec.Slice(c, &p.recent, func(b *band, c *codec.Coder) { c.Float(&b.mean, &b.least, &b.size) })
	for view := range p.views {
		p.views[view].code(c)
		c.Float(&p.views[view].least)
	}
	codec.Slice(c, &p.shifts, func(s *shift, c *codec.Coder) {
		c.Count(&s.turn, &s.point)
		c.Double(&s.by)
	})
	c.Count(&p.shifted)
	codec.Numbers(c, &p.outlying)
	c.Float(&p.excused)
	codec.Int(c, &p.excusedClass)
}
