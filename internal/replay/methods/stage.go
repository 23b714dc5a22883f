package methods

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	exactRows     = 100_000 // beyond these, neighbours are sought in a forest
	kernelCenters = 1000
	maxCenters    = 4096 // of a kernel, whose matrices are dense
)

// stage holds a sample's features and, built when first needed, all that the methods make of them without
// looking at labels. The trials of a run share it.
type stage struct {
	opt     Options
	embed   features
	x       vec.Matrix
	anchors vec.Matrix // from a file, if any

	graph          func() (*graph.Graph, error)
	coder          func() *graph.Anchors // ties points to the anchor graph's anchors
	search         func() *graph.Anchors // ties points to the sample's rows
	manifold       func() (*batch.Manifold, error)
	pvm            func() (*batch.PVM, error)
	mixture        func() *batch.Mixture
	eigenfunctions func() *batch.Eigenfunctions
	spectrum       func() (*batch.Spectrum, error)
}

func newStage(xs, anchors []vec.Vector, m metric, classes int, opt Options) (*stage, error) {
	embed, err := opt.fitFeatures(xs, m)
	if err != nil {
		return nil, err
	}
	x := embed(xs)
	s := &stage{opt: opt, embed: embed, x: x, anchors: embed(anchors)}
	weights := batch.ManifoldOptions{Ambient: opt.Ambient, Intrinsic: opt.Gamma}
	s.graph = sync.OnceValues(s.newGraph)
	s.coder = sync.OnceValue(func() *graph.Anchors {
		return graph.NewAnchors(s.centers(0), graph.Options{K: opt.Neighbors, Weights: opt.Weights})
	})
	s.search = sync.OnceValue(func() *graph.Anchors {
		return graph.NewAnchors(x, graph.Options{Approximate: x.Rows > exactRows, Seed: opt.Seed})
	})
	s.manifold = after(s.newKernel, func(kernel *graph.Kernel) (*batch.Manifold, error) {
		g, err := s.graph()
		if err != nil {
			return nil, err
		}
		return batch.NewManifold(x, g, kernel, weights)
	})
	s.pvm = after(s.narrowKernel, func(kernel *graph.Kernel) (*batch.PVM, error) { return batch.NewPVM(x, kernel, weights) })
	s.mixture = sync.OnceValue(func() *batch.Mixture { return batch.NewMixture(x, s.centers(0)) })
	s.eigenfunctions = sync.OnceValue(func() *batch.Eigenfunctions { return batch.NewEigenfunctions(x, opt.Eigenvectors, opt.Seed) })
	s.spectrum = after(s.graph, func(g *graph.Graph) (*batch.Spectrum, error) {
		count := min(max(100, 4*classes), 512)
		if opt.Regress && x.Rows <= 1200 {
			count = x.Rows
		}
		return batch.NewSpectrum(g, cmp.Or(opt.Eigenvectors, count))
	})
	return s, nil
}

// after returns a function that builds, once, from the result of first.
func after[A, B any](first func() (A, error), build func(A) (B, error)) func() (B, error) {
	return sync.OnceValues(func() (b B, err error) {
		a, err := first()
		if err != nil {
			return b, err
		}
		return build(a)
	})
}

// centers returns the anchors that the user gave, or else as many as the user asked for, or else usual.
func (s *stage) centers(usual int) vec.Matrix {
	if s.anchors.Rows > 0 {
		return s.anchors
	}
	return graph.Centers(s.x, cmp.Or(s.opt.Anchors, usual), s.opt.Seed)
}

func (s *stage) newKernel() (*graph.Kernel, error) {
	// Only a narrow kernel on the graph's own nodes can give crossing manifolds different values.
	if s.opt.Graph == "hellinger" && s.x.Cols <= 8 && s.opt.Anchors+s.anchors.Rows == 0 {
		if g, err := s.graph(); err == nil && len(g.Cover) >= 100 && len(g.Cover) <= maxCenters {
			return graph.NewKernel(vec.Select(s.x, g.Cover), cmp.Or(s.opt.Width, 0.6))
		}
	}
	return s.kernelOnCenters(0)
}

func (s *stage) narrowKernel() (*graph.Kernel, error) { return s.kernelOnCenters(graph.Narrow) }

func (s *stage) kernelOnCenters(usualWidth float32) (*graph.Kernel, error) {
	if max(s.opt.Anchors, s.anchors.Rows) > maxCenters {
		return nil, fmt.Errorf("a kernel takes at most %d centres; --method agr takes more", maxCenters)
	}
	return graph.NewKernel(s.centers(kernelCenters), cmp.Or(s.opt.Width, usualWidth))
}

func (s *stage) exemplars() []int {
	count := min(s.x.Rows, cmp.Or(s.opt.Anchors, min(max(s.x.Rows/4, 500), 8000)))
	return rand.New(rand.NewPCG(s.opt.Seed, 0)).Perm(s.x.Rows)[:count]
}

func (s *stage) graphOptions() graph.Options {
	return graph.Options{
		K: s.opt.Neighbors, Weights: s.opt.Weights, Seed: s.opt.Seed,
		Approximate: s.opt.Graph == "approximate" || s.opt.Graph != "knn" && s.x.Rows > exactRows,
	}
}

func (s *stage) newGraph() (*graph.Graph, error) {
	switch s.opt.Graph {
	case "epsilon":
		return graph.Epsilon(s.x, s.opt.Radius, s.graphOptions()), nil
	case "b-matching":
		return graph.BMatching(s.x, s.graphOptions()), nil
	case "anchor":
		return s.coder().Graph(s.x), nil
	case "hellinger":
		return graph.Hellinger(s.x, s.graphOptions()), nil
	case "nystrom":
		kernel, err := s.narrowKernel()
		if err != nil {
			return nil, err
		}
		features, err := kernel.Features(s.x)
		if err != nil {
			return nil, err
		}
		return graph.Nystrom(features), nil
	}
	return graph.KNN(s.x, s.graphOptions()), nil
}
