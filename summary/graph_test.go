package summary_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/summary"
)

func absorb(g *summary.Graph, points summary.Matrix, labelled func(row int) bool) {
	for from := 0; from < points.Rows; from += 8 {
		b := summary.Block{Points: points.Slice(from, min(from+8, points.Rows))}
		if g.Nodes().Rows > 0 {
			b.Links = g.Locate(b.Points)
		}
		for i := range b.Points.Rows {
			b.Labelled = append(b.Labelled, labelled(from+i))
		}
		g.Absorb(b)
	}
}

func never(int) bool { return false }

func TestEdgesAreSymmetricAndStayWithinClusters(t *testing.T) {
	points := synth.Blobs(5000, [][]float32{{-10, 0, 0}, {10, 0, 0}}, 1, 1).X
	for name, g := range map[string]*summary.Graph{"tree": summary.NewTree(3, 100, 1), "buffer": summary.NewBuffer(3, 100)} {
		absorb(g, points, func(row int) bool { return row%50 == 0 })
		var within, across float32
		for node := range int32(g.Nodes().Rows) {
			near, weights := g.Edges().Of(node)
			for k, other := range near {
				back, backWeights := g.Edges().Of(other)
				if at := slices.Index(back, node); at < 0 || backWeights[at] != weights[k] {
					t.Fatalf("%s: the edge from %d to %d has no twin", name, node, other)
				}
				if g.Nodes().Row(int(node))[0]*g.Nodes().Row(int(other))[0] > 0 {
					within += weights[k]
				} else {
					across += weights[k]
				}
			}
		}
		if g.Nodes().Rows != 100 || !(across < 1e-4*within) {
			t.Errorf("%s: %d nodes, with edges of %g within clusters and %g across", name, g.Nodes().Rows, within, across)
		}
	}
}

func TestTheBufferKeepsLabelledPointsLongerButNotOnlyThem(t *testing.T) {
	points := summary.Matrix{Rows: 2000, Cols: 1}
	for i := range points.Rows {
		points.Data = append(points.Data, float32(i))
	}
	for every, want := range map[int][2]int{200: {10, 10}, 2: {16, 18}} {
		g := summary.NewBuffer(1, 64)
		absorb(g, points, func(row int) bool { return row%every == 0 })
		kept := 0
		for _, x := range g.Nodes().Data {
			if int(x)%every == 0 {
				kept++
			}
		}
		if kept < want[0] || kept > want[1] || !slices.Contains(g.Nodes().Data, 1999) {
			t.Errorf("with one label in %d, %d of 64 nodes are labelled", every, kept)
		}
	}
}

func ExampleGraph() {
	g := summary.NewTree(2, 50, 1)
	absorb(g, synth.Moons(10000, 0.05, 1).X, never)
	link := g.Locate(summary.Matrix{Rows: 2, Cols: 2, Data: []float32{0, 1, 40, 40}})
	fmt.Println(g.Nodes().Rows, "nodes")
	fmt.Println("far from the data:", link[0].Dist > g.Far(), link[1].Dist > g.Far())
	// Output:
	// 50 nodes
	// far from the data: false true
}
