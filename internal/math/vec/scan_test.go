package vec

import (
	"slices"
	"testing"
)

// The exact distances that a search ends with would hide many faults of its kernels.
func TestScanKernelsMatchTheirTwins(t *testing.T) {
	for _, cols := range []int{9, 16, 21, 48, 70} {
		rows, queries, center := normal(seeded(cols), 600, cols), normal(seeded(1), 5, cols), make([]float32, cols)
		for j := range cols { // the largest codes
			rows.Row(7)[j], queries.Row(0)[j], queries.Row(4)[j] = 99, 99, -99
		}
		for k, run := range map[int]int{1: MaxRun, 4: 2 * MinRun, 12: MinRun} {
			var want []int32
			eachLevel(func() {
				var codes Tiles[int32]
				var floats Tiles[float32]
				codes.Reset(rows.Rows, (cols+3)/4)
				floats.Reset(rows.Rows, cols)
				words := make([]int32, queries.Rows*CodeRoom(cols))
				for i := range rows.Rows {
					codes.Set(i, words, EncodeRow(words, rows.Row(i), center, 20, MaxCode))
					floats.Set(i, rows.Row(i), 0)
				}
				got := slices.Concat(codes.data, codes.Tags)
				for q := range queries.Rows {
					got = append(got, EncodeQuery(words[q*codes.Words:], queries.Row(q), center, 20, MaxCode))
				}
				cells := roundUp(rows.Rows, run*lanes) / run
				keys, found := make([]int32, queries.Rows*2*cells+lanes), make([]int32, 2*cells)
				record := func() {
					bound := LaneBound(keys[:cells], k)
					got = slices.Concat(got, keys, []int32{bound}, found[:Collect(found, keys[:2*cells], bound)])
				}
				ScanCodes(keys, cells, run, words[:queries.Rows*codes.Words], &codes)
				record()
				ScanFloats(keys, cells, run, queries.Data, &floats)
				record()
				ScanPicked(keys, []int32{5, 0, 37, 2}, words[:codes.Words], &codes)
				if record(); active == plain {
					want = got
				} else if !slices.Equal(got, want) {
					t.Errorf("%d wide, k = %d: level %d differs", cols, k, active)
				}
			})
		}
	}
}
