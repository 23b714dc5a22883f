package batch

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// lasso holds Ψl, each eigenvector's values at the labelled nodes.
type lasso struct {
	columns        [][]float64
	gram           [][]float64 // Ψl'Ψl, if there are more labels than eigenvectors
	squares, costs []float64
}

func (s *Spectrum) newLasso(rows []int, costs []float64) lasso {
	labelled := vec.Select(s.Vectors, rows)
	l := lasso{columns: wideRows(labelled.T()), costs: costs}
	for _, column := range l.columns {
		l.squares = append(l.squares, floats.Dot(column, column))
	}
	if labelled.Rows > labelled.Cols {
		l.gram = wideRows(linalg.Gram(labelled))
	}
	return l
}

func wideRows(m Matrix) [][]float64 {
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = wideSlice(m.Row(i))
	}
	return rows
}

func wideSlice(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// track follows the residual y - Ψl α from α = 0. product gives its product with column k, and grow records
// that α_k has grown. With the Gram matrix it keeps the products themselves, so no step depends on the labels' number.
func (l lasso) track(y []float32) (product func(k int) float64, grow func(k int, by float64)) {
	residual := wideSlice(y)
	product = func(k int) float64 { return floats.Dot(l.columns[k], residual) }
	if l.gram == nil {
		return product, func(k int, by float64) { floats.AddScaled(residual, -by, l.columns[k]) }
	}
	products := make([]float64, len(l.columns))
	for k := range products {
		products[k] = product(k)
	}
	return func(k int) float64 { return products[k] }, func(k int, by float64) { floats.AddScaled(products, -by, l.gram[k]) }
}

// walk solves the lasso by coordinate descent for each of the first steps penalties of the path in turn. After
// each it leaves the solution in dst and calls visit.
func (l lasso) walk(dst, y []float32, steps int, visit func(step int)) {
	alpha := make([]float64, len(dst))
	product, grow := l.track(y)
	var penalty float64
	for k, cost := range l.costs {
		penalty = max(penalty, math.Abs(product(k))/cost)
	}
	// sweep returns whether some coordinate was still off by a hundredth of its penalty.
	sweep := func(coordinates []int) (moved bool) {
		for _, k := range coordinates {
			pull, limit := product(k)+alpha[k]*l.squares[k], penalty*l.costs[k]
			if alpha[k] != 0 || math.Abs(pull) > limit {
				next := math.Copysign(max(math.Abs(pull)-limit, 0), pull) / l.squares[k]
				grow(k, next-alpha[k])
				moved = moved || math.Abs(next-alpha[k])*l.squares[k] > 0.01*limit
				alpha[k] = next
			}
		}
		return moved
	}
	all := indexes(len(alpha))
	var used []int
	for step := range steps {
		penalty /= 2
		// With twice as many terms as labels, the fit is exact and a smaller penalty will not find a sparse one.
		for outer := 0; outer < 10 && len(used) < 2*len(y) && sweep(all); outer++ {
			used = used[:0]
			for k, a := range alpha {
				if a != 0 {
					used = append(used, k)
				}
			}
			for inner := 0; inner < 20 && sweep(used); {
				inner++
			}
		}
		for k, a := range alpha {
			dst[k] = float32(a)
		}
		visit(step)
	}
}
