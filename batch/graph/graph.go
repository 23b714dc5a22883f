package graph

import (
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

type (
	// Matrix is a dense, row-major float32 matrix.
	Matrix = vec.Matrix
	// Sparse is a sparse float32 matrix.
	Sparse = sparse.Matrix
	// System is a symmetric positive definite matrix, known through its products.
	System = sparse.System
	// Neighbor is the index of a nearby point and its squared distance. An Index of -1 is no point.
	Neighbor = knn.Neighbor
)

// Graph is an undirected graph with the weight matrix W. It is immutable and safe for concurrent use.
type Graph struct {
	// Degree holds the row sums of W.
	Degree []float32
	// Edges is W, or nil if the graph has low rank.
	Edges *Sparse
	// Z ties each node of an anchor graph to its anchors, and is nil in other graphs. Its rows sum to 1,
	// and W = Z Λ⁻¹ Z', where Λ holds Z's column sums.
	Z *Sparse
	// Reduced is the graph between the anchors, with the weights Z'Z and the degrees Λ. It is set with Z.
	Reduced *Graph
	// Cover lists the nodes that span a Hellinger graph, and Core is the graph of the same nodes with only
	// the edges among those. Both are nil in other graphs.
	Cover []int
	Core  *Graph

	mulAdd func(dst, x Matrix)
}

// Edge joins two nodes.
type Edge struct {
	From, To int
	Weight   float32
}

// FromEdges returns the graph of n nodes with the given edges, each listed in one direction.
// Weights must not be negative.
func FromEdges(n int, edges []Edge) *Graph {
	from, to := sparse.New(n, len(edges)), sparse.New(n, len(edges))
	for _, e := range edges {
		from.Add(int32(e.From), 2*e.Weight)
		from.EndRow()
		to.Add(int32(e.To), 1)
		to.EndRow()
	}
	return symmetric(sparse.Product(from.T(), to))
}

// symmetric returns the graph with the weights (w + w')/2.
func symmetric(w *Sparse) *Graph {
	return listed(sparse.Sum(0.5, w, 0.5, w.T()))
}

func listed(w *Sparse) *Graph {
	return &Graph{Degree: w.Sums(), Edges: w, mulAdd: w.MulAdd}
}

// Len returns the number of nodes.
func (g *Graph) Len() int { return len(g.Degree) }

// Apply returns W x.
func (g *Graph) Apply(x Matrix) Matrix {
	dst := vec.NewMatrix(x.Rows, x.Cols)
	g.mulAdd(dst, x)
	return dst
}

// Laplacian returns the matrix (1 + shift) D - W, where D holds the degrees.
func (g *Graph) Laplacian(shift float32) System {
	if g.Edges != nil {
		return sparse.Sum(1+shift, sparse.Diagonal(g.Degree), -1, g.Edges).System()
	}
	return System{Diagonal: g.Degree, MulAdd: func(dst, x Matrix) {
		vec.Axpy(dst.Data, -1, g.Apply(x).Data)
		for i, degree := range g.Degree {
			vec.Axpy(dst.Row(i), (1+shift)*degree, x.Row(i))
		}
	}}
}

// Components numbers the connected components from 0 and returns the component of each node. It also returns
// each node's place on a depth-first tour along the heaviest edges, on which nearby nodes tend to be close.
func (g *Graph) Components() (component, place []int) {
	component, place = make([]int, g.Len()), make([]int, g.Len())
	switch {
	case g.Z != nil:
		anchorComponent, anchorPlace := g.Reduced.Components()
		for i := range component {
			if anchor := heaviest(g.Z, i, nil); anchor >= 0 {
				component[i], place[i] = anchorComponent[anchor], anchorPlace[anchor]
			}
		}
	case g.Edges != nil:
		seen := make([]bool, g.Len())
		var path []int
		for root, count, visited := 0, 0, 0; root < g.Len(); root++ {
			if seen[root] {
				continue
			}
			for next := root; next >= 0 || len(path) > 1; next = heaviest(g.Edges, path[len(path)-1], seen) {
				if next < 0 {
					path = path[:len(path)-1]
					continue
				}
				seen[next], component[next], place[next] = true, count, visited
				path = append(path, next)
				visited++
			}
			path = path[:0]
			count++
		}
	}
	return component, place
}

// heaviest returns the column of the largest positive entry in row i that is not to be skipped, or -1.
func heaviest(m *Sparse, i int, skip []bool) int {
	best, most := -1, float32(0)
	cols, values := m.Row(i)
	for k, j := range cols {
		if values[k] > most && (skip == nil || !skip[j]) {
			best, most = int(j), values[k]
		}
	}
	return best
}
