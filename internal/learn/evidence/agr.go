package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/vec"
)

// AGR holds a job's solution of anchor graph regularization, and carries it over to
// the nodes that grow from the anchors.
type AGR struct {
	shares vec.Matrix // a row a node
	far    float32
}

const agrShare = 0.5

// Variants is part of [Source].
func (a *AGR) Variants() []pool.Variant {
	return []pool.Variant{{Name: "AGR", Share: agrShare, Unlabelled: true, Asleep: a.shares.Rows == 0}}
}

// Score is part of [Source].
func (a *AGR) Score(dst []vec.Matrix, p *Points) { mixNodes(dst[0], a.shares, p.Links, a.far) }

// Fit is part of [Source].
func (a *AGR) Fit(l *Lesson) {
	if l.Job != nil {
		a.shares = l.Job.AGR
	}
	if a.shares.Rows > 0 {
		a.far = l.Far
		follow(l, &a.shares)
	}
}

// Clone is part of [Source].
func (a *AGR) Clone() Source { return &AGR{a.shares.Clone(), a.far} }

// Code is part of [Source].
func (a *AGR) Code(c *codec.Coder, s Shape) {
	c.Matrix(&a.shares)
	c.Float(&a.far)
	c.Check(a.shares.Rows == 0 || s.byNode(a.shares), "AGR's scores have the wrong shape")
}
