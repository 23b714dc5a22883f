package eval

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// The baseline's cost grows with the square of the stream's length. These are in multiplications.
const (
	exactBudget  = 30e9 // all of MNIST with 1% of its labels takes 20e9
	sampleBudget = 3e9
	leastSample  = 1000
)

// baseline is the answers of the nearest labelled point, by Euclidean distance on the raw features,
// among the labels that the learner had been given by then.
type baseline struct {
	stream   *Stream
	features records
	at       []int32 // the positions answered, in order
	class    []int32 // -1 before the first label
	sampled  bool    // at is an even sample of the second half
}

func newBaseline(ctx context.Context, s *Stream, given []lesson, exact bool) (*baseline, error) {
	b := &baseline{stream: s, features: newRecords(s)}
	pairs := 0.0
	for _, l := range given {
		pairs += float64(s.Len() - l.due)
	}
	perPair := float64(b.features.width + 16)
	from, step := 0, 1
	if b.sampled = !exact && pairs*perPair > exactBudget; b.sampled {
		scored := 0
		for _, truth := range s.truth[s.half():] {
			if truth >= 0 {
				scored++
			}
		}
		wanted := max(leastSample, int(sampleBudget/perPair)/len(given))
		from, step = s.half(), max(scored/wanted, 1)
	}
	for at, skip := from, 0; at < s.Len(); at++ {
		if s.truth[at] < 0 {
			continue
		}
		if skip--; skip < 0 {
			b.at, skip = append(b.at, int32(at)), step-1
		}
	}
	return b, b.search(ctx, given)
}

// search takes the labels a panel at a time. The nearest of a panel to x has the highest x·l - |l|²/2,
// which one matrix product gives if each x has a 1 appended and each l has -|l|²/2.
func (b *baseline) search(ctx context.Context, given []lesson) error {
	const panelSize, blockSize = 256, 48
	width := b.features.width
	b.class = slices.Repeat([]int32{-1}, len(b.at))
	best := slices.Repeat([]float32{float32(math.Inf(-1))}, len(b.at))
	origin := make([]float32, width) // near the data, or rounding would swamp the distances
	load := func(dst []float32, at int, room *vec.Vector) {
		*room = vec.Vector{Floats: room.Floats[:0], Bytes: room.Bytes[:0]}
		b.features.fill(dst[:width], at, room)
		vec.Axpy(dst[:width], -1, origin)
	}
	var room vec.Vector
	if len(given) > 0 {
		b.features.fill(origin, given[0].at, &room)
	}
	labels := vec.NewMatrix(min(panelSize, (len(given)+15)&^15), width+1)
	for lessons := range slices.Chunk(given, panelSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, l := range lessons {
			x := labels.Row(i)
			load(x, l.at, &room)
			x[width] = -vec.Dot(x[:width], x[:width]) / 2
		}
		panel := labels.T()
		first, _ := slices.BinarySearch(b.at, int32(lessons[0].due))
		vec.Parallel(len(b.at)-first, max(blockSize, (len(b.at)-first+3)/4), func(from, to int) {
			var points, scores vec.Matrix
			var room vec.Vector
			for from, to = from+first, to+first; from < to; from += blockSize {
				block := b.at[from:min(from+blockSize, to)]
				points.Resize(len(block), width+1)
				scores.Resize(len(block), panel.Cols)
				for i, at := range block {
					load(points.Row(i), int(at), &room)
					points.Row(i)[width] = 1
				}
				vec.Mul(scores, points, panel)
				for i, at := range block {
					known := scores.Row(i)[:sort.Search(len(lessons), func(j int) bool { return lessons[j].due > int(at) })]
					if top := vec.Max(known); top > best[from+i] {
						best[from+i], b.class[from+i] = top, lessons[slices.Index(known, top)].class
					}
				}
			}
		})
	}
	return nil
}

// between tallies the answers from one position to another.
func (b *baseline) between(from, to int) (t tally) {
	first, _ := slices.BinarySearch(b.at, int32(from))
	for i := first; i < len(b.at) && int(b.at[i]) < to; i++ {
		if t.scored++; b.class[i] == b.stream.truth[b.at[i]] {
			t.right++
		}
	}
	return t
}

// records gives the baseline vectors of points that may have fields, text or gaps.
type records struct {
	width int
	fill  func(dst []float32, at int, room *vec.Vector)
}

func newRecords(s *Stream) records {
	raw := records{s.set.Info.Width, func(dst []float32, at int, room *vec.Vector) { s.vector(at, room).CopyTo(dst) }}
	if info := s.set.Info; info.Width > 0 && info.Fields == nil && !info.Gaps {
		return raw
	}
	var schema features.Schema
	var m features.Match
	var sample []packed.Row
	rows := make([]packed.Row, s.set.Len())
	for i := range rows {
		if p := pointOf(s.set, i); m.Set(&schema, features.Point{X: p.X, Columns: p.Columns, Fields: p.Fields, Note: p.Note}, false) == nil {
			rows[i] = m.AppendRow(nil)
			schema.Add(&m)
		}
	}
	for _, i := range num.Spread(len(rows), 4096) {
		sample = append(sample, rows[i])
	}
	e := features.Fit(features.Sample{Layout: schema.Layout, Rows: sample})
	return records{e.Width(), func(dst []float32, at int, _ *vec.Vector) { e.Encode(dst, rows[s.row(at)]) }}
}
