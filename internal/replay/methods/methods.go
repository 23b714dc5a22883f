package methods

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/math/vec"
)

// method is an entry of --method.
type method struct {
	name      string
	graph     string // the only --graph that it takes, "any", or "" if it takes none
	regresses bool
	corrects  bool // its answer for a labelled row can differ from the label
	slow      bool // it solves many times for each class, so it takes only slowScores
	fit       func(*stage, *draw) (fitted, error)
}

// fitted is a trained method.
type fitted struct {
	nodes vec.Matrix // a transductive method's scores for the sample
	model batch.Model
}

var all = []method{
	{name: "nearest", fit: func(s *stage, d *draw) (fitted, error) { return inductive(batch.Nearest(s.x, d.labels)) }},
	{name: "wick", corrects: true},
	{name: "agr", graph: "anchor", fit: func(s *stage, d *draw) (fitted, error) {
		g, err := s.graph()
		if err != nil {
			return fitted{}, err
		}
		scores, err := batch.AGR(g, d.labels, batch.AGROptions{Gamma: s.opt.Gamma})
		if err != nil {
			return fitted{}, err
		}
		return fitted{g.Z.Apply(scores), batch.OnAnchors(s.coder(), scores)}, nil
	}},
	{name: "gtam", graph: "any", slow: true, fit: onGraph(func(g *graph.Graph, labels batch.Labels, opt Options) (vec.Matrix, error) {
		return batch.GTAM(g, labels, batch.GTAMOptions{Mu: opt.Mu})
	})},
	{name: "ldst", graph: "any", slow: true, corrects: true, fit: onGraph(func(g *graph.Graph, labels batch.Labels, opt Options) (vec.Matrix, error) {
		return batch.LDST(g, labels, batch.GTAMOptions{Mu: opt.Mu, Swaps: opt.Swaps})
	})},
	{name: "gfhf", graph: "any", fit: onGraph(func(g *graph.Graph, labels batch.Labels, _ Options) (vec.Matrix, error) {
		return batch.GFHF(g, labels)
	})},
	{name: "lgc", graph: "any", fit: onGraph(func(g *graph.Graph, labels batch.Labels, opt Options) (vec.Matrix, error) {
		return batch.LGC(g, labels, opt.Mu)
	})},
	{name: "poisson", graph: "any", fit: onGraph(func(g *graph.Graph, labels batch.Labels, _ Options) (vec.Matrix, error) {
		return batch.Poisson(g, labels)
	})},
	{name: "laprls", graph: "any", regresses: true, fit: func(s *stage, d *draw) (fitted, error) {
		return s.onManifold(d, (*batch.Manifold).LapRLS)
	}},
	{name: "lapsvm", graph: "any", slow: true, fit: func(s *stage, d *draw) (fitted, error) {
		return s.onManifold(d, (*batch.Manifold).LapSVM)
	}},
	{name: "induction", fit: func(s *stage, d *draw) (fitted, error) {
		opt := s.graphOptions()
		opt.Approximate = len(d.rows) > exactRows
		return inductive(batch.Induction(s.x, s.exemplars(), d.labels, opt))
	}},
	{name: "harmonic-mixtures", graph: "any", fit: func(s *stage, d *draw) (fitted, error) {
		g, err := s.graph()
		if err != nil {
			return fitted{}, err
		}
		return inductive(batch.HarmonicMixtures(s.x, g, s.mixture(), d.labels))
	}},
	{name: "pvm", graph: "nystrom", fit: func(s *stage, d *draw) (fitted, error) {
		pvm, err := s.pvm()
		if err != nil {
			return fitted{}, err
		}
		return inductive(pvm.Fit(d.labels))
	}},
	{name: "eigenfunctions", fit: func(s *stage, d *draw) (fitted, error) { return inductive(s.eigenfunctions().Fit(d.labels)) }},
	{name: "sparse-spectrum", graph: "any", slow: true, regresses: true, fit: func(s *stage, d *draw) (fitted, error) {
		spectrum, err := s.spectrum()
		if err != nil {
			return fitted{}, err
		}
		if s.opt.Regress {
			return s.transductive(spectrum.Regress(d.targets))
		}
		return s.transductive(spectrum.Classify(d.labels))
	}},
}

// Names lists the methods, with commas between.
func Names() string {
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = m.name
	}
	return strings.Join(names, ", ")
}

func find(name string) (method, error) {
	i := slices.IndexFunc(all, func(m method) bool { return m.name == name })
	if i < 0 {
		return method{}, cli.Usagef("there is no method %q; choose from %s", name, Names())
	}
	return all[i], nil
}

// accepts returns why the method cannot run with the options, if it cannot.
func (m method) accepts(opt Options) error {
	switch {
	case opt.Regress && !m.regresses:
		return cli.Usagef("%s only classifies; laprls and sparse-spectrum take --regress", m.name)
	case opt.Graph == "auto", m.graph == "any", m.graph == opt.Graph:
		return nil
	case m.graph == "":
		return cli.Usagef("%s takes no --graph", m.name)
	}
	return cli.Usagef("%s works only with --graph %s", m.name, m.graph)
}

// The most sampled rows × classes. A matrix of scores has that size, up to 1 GiB, and a slow method takes a minute or two.
const maxScores, slowScores = 1 << 28, 1 << 24

// holds returns why the method cannot take so many rows and classes, if it cannot.
func (m method) holds(rows, classes int) error {
	switch {
	case rows*classes > maxScores:
		return fmt.Errorf("%d classes are too many for %d rows: lower --sample, or use --regress if the labels are quantities", classes, rows)
	case m.slow && rows*classes > slowScores:
		return fmt.Errorf("%d classes by %d rows would take too long: use gfhf or wick, or --sample %d", classes, rows, slowScores/classes/3)
	}
	return nil
}

func inductive(model batch.Model, err error) (fitted, error) { return fitted{model: model}, err }

// transductive gives each new point the weighted mean score of its nearest sampled rows.
func (s *stage) transductive(nodes vec.Matrix, err error) (fitted, error) {
	return fitted{nodes, func(x vec.Matrix) vec.Matrix { return batch.OnAnchors(s.search(), nodes)(x) }}, err
}

func onGraph(run func(*graph.Graph, batch.Labels, Options) (vec.Matrix, error)) func(*stage, *draw) (fitted, error) {
	return func(s *stage, d *draw) (fitted, error) {
		g, err := s.graph()
		if err != nil {
			return fitted{}, err
		}
		return s.transductive(run(g, d.labels, s.opt))
	}
}

func (s *stage) onManifold(d *draw, classify func(*batch.Manifold, batch.Labels) (batch.Model, error)) (fitted, error) {
	m, err := s.manifold()
	switch {
	case err != nil:
		return fitted{}, err
	case s.opt.Regress:
		return inductive(m.Regress(d.targets))
	}
	return inductive(classify(m, d.labels))
}
