package knn

import (
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// probeBatch is the number of queries that go through each step of a probe together,
// so that the processor can overlap the steps' long chains of dependent instructions.
const probeBatch = 8

// probing is the state of one query in a probe.
type probing struct {
	keys, picks []int32
	limit       int32
	candidates  []uint64
}

// probe looks for each query's neighbours in the tiles whose centres are nearest to it.
// It appends to pending the queries that lie too far out for the centres to guide
// them, or whose neighbours the grid is too coarse to tell apart.
func (s *search) probe(dst []Neighbor, queries vec.Matrix, shares []int32, pending []int) []int {
	p, g, k := &s.ix.partition, &s.ix.grid, len(dst)/queries.Rows
	words := p.tiles.Words
	for first := 0; first < queries.Rows; first += probeBatch {
		batch := s.probes[:min(probeBatch, queries.Rows-first)]
		for i := range batch {
			b := &batch[i]
			b.keys = num.Resized(b.keys, len(p.centers.Tags))
			vec.ScanPicked(b.keys, p.every, s.codes[(first+i)*words:][:words], &p.centers)
		}
		for i := range batch {
			batch[i].limit = vec.LaneBound(batch[i].keys, p.rank)
		}
		for i := range batch {
			b := &batch[i]
			b.picks = num.Resized(b.picks, len(b.keys)+vec.MinRun)
			b.picks = b.picks[:vec.Collect(b.picks, b.keys, b.limit)]
		}
		for i := range batch {
			b := &batch[i]
			n := len(b.picks)
			*(*[vec.MinRun]int32)(b.picks[n : n+vec.MinRun]) = [vec.MinRun]int32{}
			b.keys = num.Resized(b.keys, (n+vec.MinRun)*lanes)
			vec.ScanPicked(b.keys, b.picks[:roundUp(n, vec.MinRun)], s.codes[(first+i)*words:][:words], &p.tiles)
			b.keys = b.keys[:n*lanes]
		}
		for i := range batch {
			batch[i].limit = vec.LaneBound(batch[i].keys, s.k)
		}
		for i := range batch {
			b := &batch[i]
			s.places, b.candidates = num.Resized(s.places, len(b.keys)), b.candidates[:0]
			for _, at := range s.places[:vec.Collect(s.places, b.keys, b.limit)] {
				b.candidates = append(b.candidates, p.order[uint(b.picks[uint(at)/lanes])*lanes+uint(at)%lanes])
			}
		}
		for i := range batch {
			vec.Measure(batch[i].candidates, queries.Row(first+i), s.ix.rows)
		}
		for i := range batch {
			const finest, slack = 20 * 20, 1.1 // squared steps; what rounding may add to a distance
			q, found := first+i, s.best(batch[i].candidates)
			last := distanceOf(found[s.k-1]) * g.scale * g.scale
			if distanceOf(found[0]) <= s.ix.PruneWithin && last >= finest && last <= slack*float32(batch[i].limit>>vec.TagBits+shares[q]) {
				report(dst[q*k:(q+1)*k], found)
			} else {
				pending = append(pending, q)
			}
		}
	}
	return pending
}
