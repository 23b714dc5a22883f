package methods

import (
	"errors"
	"math/rand/v2"

	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// pcaRows is how many rows the components of --pca are fitted to.
const pcaRows = 8192

// features maps rows into the space where the methods measure distance.
type features func(xs []vec.Vector) vec.Matrix

// shuffled returns xs in random order, so that any evenly spaced part stands for the whole.
func shuffled(xs []vec.Vector, seed uint64) packed.Source {
	mixed := make([]vec.Vector, len(xs))
	for i, from := range rand.New(rand.NewPCG(seed, 0)).Perm(len(xs)) {
		mixed[i] = xs[from]
	}
	return packed.Vectors(mixed, xs[0].Len())
}

// metric is a choice of space.
type metric struct {
	name    space.Metric
	weights []float32 // of the features, if name is space.Weighted
}

// chooseMetric resolves --metric as the service does, from the look of the rows and the labels of d alone.
func (s Space) chooseMetric(xs []vec.Vector, d *draw) metric {
	if s.PCA > 0 {
		return metric{name: space.Raw}
	}
	labelled := space.Labelled{Classes: d.labels.Classes}
	var rows []vec.Vector
	for _, i := range rand.New(rand.NewPCG(s.Seed, 1)).Perm(len(d.labels.Rows)) {
		rows = append(rows, xs[d.labels.Rows[i]])
		labelled.Class, labelled.Weight = append(labelled.Class, int32(d.labels.Class[i])), append(labelled.Weight, 1)
	}
	labelled.Source = packed.Vectors(rows, xs[0].Len())
	name, weights := space.Choose(s.Metric, shuffled(xs, s.Seed), labelled, nil)
	return metric{name, weights}
}

func (s Space) fitFeatures(xs []vec.Vector, m metric) (features, error) {
	sample := shuffled(xs, s.Seed)
	if s.PCA > 0 {
		return plainFeatures(sample, s.PCA, s.Seed)
	}
	fitted := space.Fit(sample, m.name, m.weights, s.Seed)
	return func(xs []vec.Vector) vec.Matrix { return fitted.EmbedAll(packed.Vectors(xs, sample.Width)) }, nil
}

// plainFeatures are the papers': the leading principal components, in the file's own units.
func plainFeatures(sample packed.Source, dims int, seed uint64) (features, error) {
	x := sample.Spread(pcaRows).Matrix()
	if vec.MaxAbs(x.Data) > 1e12 {
		return nil, errors.New("values above 1e12 are too large for --pca, which does not scale them")
	}
	var mean []float32
	var basis vec.Matrix
	if dims < sample.Width {
		mean, basis, _ = linalg.PCA(x, dims, seed)
	}
	return func(xs []vec.Vector) vec.Matrix {
		rows := packed.Vectors(xs, sample.Width)
		if basis.Cols == 0 {
			return rows.Matrix()
		}
		projected := vec.NewMatrix(len(xs), basis.Cols)
		vec.Parallel(len(xs), 16*space.Tile, func(from, to int) {
			var tile vec.Matrix
			for ; from < to; from += space.Tile {
				rows.Load(&tile, from, min(from+space.Tile, to))
				for i := range tile.Rows {
					vec.Axpy(tile.Row(i), -1, mean)
				}
				vec.Mul(projected.Slice(from, from+tile.Rows), tile, basis)
			}
		})
		return projected
	}, nil
}
