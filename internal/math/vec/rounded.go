package vec

import "sync"

const (
	// RoundedRows is the number of rows that [Rounded.Mul] takes at a time.
	RoundedRows = 6
	// RoundingError is the variance that [Rounded.Mul] adds to a value, over the
	// square of the largest magnitude in its row.
	RoundingError = 1. / (12 * MaxCode * MaxCode)
)

// Rounded is the right factor of a matrix product in 8-bit integers, which is about
// twice as quick as one in floats and right to about one part in a hundred.
// It is safe for concurrent use.
type Rounded struct {
	rows, cols int
	origin     []float32    // zeros
	columns    Tiles[int32] // a tag takes the offset of the left factor's codes out of a sum
	scales     []float32    // of each column's codes
}

// Round returns b, which must be finite, with each column rounded to a grid of its own.
func Round(b Matrix) *Rounded {
	r := &Rounded{rows: b.Rows, cols: b.Cols, origin: make([]float32, b.Rows)}
	r.columns.Reset(b.Cols, (b.Rows+3)/4)
	r.scales = make([]float32, len(r.columns.Tags))
	columns, words := b.T(), make([]int32, CodeRoom(b.Rows))
	for j := range b.Cols {
		// With the cross term, and without, the two norms differ by the offset times the sum.
		x := columns.Row(j)
		scale, step := scaleToCodes(x)
		base := quantize(words, x, r.origin, scale, MaxCode, 0, 0) - quantize(words, x, r.origin, scale, MaxCode, 0, codeOffset)
		r.columns.Set(j, words, 0)
		r.columns.Tags[j], r.scales[j] = base, step
	}
	return r
}

// scaleToCodes returns the factor that takes x to the range of codes, and its inverse.
func scaleToCodes(x []float32) (scale, step float32) {
	top := max(MaxAbs(x), 1e-30)
	return MaxCode / top, top / MaxCode
}

type roundedScratch struct {
	codes   []int32
	product Matrix
}

var roundedPool = sync.Pool{New: func() any { return new(roundedScratch) }}

// Mul sets dst = a r, with each row of a rounded to a grid of its own.
func (r *Rounded) Mul(dst, a Matrix) {
	mustMatch(dst.Rows, a.Rows)
	mustMatch(a.Cols, r.rows)
	mustMatch(dst.Cols, r.cols)
	s := roundedPool.Get().(*roundedScratch)
	defer roundedPool.Put(s)
	words := r.columns.Words
	s.codes = resize(s.codes, RoundedRows*words+lanes)
	s.product.Resize(RoundedRows, len(r.scales))
	for from := 0; from < a.Rows; from += RoundedRows {
		out := dst.Slice(from, min(from+RoundedRows, a.Rows))
		var steps [RoundedRows]float32
		for i := range out.Rows {
			var scale float32
			scale, steps[i] = scaleToCodes(a.Row(from + i))
			quantize(s.codes[i*words:][:CodeRoom(a.Cols)], a.Row(from+i), r.origin, scale, MaxCode, codeOffset, 0)
		}
		if len(out.Data) == len(s.product.Data) {
			mulCodes(out.Data, words, s.codes, r.columns.data, r.columns.Tags, steps[:], r.scales)
			continue
		}
		mulCodes(s.product.Data, words, s.codes, r.columns.data, r.columns.Tags, steps[:], r.scales)
		out.View().Copy(s.product.Slice(0, out.Rows).View().ColRange(0, r.cols))
	}
}

// mulCodesGo multiplies RoundedRows rows of codes with an offset, by columns of codes in
// tiles. It adds a column's base to each sum, and scales it by its column and its row.
func mulCodesGo(dst []float32, words int, a, tiles, bases []int32, rowScales, colScales []float32) {
	for i := range RoundedRows {
		for j, sum := range bases {
			column := tiles[wholeVectors(j)*words+j%lanes:]
			for w, word := range a[i*words:][:words] {
				sum += byteDot(word, column[w*lanes])
			}
			dst[i*len(bases)+j] = float32(float32(sum)*colScales[j]) * rowScales[i]
		}
	}
}
