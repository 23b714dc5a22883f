package features

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// narrow is the widest vector that counts as columns of the table, and not as an embedding.
	narrow = 63
	// trialLabels is how many labels the weights of the blocks are tried on.
	trialLabels = 384
	// decisive is the gain, in standard errors, for which a block is added.
	decisive = 2
	// outlier is the most standard deviations that a column of the table counts for.
	outlier = 4
)

// A block is columns of one sort: an embedding, the table or a text. Blocks have no
// common unit, so each is brought to a spread of 1, and the labels give it a weight.
type block struct {
	from          int
	center, scale []float32
	limit         float32
	weight        float32
}

// apply writes the block's part of wide to the start of dst, and returns its width.
func (b *block) apply(dst, wide []float32) int {
	dst = dst[:copy(dst, wide[b.from:][:len(b.center)])]
	vec.Standardize(dst, b.center, b.scale, b.limit)
	vec.Scale(dst, b.weight)
	return len(dst)
}

func (b *block) code(c *codec.Coder) {
	c.Count(&b.from)
	codec.Numbers(c, &b.center)
	codec.Numbers(c, &b.scale)
	c.Float(&b.limit, &b.weight)
	c.Check(len(b.center) == len(b.scale), "a block of features has the wrong width")
}

// balance sets the blocks, if there are several. The table ends at the given column.
func (e *Encoder) balance(s Sample, table int, texts []int) {
	embedding := 0
	if !s.Named && s.Width > narrow {
		embedding = s.Width
	}
	edges := []int{0, embedding, table}
	for _, j := range texts {
		edges = append(edges, e.fields[j].at+e.fields[j].width())
	}
	if edges = slices.Compact(edges); len(edges) <= 2 {
		return
	}
	rows := e.Source(len(s.Rows), func(i int) packed.Row { return s.Rows[i] }).Spread(512).Matrix()
	places := ridge.Balanced(s.Class, s.Classes, trialLabels)
	labelled := e.Source(len(places), func(i int) packed.Row { return s.Labelled[places[i]] }).Matrix()
	trial := ridge.Problem{Classes: s.Classes}
	for _, place := range places {
		trial.Class = append(trial.Class, s.Class[place])
	}
	blocks, tableAt := make([]block, len(edges)-1), -1
	for i := range blocks {
		if edges[i] == embedding && edges[i+1] == table {
			tableAt = i
		}
		blocks[i] = newBlock(rows, edges[i], edges[i+1], i == tableAt, labelled, trial)
	}
	for i, weight := range weigh(blocks, tableAt, labelled, trial) {
		if blocks[i].weight *= weight; weight > 0 {
			e.blocks = append(e.blocks, blocks[i])
		}
	}
	for _, j := range texts {
		if f := &e.fields[j]; !slices.ContainsFunc(e.blocks, func(b block) bool { return b.from == f.at }) {
			f.text = nil
		}
	}
	if b := &e.blocks[0]; len(e.blocks) == 1 { // alone, it keeps its own units
		clear(b.center)
		num.Fill(b.scale, 1)
		b.limit, b.weight = 3e38, 1
	}
	e.index()
}

// newBlock brings some columns to a mean squared length of 1. Those of a table are
// first put in the same units, and weighed by what each says of the labels.
func newBlock(rows vec.Matrix, from, to int, table bool, labelled vec.Matrix, trial ridge.Problem) block {
	b := block{from: from, center: linalg.ColumnMeans(rows)[from:to], scale: make([]float32, to-from), limit: 1e4, weight: 1}
	for i := range rows.Rows {
		for j, v := range rows.Row(i)[from:to] {
			b.scale[j] += num.Abs(v-b.center[j]) / float32(rows.Rows)
		}
	}
	if table {
		for j, deviation := range b.scale {
			if column := rows.View().ColRange(from+j, from+j+1); isIndicator(column) {
				b.scale[j] = 1
			} else {
				b.scale[j] = 0.4 / max(deviation, 1e-30)
			}
		}
		b.limit = outlier / 2
		trial.Points = b.all(labelled)
		vec.MulElems(b.scale, space.Relevance(trial))
	} else {
		num.Fill(b.scale, 1/max(vec.Max(b.scale), 1e-30))
	}
	x := b.all(rows)
	b.weight = 1 / num.Sqrt(max(vec.Dot(x.Data, x.Data)/float32(x.Rows), 1e-6))
	return b
}

func isIndicator(column vec.View) bool {
	for i := range column.Rows {
		if v := column.Row(i)[0]; v != 0 && v != 1 && num.Abs(v) != 1/num.Sqrt(codeColumns) {
			return false
		}
	}
	return true
}

func (b *block) all(wide vec.Matrix) vec.Matrix {
	x := vec.NewMatrix(wide.Rows, len(b.center))
	for i := range x.Rows {
		b.apply(x.Row(i), wide.Row(i))
	}
	return x
}

// weigh starts from the block that alone has the least leave-one-out loss on the
// labels, and adds each other one at its best weight if that lowers the loss clearly.
// The table, at the given place or -1, comes first unless it is clearly beaten: trees
// get more from it than this kernel does.
func weigh(blocks []block, table int, labelled vec.Matrix, trial ridge.Problem) []float32 {
	const leastLabels = 12
	if labelled.Rows < max(leastLabels, 3*trial.Classes/2) {
		return slices.Repeat([]float32{1}, len(blocks))
	}
	parts := make([]vec.Matrix, len(blocks))
	for i := range blocks {
		parts[i] = blocks[i].all(labelled)
	}
	losses := func(weights []float32) []float32 {
		p := trial
		p.Points = vec.Matrix{}
		var row []float32
		for i := range labelled.Rows {
			row = row[:0]
			for k, weight := range weights {
				if from := len(row); weight > 0 {
					row = append(row, parts[k].Row(i)...)
					vec.Scale(row[from:], weight)
				}
			}
			p.Points.Append(row)
		}
		return heldOutLosses(p)
	}
	with := func(weights []float32, k int, weight float32) []float32 {
		weights = slices.Clone(weights)
		weights[k] = weight
		return weights
	}
	alone := make([][]float32, len(blocks))
	vec.Parallel(len(blocks), 1, func(k, _ int) { alone[k] = losses(with(make([]float32, len(blocks)), k, 1)) })
	order := num.Spread(len(blocks), len(blocks))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(vec.Sum(alone[a]), vec.Sum(alone[b])) })
	if at := slices.Index(order, table); at > 0 && ridge.Advantage(alone[order[0]], alone[table]) < decisive {
		order[0], order[at] = table, order[0]
	}
	weights, least := with(make([]float32, len(blocks)), order[0], 1), alone[order[0]]
	for _, k := range order[1:] {
		tried := []float32{0.3, 0.6, 1}
		all := make([][]float32, len(tried))
		vec.Parallel(len(tried), 1, func(i, _ int) { all[i] = losses(with(weights, k, tried[i])) })
		without := least
		for i, rival := range all {
			if vec.Sum(rival) < vec.Sum(least) && ridge.Advantage(rival, without) > decisive {
				weights[k], least = tried[i], rival
			}
		}
	}
	return weights
}

// heldOutLosses returns the Brier score of each label by a kernel fitted to the others.
// The kernel's scores shrink as blocks are added, which says nothing of the classes
// that they pick, so they are first sharpened by as much as suits them.
func heldOutLosses(p ridge.Problem) (least []float32) {
	var scores vec.Matrix
	ridge.Fit(p, ridge.Gamma(p.Points), &scores)
	for sharpness := float32(1); sharpness <= 64; sharpness *= 1.5 {
		chances, losses := scores.Clone(), make([]float32, scores.Rows)
		vec.Scale(chances.Data, sharpness)
		num.Softmax(chances, p.Classes)
		for i, class := range p.Class {
			losses[i] = vec.Dot(chances.Row(i), chances.Row(i)) - 2*chances.Row(i)[class] + 1
		}
		if least == nil || vec.Sum(losses) < vec.Sum(least) {
			least = losses
		}
	}
	return least
}
