package evidence

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/forest"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Forest is extremely randomised trees on the labels' raw vectors. Each new label goes
// into its leaves at once. Its aged variant weighs each label by a power of its age.
type Forest struct {
	trees *forest.Forest
	first int // the turn of the oldest label that they were grown on
	refits

	held
	placedIn *forest.Forest // the trees that the lists below are for
	newest   []int32        // by node: 1 + the place of the last label in that leaf
	previous []int32        // by label and tree: the same for the one before
	x        []float32      // scratch
}

const (
	// treeWork bounds the labels that trees are grown on, times the square root of their width.
	treeWork = 1 << 15
)

const (
	forestTrees     = 64
	idleTrees       = 16 // enough to show when the forest deserves more
	leafVoters      = 8  // the newest of a leaf's labels, which bounds the cost of a vote
	forestShare     = 2
	forestAgedShare = 0.25
)

// forestAgeing is steep, as the variant without ageing covers what changes slowly.
var forestAgeing = ageing(-2.25)

// TreeLabels returns the newest labels, as many as trees are grown on.
func TreeLabels(labels []*Label, width int) []*Label {
	return Newest(labels, treeLabels(width))
}

func treeLabels(width int) int { return int(treeWork / num.Sqrt(float32(width))) }

// Grow returns trees grown on those of the labels that are not in grave doubt, and the
// importance of each feature.
func Grow(labels []*Label, s Shape, trees int, seed uint64) (*forest.Forest, []float32) {
	p := forest.Problem{X: Vectors(labels, s.Width).Matrix(), Class: Classes(labels), Classes: s.Classes}
	for _, l := range labels {
		p.Use = append(p.Use, l.Mass() > useMass)
	}
	return forest.Grow(p, trees, seed)
}

// useMass is the mass below which a label is left out: trees fit every label that they see.
const useMass = 0.2

// Variants is part of [Source].
func (f *Forest) Variants() []pool.Variant {
	asleep := f.trees == nil
	return []pool.Variant{
		{Name: "forest", Share: forestShare, Asleep: asleep},
		{Name: "forest, aged", Share: forestAgedShare, Ordered: true, Asleep: asleep},
	}
}

// Score is part of [Source].
func (f *Forest) Score(dst []vec.Matrix, p *Points) {
	raw, trees := &p.Scratch[0], f.trees.Len()
	p.Raw.Load(raw, 0, p.Raw.Len)
	leaves := make([]int32, trees)
	for i, turns := range p.Turns {
		if len(f.turns) == 0 { // a snapshot has no labels, but the leaves know their classes
			if dst[0].Rows > 0 {
				f.trees.Vote(dst[0].Row(i), raw.Row(i))
				sharpen(dst[0].Row(i))
			}
			continue
		}
		f.trees.Leaves(leaves, raw.Row(i))
		if dst[0].Rows > 0 {
			f.vote(dst[0].Row(i), leaves, int32(f.before(turns.Known)), nil)
		}
		if dst[1].Rows > 0 {
			f.vote(dst[1].Row(i), leaves, int32(f.before(turns.Before)), forestAgeing)
		}
	}
}

// vote sets dst from the newest of the first count labels in each leaf, weighed by
// their trust or, if there are factors, by their age.
func (f *Forest) vote(dst []float32, leaves []int32, count int32, factors []float32) {
	var classes [leafVoters]int32
	var votes [leafVoters]float32
	for tree, leaf := range leaves {
		voters := 0
		for k := f.newest[leaf] - 1; k >= 0 && voters < leafVoters; k = f.previous[int(k)*len(leaves)+tree] - 1 {
			if k >= count {
				continue
			}
			vote := f.trust[k]
			if factors != nil {
				vote = factors[max(0, oldest-count+k)]
			}
			classes[voters], votes[voters] = f.classes[k], vote
			voters++
		}
		scale := 1 / float32(max(voters, 1))
		for k, class := range classes[:voters] {
			dst[class] += scale * votes[k]
		}
	}
	sharpen(dst)
}

// Fit is part of [Source].
func (f *Forest) Fit(l *Lesson) {
	labels := Newest(l.Labels, afford(l, treeLabels(l.Width)))
	switch {
	case len(labels) < leastToFit || l.Classes > ManyClasses && l.Space.Metric.Angular():
		*f = Forest{}
	case f.due(l, len(labels)):
		trees := forestTrees
		if l.Weight == 0 && 2*len(labels) < len(l.Labels) { // it is only tried, but that on many labels
			trees = idleTrees
		}
		f.trees, _ = Grow(labels, l.Shape, trees, l.Seed)
		f.first = labels[0].Turn
	}
}

// Use makes the given trees the forest's own.
func (f *Forest) Use(trees *forest.Forest) { *f = Forest{trees: trees} }

// Recall is part of [Memory].
func (f *Forest) Recall(labels []*Label, s Shape) {
	if f.trees == nil {
		return
	}
	from, _ := slices.BinarySearchFunc(labels, f.first, func(l *Label, turn int) int { return l.Turn - turn })
	labels, f.x = labels[from:], num.Resized(f.x, s.Width)
	// Finding the leaves is the dear part, and holds for as long as no label goes.
	if f.placedIn == f.trees && slices.EqualFunc(labels, f.turns, func(l *Label, turn int) bool { return l.Turn == turn }) {
		f.reset(labels)
		return
	}
	f.reset(nil)
	f.placedIn, f.newest, f.previous = f.trees, make([]int32, f.trees.Nodes()), f.previous[:0]
	for _, l := range labels {
		f.Take(l)
	}
}

// Take is part of [Memory].
func (f *Forest) Take(l *Label) {
	if f.trees == nil {
		return
	}
	f.add(l)
	l.Unpack(f.x)
	from := len(f.previous)
	f.previous = append(f.previous, make([]int32, f.trees.Len())...)
	links := f.previous[from:]
	f.trees.Leaves(links, f.x)
	for tree, leaf := range links {
		links[tree], f.newest[leaf] = f.newest[leaf], int32(len(f.turns))
	}
}

// Clone is part of [Source].
func (f *Forest) Clone() Source {
	c := *f
	c.held, c.newest, c.previous, c.x = f.clone(), slices.Clone(f.newest), slices.Clone(f.previous), slices.Clone(f.x)
	return &c
}

// Code is part of [Source].
func (f *Forest) Code(c *codec.Coder, s Shape) {
	c.Count(&f.first)
	f.code(c)
	f.codeTrees(c, s)
}

func (f *Forest) codeTrees(c *codec.Coder, s Shape) {
	codec.Optional(c, &f.trees, func(trees *forest.Forest, c *codec.Coder) { trees.Code(c, s.Width, s.Classes) })
}
