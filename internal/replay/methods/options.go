// Package methods runs the methods of package batch on users' files: it is the work behind replay's
// subcommands batch, compare and rerank. Its option types are also their flags.
package methods

import (
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/learn/space"
)

// Space says how rows become a graph. A zero means a value chosen from the data.
type Space struct {
	Metric    space.Metric  `group:"Graph" enum:"auto,raw,unit,root,scaled,weighted" default:"auto" help:"How rows are compared, as in the learner: ${enum}."`
	PCA       int           `group:"Graph" placeholder:"N" help:"Instead of a metric, use the rows as they are, on at most N principal components."`
	Graph     string        `group:"Graph" enum:"auto,knn,approximate,epsilon,b-matching,anchor,nystrom,hellinger" default:"auto" help:"The graph: ${enum}."`
	Weights   graph.Weights `group:"Graph" enum:"gaussian,binary,linear,lae" default:"gaussian" help:"Weights of the edges: ${enum}."`
	Neighbors int           `group:"Graph" placeholder:"K" help:"Neighbours of a point (10), or its anchors (3)."`
	Radius    float32       `group:"Graph" placeholder:"R" help:"Radius of the epsilon graph; in the file's units with --pca."`
	Anchors   int           `group:"Graph" placeholder:"M" help:"Number of anchors, kernel centres, exemplars or mixture components."`
	Width     float32       `group:"Graph" placeholder:"W" help:"Width of the kernel, in distances from a centre to its tenth nearest."`
	Seed      uint64        `default:"1" help:"Seed of every random choice."`
}

// Options are the settings of Run and Compare.
type Options struct {
	Regress bool `help:"Take the labels as numbers to predict (laprls, sparse-spectrum)."`
	Sample  int  `placeholder:"N" help:"Train on at most this many labelled rows, and as many unlabelled ones."`

	LabelCount int     `group:"Trials" xor:"draw" placeholder:"N" help:"Show only this many labels, and score the answers against the rest."`
	LabelRate  float64 `group:"Trials" xor:"draw" placeholder:"SHARE" help:"The same, as a share of the labels."`
	Splits     string  `group:"Trials" xor:"draw" placeholder:"FILE" help:"The same, from a table: each row is a trial, and lists the rows (from 0) whose labels it shows."`
	LabelNoise float64 `group:"Trials" placeholder:"SHARE" help:"Change this share of the shown labels to another class."`
	Trials     int     `group:"Trials" placeholder:"N" help:"Number of label draws."`

	Space      `embed:""`
	AnchorFile string `group:"Graph" placeholder:"FILE" help:"Take the anchors from this file instead of k-means."`

	Prior        string  `group:"Method" enum:"auto,equal" default:"auto" help:"Class sizes: estimated from the labels (auto), or equal."`
	Gamma        float32 `group:"Method" placeholder:"G" help:"Weight of the graph in agr (0.01), pvm (0.1), and laprls and lapsvm (1)."`
	Ambient      float32 `group:"Method" placeholder:"G" help:"Weight of the kernel norm in laprls, lapsvm and pvm (0.01)."`
	Mu           float32 `group:"Method" placeholder:"MU" help:"Weight of the labels in lgc, gtam and ldst (0.01)."`
	Swaps        int     `group:"Method" placeholder:"N" help:"Labels that ldst replaces; by default those that leave-one-out flags."`
	Eigenvectors int     `group:"Method" placeholder:"N" help:"Size of the basis in sparse-spectrum and eigenfunctions."`
}

// bound is a flag, its value and the most that it may be.
type bound struct {
	flag        string
	value, most float64
}

func checkBounds(bounds ...bound) error {
	for _, b := range bounds {
		if !(b.value >= 0 && b.value <= b.most) {
			return cli.Usagef("--%s must be between 0 and %.10g", b.flag, b.most)
		}
	}
	return nil
}

func (s Space) check() error {
	if s.PCA != 0 && s.Metric != space.Auto {
		return cli.Usagef("--pca takes the place of --metric; give one of them")
	}
	if s.Radius != 0 && s.Graph != "epsilon" {
		return cli.Usagef("--radius needs --graph epsilon")
	}
	return checkBounds(
		bound{"pca", float64(s.PCA), 1 << 16}, bound{"neighbors", float64(s.Neighbors), 200},
		bound{"radius", float64(s.Radius), 1e18}, bound{"anchors", float64(s.Anchors), 1 << 16},
		bound{"width", float64(s.Width), 1e3},
	)
}

func (o Options) check() error {
	if o.Regress && o.LabelNoise > 0 {
		return cli.Usagef("--label-noise changes classes, so it cannot go with --regress")
	}
	if err := o.Space.check(); err != nil {
		return err
	}
	return checkBounds(
		bound{"sample", float64(o.Sample), 1e8}, bound{"label-count", float64(o.LabelCount), 1e8},
		bound{"label-rate", o.LabelRate, 1}, bound{"label-noise", o.LabelNoise, 1}, bound{"trials", float64(o.Trials), 1000},
		bound{"gamma", float64(o.Gamma), 1e6}, bound{"ambient", float64(o.Ambient), 1e6}, bound{"mu", float64(o.Mu), 1e6},
		bound{"swaps", float64(o.Swaps), 1e8}, bound{"eigenvectors", float64(o.Eigenvectors), 2048},
	)
}

// Hides reports whether the options ask for some labels to be hidden and scored.
func (o Options) Hides() bool { return o.LabelCount > 0 || o.LabelRate > 0 || o.Splits != "" }
