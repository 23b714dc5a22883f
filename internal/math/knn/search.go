package knn

import (
	"math"
	"slices"
	"sync"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// searchBatch is the number of queries that share a pass over the rows.
const searchBatch = 64

// search is the state of one call of Nearest.
type search struct {
	ix    *Index
	k     int // neighbours to find: no more than the rows
	run   int // tiles in a run, and so rows in a cell
	cells int

	keys       []int32    // 2*cells for each query of a batch
	codes      []int32    // of the batch's queries
	unanswered vec.Matrix // the batch's queries that need a scan of floats
	hits       []int32    // the cells that may hold one query's neighbours
	spare      []int32    // for collect, when only its count is wanted
	candidates []uint64   // distance bits above a row number

	probes [probeBatch]probing
	places []int32 // of a probe's candidates among its keys
}

var searchPool = sync.Pool{New: func() any { return new(search) }}

func (s *search) start(ix *Index, k int) {
	rows := ix.rows.Rows
	s.ix, s.k = ix, min(k, rows)
	// Two neighbours in one cell mean measuring all of it, so cells should far
	// outnumber neighbours. Short runs also keep calls on wide rows short.
	s.run = vec.MaxRun
	for s.run > vec.MinRun && (s.run*s.k*lanes > rows || s.run*ix.rows.Cols > vec.PieceLen) {
		s.run /= 2
	}
	s.cells = roundUp(rows, s.run*lanes) / s.run
	s.hits, s.spare = num.Resized(s.hits, s.cells), num.Resized(s.spare, 2*s.cells)
}

// answer finds the neighbours of a batch of queries. Each way to search is slower
// and surer than the one before, and takes the queries that it leaves.
func (s *search) answer(dst []Neighbor, queries vec.Matrix) {
	ix, k := s.ix, len(dst)/queries.Rows
	words := (queries.Cols + 3) / 4
	var shares [searchBatch]int32
	if ix.coded {
		s.codes = num.Resized(s.codes, queries.Rows*words+lanes)
		for q := range queries.Rows {
			shares[q] = ix.grid.encodeQuery(s.codes[q*words:], queries.Row(q))
		}
	}
	pending := make([]int, 0, searchBatch)
	if ix.prunes(s.k) {
		pending = s.probe(dst, queries, shares[:], pending)
		for i, q := range pending {
			copy(s.codes[i*words:][:words], s.codes[q*words:])
		}
	} else {
		for q := range queries.Rows {
			pending = append(pending, q)
		}
	}

	s.keys = num.Resized(s.keys, len(pending)*2*s.cells)
	if ix.coded && len(pending) > 0 {
		vec.ScanCodes(s.keys, s.cells, s.run, s.codes[:len(pending)*words], ix.codeTiles())
		scanned := pending
		pending = pending[:0]
		for i, q := range scanned {
			if s.settle(s.keysOf(i), queries.Row(q), shares[q]) {
				report(dst[q*k:(q+1)*k], s.candidates[:s.k])
			} else {
				pending = append(pending, q)
			}
		}
	}
	if len(pending) == 0 {
		return
	}

	s.unanswered.Resize(0, queries.Cols)
	for _, q := range pending {
		s.unanswered.Append(queries.Row(q))
	}
	vec.ScanFloats(s.keys, s.cells, s.run, s.unanswered.Data, ix.floatTiles())
	for i, q := range pending {
		keys := s.keysOf(i)
		s.gather(keys, s.shortlist(keys, func(kth int32) int32 { return kth }))
		s.rank(queries.Row(q))
		report(dst[q*k:(q+1)*k], s.candidates[:s.k])
	}
}

func (s *search) keysOf(q int) []int32 { return s.keys[2*q*s.cells:][:2*s.cells] }

// settle ranks the rows that a scan of codes leaves in doubt. It gives up if a scan
// of floats would be quicker. share is the query's part of every squared distance.
func (s *search) settle(keys []int32, query []float32, share int32) bool {
	g := &s.ix.grid
	limitFor := func(steps float64) int32 {
		if reach := g.reach(steps); reach < vec.NoKey>>vec.TagBits/2 {
			return (int32(reach)-share)<<vec.TagBits | vec.TagMask
		}
		return vec.NoKey
	}
	// Guess the kth distance from its key, and try again if it proves longer.
	const allowance = 0.4
	limit := s.shortlist(keys, func(kth int32) int32 {
		return limitFor(math.Sqrt(float64(kth>>vec.TagBits+share)) + allowance)
	})
	for s.affordable(keys, limit) {
		s.gather(keys, limit)
		s.rank(query)
		kth := distanceOf(s.candidates[s.k-1])
		needed := limitFor(float64(math.Sqrt(float64(kth)) * float64(g.scale)))
		if needed <= limit {
			return true
		}
		limit = needed
		s.findHits(keys, limit)
	}
	return false
}

// shortlist finds the cells with a key up to widen(kth), and returns that limit.
// kth is a key that at least k rows, and seldom many more, do not exceed.
func (s *search) shortlist(keys []int32, widen func(kth int32) int32) int32 {
	// The lanes' smallest keys give a good bound, unless the neighbours share few lanes.
	kth := vec.LaneBound(keys[:s.cells], min(s.k, lanes))
	if s.k <= lanes {
		limit := widen(kth)
		if s.findHits(keys, limit); len(s.hits) <= 2*s.k+lanes || s.k == 1 {
			return limit
		}
	}
	limit := widen(s.bisect(keys, kth))
	s.findHits(keys, limit)
	return limit
}

// bisect searches, from a guess, for a key that k keys or a few more do not exceed.
func (s *search) bisect(keys []int32, guess int32) int32 {
	least := int64(vec.LaneBound(keys[:s.cells], 1))
	low, high, probe := least, int64(vec.NoKey), int64(guess)
	for low < high {
		switch n := vec.Collect(s.spare, keys, int32(probe)); {
		case n < s.k:
			low = probe + 1
		case n <= s.k+s.k/4+2:
			return int32(probe)
		default:
			high = probe
		}
		if probe = (low + high) >> 1; high == vec.NoKey {
			probe = min(probe, low+(low-least)/2)
		}
	}
	return int32(high)
}

func (s *search) findHits(keys []int32, limit int32) {
	s.hits = s.hits[:vec.Collect(s.hits[:s.cells], keys[:s.cells], limit)]
}

// affordable reports whether measuring the hits costs less than a scan of floats.
func (s *search) affordable(keys []int32, limit int32) bool {
	budget := s.ix.rows.Rows/8 + 4*s.k + 2*s.run
	return len(s.hits)*s.run <= budget || len(s.hits)+vec.Collect(s.spare, keys[s.cells:], limit)*(s.run-1) <= budget
}

// gather makes candidates of all rows in the hits whose keys may be up to limit.
func (s *search) gather(keys []int32, limit int32) {
	first, second := keys[:s.cells], keys[s.cells:]
	found := s.candidates[:0]
	for _, hit := range s.hits {
		cell := uint(hit)
		lane, tile := int(cell%lanes), int(cell/lanes)*s.run
		if second[cell] > limit {
			tile = tile&^vec.TagMask | int(first[cell]&vec.TagMask)
			found = append(found, uint64(tile*lanes+lane))
			continue
		}
		// The scan kept only two keys, and the cell may hide more.
		for row := tile*lanes + lane; row < min((tile+s.run)*lanes, s.ix.rows.Rows); row += lanes {
			found = append(found, uint64(row))
		}
	}
	s.candidates = found
}

// rank measures the candidates, and moves the nearest k to the front, in order.
func (s *search) rank(query []float32) {
	vec.Measure(s.candidates, query, s.ix.rows)
	s.best(s.candidates)
}

// best moves the nearest k of some measured candidates to the front, in order, and returns them.
func (s *search) best(found []uint64) []uint64 {
	if s.k > 2*lanes {
		slices.Sort(found)
		return found[:s.k]
	}
	// An insertion sort without branches: they would mostly be mispredicted.
	for i, c := range found {
		best := found[:min(i, s.k)]
		if i >= 2*s.k && c > best[s.k-1] {
			continue
		}
		for j, b := range best {
			best[j], c = min(b, c), max(b, c)
		}
		found[i] = c
	}
	return found[:s.k]
}

func report(dst []Neighbor, found []uint64) {
	for i, c := range found {
		dst[i] = Neighbor{int32(c), distanceOf(c)}
	}
	for i := len(found); i < len(dst); i++ {
		dst[i] = Neighbor{-1, inf}
	}
}

// distanceOf returns the squared distance that vec.Measure gave to a candidate.
func distanceOf(candidate uint64) float32 { return math.Float32frombits(uint32(candidate >> 32)) }
