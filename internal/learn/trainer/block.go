package trainer

import (
	"slices"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// In a mature stream the graph takes one point in matureStride,
// which keeps the density true, and all that are labelled or lie outside what it covers.
// While the network answers most points alone, it takes one in shortcutStride.
const (
	matureStride   = 3
	shortcutStride = 8
)

// taken reports whether the graph takes the point of the given number, wherever it lies.
func (t *Trainer) taken(number int) bool {
	if t.Model.HasShortcut() {
		return number%shortcutStride == 0
	}
	return number < evidence.MatureAt || number%matureStride == 0
}

// Absorb takes the pending points into the graph, but for those that have been erased.
// [Trainer.Fit] must follow.
func (t *Trainer) Absorb(f *Facts, erased func(number int) bool) {
	b := summary.Block{Points: t.block.Points, Links: t.block.Links, Labelled: make([]bool, t.Pending())}
	if len(b.Links) == 0 {
		return
	}
	first := f.Points - len(b.Links)
	for _, l := range slices.Backward(f.Labels) {
		if l.Came <= first {
			break
		}
		if l.Number >= first {
			b.Labelled[l.Number-first] = true
		}
	}
	kept, wide := 0, t.Graph.Scale().Wide
	for i := range b.Links {
		news := t.taken(first+i) || b.Labelled[i] || b.Links[i].Dist > wide
		if news && b.Links[i].Linked() && !erased(first+i) {
			if kept < i {
				copy(b.Points.Row(kept), b.Points.Row(i))
				b.Links[kept], b.Labelled[kept] = b.Links[i], b.Labelled[i]
			}
			kept++
		}
	}
	t.block.Points.Resize(kept, b.Points.Cols)
	t.moves = t.absorb(summary.Block{Points: t.block.Points, Links: b.Links[:kept], Labelled: b.Labelled[:kept]}, f.Points)
	t.relink(f.Labels)
}

func (t *Trainer) absorb(b summary.Block, points int) []summary.Change {
	moves := t.Graph.Absorb(b)
	t.Model.Index.PruneWithin = t.Graph.Scale().PruneWithin(points)
	t.Model.Index.Reset(t.Graph.Nodes())
	return moves
}

// relink finds new nodes for the labels whose own have been replaced, and for a
// few others in turn, since nodes move. A label without nodes does not spread.
func (t *Trainer) relink(labels []*evidence.Label) {
	replaced := make([]bool, t.Graph.Nodes().Rows)
	for _, c := range t.moves {
		replaced[c.Node] = true
	}
	var due []*evidence.Label
	for _, l := range slices.Backward(labels) {
		if n := l.Link.Nodes; replaced[n[0]] || replaced[n[1]] || replaced[n[2]] || replaced[n[3]] {
			l.Link.Weights = [diffuse.Fan]float32{}
		}
		if !l.Link.Linked() && len(due) < 1024+2*t.Pending() {
			due = append(due, l)
		}
	}
	for range min(len(labels), 64+t.block.Points.Rows/16) {
		t.fits.relinked = (t.fits.relinked + 1) % len(labels)
		due = append(due, labels[t.fits.relinked])
	}
	points := vec.NewMatrix(len(due), t.Model.Space.Dims)
	for i, l := range due {
		copy(points.Row(i), l.Point)
	}
	for i, link := range diffuse.LocateAll(points, &t.Model.Index) {
		due[i].Link = link
	}
}

const (
	// FirstRebuild is the count of points from which jobs run.
	FirstRebuild = 256
	// lastRegrowth is the count of points after which only snapshots change the space.
	lastRegrowth = 8192
)

// Outgrown reports whether a stream of the given length needs [Trainer.Regrow].
// Snapshots come often enough to forestall that, but for the first few points.
func (t *Trainer) Outgrown(points int, effort evidence.Effort) bool {
	fitted := t.fits.space
	// Words and categories that the features were not fitted to count for nothing.
	if t.Model.Features.HasVocabulary() && points < FirstRebuild && (effort == evidence.Finish || 4*points > 5*fitted) {
		return true
	}
	if points <= FirstRebuild {
		return points >= 2*fitted || points <= 64 && 2*points >= 3*fitted
	}
	return 4*fitted <= lastRegrowth && points >= 4*fitted
}

// Regrow fits a space to a sample that has the pending points in it, and grows the
// graph again within that space. [Trainer.Fit] must follow.
func (t *Trainer) Regrow(f *Facts, rows []packed.Row, labelled []bool) {
	e := evidence.FitFeatures(f.Layout, rows, f.Labels, f.Classes, t.Seed)
	sample := e.Rows(rows)
	metric, weights := space.Choose(e.Metric(t.Metric), sample, evidence.Labelled(f.Labels, e.Width(), f.Classes), nil)
	s := space.Fit(sample, metric, weights, t.Seed)
	m := model.New(s, t.Pool)
	m.Features = e
	t.replace(m)
	if t.Buffer {
		t.Graph = summary.NewBuffer(s.Dims, t.MaxNodes)
	} else {
		t.Graph = summary.NewTree(s.Dims, t.MaxNodes, t.Seed)
	}
	points := s.EmbedAll(sample)
	for from := 0; from < points.Rows; {
		to := min(points.Rows, from+1+min(from/8, t.MaxNodes/8))
		b := summary.Block{Points: points.Slice(from, to), Labelled: labelled[from:to]}
		if from > 0 {
			b.Links = diffuse.LocateAll(b.Points, &t.Model.Index)
		}
		t.absorb(b, f.Points)
		from = to
	}
	if !t.Buffer { // early points were tied to leaves that have since split
		anchors, _ := summary.Wire(&t.Model.Index, points)
		t.Graph = summary.TreeOver(anchors, t.MaxNodes, t.Seed)
	}
	t.Model.Place(f.Labels)
	t.fits = fits{space: f.Points, changes: t.fits.changes}
}

// replace goes on with a model in another space.
func (t *Trainer) replace(m *model.Model) {
	if t.Model != nil {
		m.Succeed(t.Model)
	}
	t.Model, t.block = m, model.Batch{}
}
