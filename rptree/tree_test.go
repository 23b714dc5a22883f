package rptree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
)

func feed(t *Tree, points Matrix, limit int) {
	for i := range points.Rows {
		if t.Insert(points.Row(i)); i%32 == 31 {
			t.Grow(limit, 2)
			t.Decay(0.99)
		}
	}
}

func distortion(t *Tree, points Matrix) (mean float32) {
	near := make([]knn.Neighbor, points.Rows)
	knn.New(t.Means()).Nearest(near, points, 1)
	for _, n := range near {
		mean += n.Dist / float32(points.Rows)
	}
	return mean
}

func TestLeavesFindTheClusters(t *testing.T) {
	points := synth.Blobs(6000, synth.Centers(8, 20, 1), 0.1, 1).X
	tree := New(20, 1)
	feed(tree, points, 24)
	// A point lies 20 * 0.1² from its own centre, and about 40 from the others.
	if d := distortion(tree, points); tree.Len() != 24 || d > 0.25 {
		t.Errorf("%d leaves leave a squared error of %.2f", tree.Len(), d)
	}
}

func TestAFullTreeFollowsTheStream(t *testing.T) {
	tree := New(2, 1)
	feed(tree, synth.Moons(4000, 0.05, 1).X, 32)
	moved := synth.Moons(20000, 0.05, 2).X
	for i := range moved.Rows {
		moved.Row(i)[0] += 10
	}
	feed(tree, moved, 32)
	fresh := New(2, 1)
	feed(fresh, moved, 32)
	if got, want := distortion(tree, moved), distortion(fresh, moved); tree.Len() != 32 || got > 2*want {
		t.Errorf("%d leaves leave a squared error of %.4f; a new tree leaves %.4f", tree.Len(), got, want)
	}
}

func TestNearestAgainstBruteForce(t *testing.T) {
	points := synth.Blobs(8000, synth.Centers(5, 6, 1), 0.5, 1).X
	grown := New(6, 1)
	feed(grown, points, 400)
	built := Build(grown.Means(), make([]float32, 400), make([]float32, 400), 1)
	exact := make([]knn.Neighbor, 1000)
	knn.New(grown.Means()).Nearest(exact, points.Slice(0, 1000), 1)
	for name, tree := range map[string]*Tree{"grown": grown, "built": built} {
		for visits, least := range map[int]int{32: 930, 400: 1000} {
			found := 0
			for i, want := range exact {
				if tree.Nearest(points.Row(i), visits) == want.Index {
					found++
				}
			}
			if found < least {
				t.Errorf("in the %s tree, %d visits find %d nearest leaves of 1000", name, visits, found)
			}
		}
	}
}

func TestAnyHistoryLeavesASoundTreeThatRestores(t *testing.T) {
	for seed := range uint64(20) {
		random, limit := rand.New(rand.NewPCG(seed, 0)), 2+int(seed)
		tree, twin := New(3, seed), New(3, seed)
		for step := range 600 {
			x := []float32{float32(random.IntN(5)), random.Float32() * float32(step), 1}
			kind := random.IntN(10)
			for _, each := range []*Tree{tree, twin} {
				switch kind {
				case 0:
					each.Sprout(x, limit)
				case 1:
					each.Grow(limit, 3)
				default:
					each.Insert(x)
				}
			}
			if !tree.sound() || tree.Len() > limit || !vec.Finite(tree.Means().Data) {
				t.Fatalf("seed %d: unsound after step %d", seed, step)
			}
			if step%50 == 0 {
				state, _ := twin.MarshalBinary()
				if err := twin.UnmarshalBinary(state); err != nil {
					t.Fatal(err)
				}
			}
		}
		want, _ := tree.MarshalBinary()
		if got, _ := twin.MarshalBinary(); !bytes.Equal(got, want) {
			t.Errorf("seed %d: the restored tree went another way", seed)
		}
	}
}

func ExampleTree() {
	tree := New(1, 1)
	for i := range 1000 {
		tree.Insert([]float32{float32(i % 2 * 10)})
		tree.Grow(4, 1)
	}
	for _, x := range []float32{1, 8} {
		leaf := tree.Nearest([]float32{x}, 4)
		fmt.Printf("%v is nearest to the leaf at %.0f\n", x, max(0, tree.Means().Row(int(leaf))[0]))
	}
	// Output:
	// 1 is nearest to the leaf at 0
	// 8 is nearest to the leaf at 10
}
