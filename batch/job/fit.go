package job

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// Fit runs the job on vectors that are already at hand. An empty label means
// that its vector has none. The vectors must be finite and of one width.
func Fit(ctx context.Context, xs []summary.Vector, labels []string, seed uint64) (*summary.Snapshot, error) {
	if len(xs) != len(labels) {
		return nil, fmt.Errorf("%d vectors have %d labels", len(xs), len(labels))
	}
	if len(xs) == 0 || xs[0].Len() == 0 {
		return nil, ErrTooFew
	}
	s := &summary.Sample{
		Origin: summary.Origin{Points: len(xs)}, Width: xs[0].Len(), Metric: space.Auto, MaxNodes: 16384, Seed: seed,
		Classes: slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(labels))), func(class string) bool { return class == "" }),
	}
	// The job takes parts of the sample to stand for the whole, and files are often sorted.
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(xs)) {
		x := xs[i]
		if x.Len() != s.Width || !vec.Finite(x.Floats) {
			return nil, fmt.Errorf("vector %d is not %d finite values", i, s.Width)
		}
		row := x.Bytes
		if row == nil {
			row = packed.New(x)
		}
		s.Rows = append(s.Rows, row)
		if class, ok := slices.BinarySearch(s.Classes, labels[i]); ok {
			s.Labels = append(s.Labels, summary.SampleLabel{Serial: len(s.Labels), Class: int32(class), Row: row, Weight: 1})
		}
	}
	s.Changes = len(s.Labels)
	return Run(ctx, s)
}
