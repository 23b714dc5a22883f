package rptree_test

import (
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/rptree"
)

func TestForestRecall(t *testing.T) {
	const k = 10
	x := synth.Blobs(4500, synth.Centers(20, 16, 1), 0.5, 1).X
	rows, queries := x.Slice(0, 4000), x.Slice(4000, 4500)
	want, got := make([]knn.Neighbor, 500*k), make([]knn.Neighbor, 500*k)
	knn.New(rows).Nearest(want, queries, k)
	for leafSize, least := range map[int]float64{128: 0.85, 4000: 1} {
		rptree.NewForest(rows, rptree.ForestOptions{LeafSize: leafSize}).Nearest(got, queries, k)
		found := 0
		for i, n := range want {
			if slices.Contains(got[i/k*k:][:k], n) {
				found++
			}
		}
		if recall := float64(found) / float64(len(want)); recall < least {
			t.Errorf("leaves of %d: recall %.3f, want %.2f", leafSize, recall, least)
		}
	}
}

func TestForestOfIdenticalOrFewRows(t *testing.T) {
	for _, rows := range []int{0, 2, 500} {
		got := make([]knn.Neighbor, 3)
		rptree.NewForest(vec.NewMatrix(rows, 2), rptree.ForestOptions{LeafSize: 8}).Nearest(got, vec.NewMatrix(1, 2), 3)
		for i, n := range got {
			if (n.Index >= 0) != (i < rows) || n.Index >= 0 && slices.Index(got, n) != i {
				t.Errorf("%d rows: %v", rows, got)
			}
		}
	}
}
