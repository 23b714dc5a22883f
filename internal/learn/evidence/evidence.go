// Package evidence holds the sources that an answer is pooled from.
//
// A [Source] gives each class a score from 0 to 1 at a point. Each has a file of its
// own here, and a line in package model's list. None knows of another, or of how
// much it counts: package pool weighs them by their record.
package evidence

import (
	"context"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// Source is one kind of evidence. Its zero value has learned nothing.
//
// The shares in its variants count only until a few dozen labels have been tried. Those
// of the graph and the network are the largest, since they alone do well on so few.
type Source interface {
	// Variants describes the ways in which it scores. Their number and names never change.
	Variants() []pool.Variant
	// Score sets a row for each point in each variant's matrix, which is zero and has
	// a column for every class; a matrix without rows is not wanted. A row depends on its own point alone. Score changes
	// nothing, so any number of goroutines may call it at once.
	Score(dst []vec.Matrix, p *Points)
	// Fit learns what it can from a lesson. The source decides whether enough has
	// changed to be worth the work.
	Fit(*Lesson)
	// Clone returns a copy that later changes to the source do not reach.
	Clone() Source
	// Code stores or restores it.
	Code(*codec.Coder, Shape)
}

// Memory is a source that a label bears on from the very next point.
type Memory interface {
	Source
	// Recall makes the given labels, oldest first, all that it holds. It follows each
	// Fit and each restoring, so the labels need not be stored twice.
	Recall(labels []*Label, shape Shape)
	// Take adds a label that has come since.
	Take(*Label)
}

// Quick is a source whose first variant needs nothing but a point's embedding.
type Quick interface {
	Source
	// Chances makes dst the chance of each class at some embedded points.
	Chances(dst *vec.Matrix, points vec.Matrix, scratch *vec.Matrix)
	// Classes returns the number of classes that it was taught; 0 while it is asleep.
	Classes() int
}

// Shape holds the sizes that a source's parts must have.
type Shape struct {
	Width   int        // of raw vectors
	Nodes   vec.Matrix // of the graph, in the embedded space
	Classes int        // as of the last fit
}

// Points is some points to be scored, a row each.
type Points struct {
	Raw      packed.Source
	Embedded vec.Matrix
	Links    []diffuse.Link
	Turns    []Turns

	// A source may use these as it likes.
	Scratch [3]vec.Matrix
}

// Turns says which labels a point's scores may rest on: those whose Turn is lower.
type Turns struct {
	Known int
	// Before is for the variants that follow the order of labels. It is lower than
	// Known for a point whose label came late: the labels just before that one say
	// nothing of how well a new point is answered.
	Before int
}

// Lesson is what there is to learn from at the end of a block, or in a job.
type Lesson struct {
	Shape
	Space *space.Space
	Graph Summary
	Index *knn.Index       // of the nodes
	Moves []summary.Change // of nodes, since the last lesson
	Far   float32          // the squared distance from every node that makes a point an outlier
	Usual float32          // that from a point to its nearest node

	Labels  []*Label // all that are live, oldest first
	Spread  []*Label // those of them that the graph has room for
	Changes int      // made to the labels, ever
	Removed bool     // a label has gone or changed its meaning since the last lesson
	Rebuilt bool     // a snapshot has just been adopted
	Mature  bool     // the stream is so long that most points teach the graph nothing
	Effort  Effort
	Tuning  Tuning
	Kernel  *ridge.Model // fitted by the tuning, if that is new
	Seed    uint64

	// Weight is the share of the answer that the source being fitted carries.
	Weight float32
	Sizes  Sizes // of the classes, among Labels

	Snapshot bool   // the model is a job's, and will hold no labels of its own
	Block    *Block // only under the gradient update
	Job      *Job   // only in a job
}

// MatureAt is the count of points from which most teach the graph nothing new.
const MatureAt = 1 << 16

// Summary is what the sources read of a summary graph.
type Summary interface {
	Edges() *diffuse.Edges
	Count(node int32) float32
}

// Effort says how current a fit must be.
type Effort int

// The efforts.
const (
	Step   Effort = iota // more points are coming, and later fits will build on this one
	Finish               // the stream is quiet, so there is time for every label
	Afresh               // labels or settings have changed so that earlier fits are no start
)

// Block is the points that the graph has just taken in.
type Block struct {
	Graph   *summary.Graph
	Points  vec.Matrix
	Fresh   int  // how many labels, at the end of Spread, are new
	Settle  bool // labels have changed, and no more points may come to spread them
	NoGraph bool // leave out the graph term
}

// Job is the unlabelled sample, and what a job has made of it.
type Job struct {
	Context context.Context // a source that it interrupts stays unfitted
	Raw     packed.Source
	Points  vec.Matrix // Raw, embedded
	Teacher vec.Matrix // logits for Points, by the held-out blend; empty where the labels suffice
	Spacing float32    // the usual squared distance from a point to its second node
	AGR     vec.Matrix // each class's share at each node; may be empty
}

// Tuning is what has been chosen from held-out labels.
type Tuning struct {
	Tau       float32 // of the diffusion
	Gamma     float32 // of the kernel; 0 until chosen
	Sharpness float32 // turns the kernel's scores into logits
	Prior     float32 // the factor on the log of each class's size, in those logits
	Noise     float32 // the share of labels that seem wrong
	Error     float32 // on held-out labels; 0 if there were too few
	// LabelsSuffice says that the data is a table, whose held-out labels did as well without the graph.
	LabelsSuffice bool
}

// Code stores or restores the numbers in t.
func (t *Tuning) Code(c *codec.Coder) {
	c.Float(&t.Tau, &t.Gamma, &t.Sharpness, &t.Prior, &t.Noise, &t.Error)
	c.Check(t.Tau > 0, "the smoothing is out of range")
}

// copyRows copies each row of src to the start of the same row of dst.
func copyRows(dst, src vec.Matrix) {
	if dst.Cols == src.Cols {
		copy(dst.Data, src.Data)
		return
	}
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// sharpen turns votes into chances by their squares: the leader of a vote is right more
// often than its share says. It sums in order, so that spare columns change nothing.
func sharpen(votes []float32) {
	var total float32
	for k, v := range votes {
		votes[k] = v * v
		total += votes[k]
	}
	if total > 0 {
		vec.Scale(votes, 1/max(total, 1e-30))
	}
}
