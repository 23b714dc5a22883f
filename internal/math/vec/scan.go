package vec

import (
	"math"
	"slices"
)

// A scan compares queries with rows that are stored in tiles: the first word of
// 16 rows, then their second word, and so on. A word is one float or four codes.
//
// It makes a key of each distance: an int32 that grows with the distance, and
// whose low bits, the tag, say which tile the row is in. One call covers a run of
// up to 32 tiles. The rows that share a lane in that run are a cell, and the scan
// keeps only the two smallest keys of each cell.
const (
	TagBits   = 5
	TagMask   = 1<<TagBits - 1
	NoKey     = math.MaxInt32 // the key and tag of a row that only pads a tile
	MinRun    = 4             // tiles; every run is a multiple of it
	MaxRun    = 1 << TagBits
	scanWidth = 4 // queries that one call can take
)

// Tiles is a set of rows laid out for a scan.
type Tiles[T int32 | float32] struct {
	Words int // in a row
	data  []T
	Tags  []int32 // of each row, with padding
}

// Reset makes room for rows, and pads them to a whole run.
func (t *Tiles[T]) Reset(rows, words int) {
	padded := roundUp(rows, MinRun*lanes)
	t.Words, t.data, t.Tags = words, resize(t.data, padded*words), resize(t.Tags, padded)
	clear(t.data[wholeVectors(rows)*words:])
	for i := rows; i < padded; i++ {
		t.Tags[i] = NoKey
	}
}

// Set stores row i. A scan of codes adds base to its distances.
func (t *Tiles[T]) Set(i int, row []T, base int32) {
	tile := t.data[wholeVectors(i)*t.Words+i&(lanes-1):]
	for w, v := range row[:t.Words] {
		tile[w*lanes] = v
	}
	t.Tags[i] = base<<TagBits | int32(i/lanes&TagMask)
}

type scanKernel[T int32 | float32] func(keys []int32, cells int, queries, tiles []T, tags []int32)

// ScanCodes fills 2*cells keys for each query: every cell's smallest, and then every
// cell's second smallest. A run is the given number of tiles.
func ScanCodes(keys []int32, cells, run int, queries []int32, t *Tiles[int32]) {
	t.scan(keys, cells, run, queries, scanCodes1, scanCodes4)
}

// ScanFloats is ScanCodes for rows of floats.
func ScanFloats(keys []int32, cells, run int, queries []float32, t *Tiles[float32]) {
	t.scan(keys, cells, run, queries, scanFloats1, scanFloats4)
}

// scan takes each run of tiles past all queries while it is in cache.
func (t *Tiles[T]) scan(keys []int32, cells, run int, queries []T, one, four scanKernel[T]) {
	count := len(queries) / t.Words
	for cell := 0; cell < cells; cell += lanes {
		from, to := cell*run, min((cell+lanes)*run, len(t.Tags))
		tiles, tags := t.data[from*t.Words:to*t.Words], t.Tags[from:to]
		q := 0
		for ; q+scanWidth <= count; q += scanWidth {
			four(keys[2*q*cells+cell:], cells, queries[q*t.Words:(q+scanWidth)*t.Words], tiles, tags)
		}
		for ; q < count; q++ {
			one(keys[2*q*cells+cell:], cells, queries[q*t.Words:(q+1)*t.Words], tiles, tags)
		}
	}
}

// scanGo scans one run for count queries. key gets a query, a row's words (which
// are lanes apart) and the row's tag.
func scanGo[T int32 | float32](keys []int32, cells, count int, queries, tiles []T, tags []int32, key func(query, row []T, tag int32) int32) {
	words := len(queries) / count
	for q := range count {
		for lane := range lanes {
			var first, second int32 = NoKey, NoKey
			for i := lane; i < len(tags); i += lanes {
				k := key(queries[q*words:][:words], tiles[(i-lane)*words+lane:], tags[i])
				first, second = min(first, k), min(second, max(first, k))
			}
			keys[2*q*cells+lane], keys[(2*q+1)*cells+lane] = first, second
		}
	}
}

// codeKey is the row's tag, less twice the dot product above the tag's bits.
func codeKey(query, row []int32, tag int32) int32 {
	var dot int32
	for w, q := range query {
		dot += byteDot(row[w*lanes], q)
	}
	return tag - 2*dot<<TagBits
}

// byteDot returns the dot product of two words of codes, of which the first has codeOffset added.
func byteDot(offset, signed int32) (dot int32) {
	for shift := 0; shift < 32; shift += 8 {
		dot += int32(int8(signed>>shift)) * (int32(int8(offset>>shift-codeOffset)) + codeOffset)
	}
	return dot
}

// floatKey is the squared distance's bits, with the tag in place of the lowest.
func floatKey(query, row []float32, tag int32) int32 {
	var sum float32
	for w, q := range query {
		d := row[w*lanes] - q
		sum = fma(d, d, sum)
	}
	return int32(math.Float32bits(sum))&(math.MaxInt32&^TagMask) | tag
}

func scanCodes1Go(keys []int32, cells int, queries, tiles, tags []int32) {
	scanGo(keys, cells, 1, queries, tiles, tags, codeKey)
}

func scanCodes4Go(keys []int32, cells int, queries, tiles, tags []int32) {
	scanGo(keys, cells, scanWidth, queries, tiles, tags, codeKey)
}

func scanFloats1Go(keys []int32, cells int, queries, tiles []float32, tags []int32) {
	scanGo(keys, cells, 1, queries, tiles, tags, floatKey)
}

func scanFloats4Go(keys []int32, cells int, queries, tiles []float32, tags []int32) {
	scanGo(keys, cells, scanWidth, queries, tiles, tags, floatKey)
}

// ScanPicked writes the keys of all rows in the picked tiles, of which there must be a multiple of MinRun.
func ScanPicked(keys, picks, query []int32, t *Tiles[int32]) {
	scanPicked(keys, picks, query, t.data, t.Tags)
}

func scanPickedGo(keys, picks, query, tiles, tags []int32) {
	for i, pick := range picks {
		for lane := range lanes {
			first := int(pick) * lanes
			keys[i*lanes+lane] = codeKey(query, tiles[first*len(query)+lane:], tags[first+lane])
		}
	}
}

// LaneBound returns the kth smallest of the 16 lanes' smallest keys, so that at
// least k keys are no larger. keys is whole vectors, and k is in 1..16.
func LaneBound(keys []int32, k int) int32 { return laneBound(keys, k) }

func laneBoundGo(keys []int32, k int) int32 {
	least := [lanes]int32(keys)
	for i, key := range keys {
		least[i%lanes] = min(least[i%lanes], key)
	}
	slices.Sort(least[:])
	return least[k-1]
}

// Collect writes the positions of the keys up to limit to dst, and returns their
// number. keys is whole vectors. dst is as long, and the rest of it is undefined.
func Collect(dst, keys []int32, limit int32) int { return collect(dst, keys, limit) }

func collectGo(dst, keys []int32, limit int32) (n int) {
	for i, key := range keys {
		if key <= limit {
			dst[n] = int32(i)
			n++
		}
	}
	return n
}

func measureGo(candidates []uint64, query, rows []float32) {
	for i, c := range candidates {
		row := rows[int(uint32(c))*len(query):][:len(query)]
		candidates[i] = uint64(math.Float32bits(sqDist(query, row)))<<32 | uint64(uint32(c))
	}
}

// Measure takes candidates with a row number in their low half, and puts the bits
// of that row's squared distance in the high half, so that they sort by distance.
func Measure(candidates []uint64, query []float32, rows Matrix) {
	for len(candidates)*len(query) > PieceLen && len(candidates) > 1 {
		n := max(PieceLen/len(query), 1)
		measure(candidates[:n], query, rows.Data)
		candidates = candidates[n:]
	}
	measure(candidates, query, rows.Data)
}
