package online

import (
	"math/bits"
	"slices"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

const largestBlock = 1 << 14

// blockSize returns the size of the next block. The stream doubles in 16 of them, or
// in 8 once it is twice the sample, until they reach largestBlock.
func (l *Learner) blockSize() int {
	size := 1 << bits.Len(uint(l.window.next)) / 32
	if l.window.next >= 2*l.sampleSize() {
		size *= 2
	}
	return num.Clamp(size, 1, largestBlock)
}

// BlockLeft returns the number of points still to come in the present block.
func (l *Learner) BlockLeft() int { return l.blockEnd - l.window.next }

// Unsettled reports whether labels have changed since they last spread.
func (l *Learner) Unsettled() bool {
	return l.model != nil && (l.labels.changes != l.fits.spread || l.labels.removed || l.outdated())
}

// Settle learns from the points and labels that have come since the last block
// ended. Later answers differ by where it was called, so a caller that must be
// able to repeat a run records that.
func (l *Learner) Settle() {
	if l.model != nil {
		l.learnBlock(model.Finish)
	}
}

func (l *Learner) endBlock() {
	l.learnBlock(model.Step)
	size := l.blockSize()
	if l.config.Summary == Buffer { // or the block would displace the points that it links to
		size = min(size, l.config.MaxNodes/8)
	}
	l.blockEnd = l.window.next + size
	l.window.trim(l.config.Window)
	l.expire()
}

// learnBlock takes the answered points into the graph, and the labels into the model.
func (l *Learner) learnBlock(effort model.Effort) {
	offered := l.worthSampling()
	l.takeLabels()
	var learned summary.Block
	if l.refitDue(len(offered)) {
		l.sample(&l.reservoir, offered)
		offered = nil
		l.refit()
	} else if len(l.block.Links) > 0 {
		learned = l.blockToLearn()
		l.relink(l.absorb(learned))
	}
	l.descend(learned.Points, effort)
	vec.Together(func() { l.update(effort) }, func() { l.sample(&l.reservoir, offered) })
	l.block.Clear()
	l.classes.sweep(l.config.MaxClasses)
}

// takeLabels meets the labels that have come since the last block.
func (l *Learner) takeLabels() {
	l.labels.compact()
	if l.model != nil {
		l.reviewBlock()
		l.meetLabels(l.labels.all[l.labels.learned:])
	}
	l.labels.learned = len(l.labels.all)
}

// reviewBlock notes what the block's answers say of the model.
func (l *Learner) reviewBlock() {
	for i := range l.block.Results {
		if l.block.Results[i].Oddness > 1 {
			l.rebuilds.strangers++
		}
	}
	l.precision.observe(l.block.Results, float32(l.config.Precision))
}

// blockToLearn returns the block, less any point that has been erased.
func (l *Learner) blockToLearn() summary.Block {
	b := summary.Block{Points: l.block.Points, Links: l.block.Links, Labelled: make([]bool, len(l.block.Links))}
	first := l.window.next - len(b.Links)
	for _, k := range slices.Backward(l.labels.all) {
		if k.serial < l.fits.spread {
			break
		}
		if k.Number >= first {
			b.Labelled[k.Number-first] = true
		}
	}
	kept := 0
	for i := range b.Links {
		if !l.window.erased(first + i) {
			if kept < i {
				copy(b.Points.Row(kept), b.Points.Row(i))
				b.Links[kept], b.Labelled[kept] = b.Links[i], b.Labelled[i]
			}
			kept++
		}
	}
	return summary.Block{Points: b.Points.Slice(0, kept), Links: b.Links[:kept], Labelled: b.Labelled[:kept]}
}

// absorb adds a block to the graph, and brings the model's nodes up to date.
func (l *Learner) absorb(b summary.Block) []summary.Change {
	changes := l.graph.Absorb(b)
	for _, c := range changes {
		l.model.Inherit(c.Node, c.From)
	}
	l.model.Index().PruneWithin = l.graph.Scale().PruneWithin(l.window.next)
	l.model.SetNodes(l.graph.Nodes())
	l.model.Far = l.graph.Far()
	return changes
}

// meetLabels answers the points of new labels with the model that has not seen
// them, which embeds them and tells how the model is doing.
func (l *Learner) meetLabels(fresh []*label) {
	var batch model.Batch
	results := l.answer(&batch, l.vectors(fresh))
	baselines := l.model.LabelsOnly(batch.Points)
	for i, k := range fresh {
		k.Point, k.Link = slices.Clone(batch.Points.Row(i)), batch.Links[i]
		if k.correction { // the model has learned the label that it corrects
			continue
		}
		if baselines != nil {
			k.baseline = l.classes.columns[baselines[i]]
		}
		class, r := &l.classes.all[k.class], &results[i]
		if class.strangers *= 0.9; r.Oddness > 1 {
			class.strangers++
		}
		if r.Doubt == model.Sure && class.watch.established() {
			k.Verdict = l.model.FirstVerdict(r, k.Class)
		}
		l.precision.score(k.given, l.classes.resolve(k.given.class) == k.class, l.model.Noise)
		l.watchFor(k)
	}
}

// relink finds new nodes for the labels whose own have been replaced, and for a
// few others in turn, since nodes move. A label without nodes does not spread.
func (l *Learner) relink(changes []summary.Change) {
	s := &l.labels
	replaced := make([]bool, l.graph.Nodes().Rows)
	for _, c := range changes {
		replaced[c.Node] = true
	}
	var due []*label
	for _, k := range slices.Backward(s.all) {
		if n := k.Link.Nodes; replaced[n[0]] || replaced[n[1]] || replaced[n[2]] || replaced[n[3]] {
			k.Link.Weights = [diffuse.Fan]float32{}
		}
		if k.Link.Weights[0] == 0 && len(due) < 1024+2*len(l.block.Links) {
			due = append(due, k)
		}
	}
	for range min(len(s.all), 64+len(l.block.Links)/16) {
		s.refresh = (s.refresh + 1) % len(s.all)
		due = append(due, s.all[s.refresh])
	}
	points := vec.NewMatrix(len(due), l.model.Space.Dims)
	for i, k := range due {
		copy(points.Row(i), k.Point)
	}
	for i, link := range diffuse.LocateAll(points, l.model.Index()) {
		due[i].Link = link
	}
}
