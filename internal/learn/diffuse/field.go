package diffuse

import (
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// probes is the rank at which a Field's covariance is kept.
const probes = 128

// labelNoise is the variance of a label, where that of a node is 1.
const labelNoise = 0.1

// Field is a Gaussian random field on a graph, for choosing where a label would
// tell most (variance minimisation). Its covariance is kept as F F',
// where the columns of F are random sources after diffusion, so that nodes which
// labels spread between have like rows.
type Field struct {
	features vec.Matrix // F, a row a node, conditioned on the labels so far
	gram     vec.Matrix // F'F
	product  vec.Matrix // F F'F
}

// NewField returns the field on a graph, given labels at the given links.
func NewField(e *Edges, labelled []*Link, seed uint64) *Field {
	var o Operator
	const tau = 0.02
	o.Reset(e, tau)
	f := &Field{features: vec.NewMatrix(e.Len(), probes)}
	sources := vec.NewMatrix(e.Len(), probes)
	for node := range e.Len() {
		// Noise of the variance of a node's degree gives every node a like say.
		size := num.Sqrt(o.scale[node])
		var bits uint64
		for j := range probes {
			if j%64 == 0 {
				bits = num.Mix(seed + uint64(node*probes+j))
			}
			sources.Row(node)[j] = size * (float32(bits&1) - 0.5)
			bits >>= 1
		}
	}
	o.Solve(f.features, sources, Sweeps(tau))
	for node := range e.Len() {
		row := f.features.Row(node)
		vec.Scale(row, 1/num.Sqrt(vec.Dot(row, row)+1e-30))
	}
	f.condition(labelled)
	f.gram, f.product = linalg.Gram(f.features), vec.NewMatrix(e.Len(), probes)
	vec.Mul(f.product, f.features, f.gram)
	return f
}

// condition replaces F by F S, where S S' = (I + L'L/labelNoise)⁻¹ and L holds the
// labels' rows of F. It takes them one at a time, on S alone.
func (f *Field) condition(labelled []*Link) {
	s := vec.NewMatrix(probes, probes)
	for j := range probes {
		s.Row(j)[j] = 1
	}
	row, u := vec.NewMatrix(1, probes), vec.NewMatrix(1, probes)
	for _, link := range labelled[max(0, len(labelled)-2048):] {
		clear(row.Data)
		link.Mix(row.Data, f.features)
		vec.Mul(u, row, s)
		shrink(s, u.Data)
	}
	conditioned := vec.NewMatrix(f.features.Rows, probes)
	vec.Mul(conditioned, f.features, s)
	f.features = conditioned
}

// shrink multiplies m by I - c u u', the root of the update for a label whose row
// is u.
func shrink(m vec.Matrix, u []float32) {
	variance := vec.Dot(u, u)
	c := (1 - num.Sqrt(labelNoise/(labelNoise+variance))) / max(variance, 1e-12)
	for i := range m.Rows {
		vec.Axpy(m.Row(i), -c*vec.Dot(m.Row(i), u), u)
	}
}

// Observe conditions the field on one more label.
func (f *Field) Observe(at *Link) {
	u := make([]float32, probes)
	at.Mix(u, f.features)
	shrink(f.features, u)
	f.gram = linalg.Gram(f.features)
	vec.Mul(f.product, f.features, f.gram)
}

// Best returns the node where a label would lower the total variance most, with
// each node's gain multiplied by its worth, or -1 if none is worth anything.
func (f *Field) Best(worth []float32) int32 {
	best, most := int32(-1), float32(-1)
	for node, w := range worth {
		if w > 0 {
			row := f.features.Row(node)
			if gain := w * vec.Dot(row, f.product.Row(node)) / (labelNoise + vec.Dot(row, row)); gain > most {
				best, most = int32(node), gain
			}
		}
	}
	return best
}
