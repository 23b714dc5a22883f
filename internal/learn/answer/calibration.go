package answer

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
)

// curve is a logistic regression of being right on an answer's shares. It holds the
// departure from taking the first share as the chance, so the zero value does just that.
type curve [3]float32

// smoothing keeps the odds of a unanimous answer finite.
const smoothing = 0.005

// features returns the log odds of the first share against the rest and against the second, and 1.
func features(a *pool.Answer) [3]float32 {
	first := a.Share[0] + smoothing
	return [3]float32{num.Log(first / (max(1-a.Share[0], 0) + smoothing)), num.Log(first / (a.Share[1] + smoothing)), 1}
}

func (c curve) at(x [3]float32) float32 {
	return float32(1 / (1 + math.Exp(-float64((1+c[0])*x[0]+c[1]*x[1]+c[2]))))
}

func (c curve) confidence(a *pool.Answer) float32 { return c.at(features(a)) }

const (
	// stiffness is the precision of each coefficient's normal prior.
	stiffness = 2
	// fade is the weight of a record beside the next: a half-life of 300 labels.
	fade = 1 - math.Ln2/300
)

// fitCurve fits a curve to the answers of one view, by Newton's method.
func fitCurve(records []*pool.Record, view pool.View) (c curve) {
	xs := make([][3]float32, len(records))
	for i, r := range records {
		xs[i] = features(&r.Answers[view])
	}
	for range 12 {
		var slope [3]float64
		var hessian [9]float64
		weight := 1.0
		for i := len(records) - 1; i >= 0; i-- {
			r, x, chance := records[i], xs[i], float64(c.at(xs[i]))
			if r.Answers[view].Class[0] < 0 {
				continue
			}
			miss := -chance
			if r.Answers[view].Class[0] == r.Class {
				miss++
			}
			for a := range 3 {
				slope[a] += weight * miss * float64(x[a])
				for b := range 3 {
					hessian[3*a+b] += weight * chance * (1 - chance) * float64(x[a]*x[b])
				}
			}
			weight *= fade
		}
		for a := range 3 {
			slope[a] -= stiffness * float64(c[a])
			hessian[4*a] += stiffness
		}
		var step mat.VecDense
		if step.SolveVec(mat.NewDense(3, 3, hessian[:]), mat.NewVecDense(3, slope[:])) != nil {
			break
		}
		length := step.Norm(math.Inf(1))
		for a := range 3 {
			c[a] += float32(step.AtVec(a) / max(2*length, 1)) // a long step can overshoot
		}
		if length < 0.02 {
			break
		}
	}
	return c
}
