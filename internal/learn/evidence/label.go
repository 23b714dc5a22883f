package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Label is a labelled point, as the sources see it.
type Label struct {
	Class     int32
	Serial    int        // rises from each label to the next
	Turn      int        // how many labels came before it, live or not
	Number    int        // of its point in the stream
	Came      int        // the count of points when it came
	Row       packed.Row // never changes
	Weight    float32    // 1, or less once drift has outdated it
	Confirmed bool       // by a person, so never doubted

	Encoded packed.Row // the vector that the model makes of Row; nil if Row is that already
	Point   []float32  // that, embedded
	Link    diffuse.Link
	Verdict
	// Trust is Mass as of the last fit, or 1 before it. Answers read only this, so
	// that they do not depend on how many labels were taken in together.
	Trust float32
}

// Verdict is what the other labels say of a label.
type Verdict struct {
	Doubt     float32 // the chance that it is wrong
	Suggested int32   // the class that they point to
	Judged    bool    // false where they are too few to tell
}

// Unpack sets dst to the label's raw vector.
func (l *Label) Unpack(dst []float32) {
	if l.Encoded != nil {
		packed.Unpack(dst, l.Encoded)
	} else {
		packed.Unpack(dst, l.Row)
	}
}

// Encode gives labels the raw vectors that e makes of their rows.
func Encode(labels []*Label, e *features.Encoder) {
	vec.Parallel(len(labels), 256, func(from, to int) {
		for _, l := range labels[from:to] {
			l.Encoded = e.Pack(l.Row)
		}
	})
}

// FitFeatures returns the encoder that suits a sample and its labels, which it encodes.
func FitFeatures(layout features.Layout, rows []packed.Row, labels []*Label, classes int, seed uint64) *features.Encoder {
	s := features.Sample{Layout: layout, Rows: rows, Class: Classes(labels), Classes: classes, Seed: seed}
	for _, l := range labels {
		s.Labelled = append(s.Labelled, l.Row)
	}
	e := features.Fit(s)
	Encode(labels, e)
	return e
}

// Mass returns how much the label counts.
func (l *Label) Mass() float32 {
	if l.Confirmed {
		return l.Weight
	}
	return l.Weight * max(1-l.Doubt, 0.01)
}

// Flagged reports whether the label is judged wrong.
func (l *Label) Flagged() bool { return l.Judged && !l.Confirmed && l.Doubt > 0.5 }

// OnGraph reports whether the label lies within the squared distance far of its
// nodes, and so can speak for them.
func (l *Label) OnGraph(far float32) bool { return l.Link.Linked() && l.Link.Dist <= far }

// Vectors returns the raw vectors of some labels.
func Vectors(labels []*Label, width int) packed.Source {
	return packed.Source{Len: len(labels), Width: width, Fill: func(dst []float32, i int) { labels[i].Unpack(dst) }}
}

// Classes returns the class of each label.
func Classes(labels []*Label) []int32 {
	classes := make([]int32, len(labels))
	for i, l := range labels {
		classes[i] = l.Class
	}
	return classes
}

// Masses returns the mass of each label.
func Masses(labels []*Label) []float32 {
	masses := make([]float32, len(labels))
	for i, l := range labels {
		masses[i] = l.Mass()
	}
	return masses
}

// Newest returns the last n labels, or all if there are fewer.
func Newest(labels []*Label, n int) []*Label { return labels[max(0, len(labels)-n):] }

// Code stores or restores a verdict among the given number of classes.
func (v *Verdict) Code(c *codec.Coder, classes int) {
	c.Float(&v.Doubt)
	codec.Int(c, &v.Suggested)
	c.Bool(&v.Judged)
	c.Check(v.Suggested >= 0 && int(v.Suggested) < classes, "a suggested class does not exist")
}

// Labelled returns labels in the form that a metric is chosen from.
func Labelled(labels []*Label, width, classes int) space.Labelled {
	return space.Labelled{Source: Vectors(labels, width), Class: Classes(labels), Weight: Masses(labels), Classes: classes}
}

// Balanced returns at most n labels, oldest first: the newest of each class, in as equal numbers as they allow.
func Balanced(labels []*Label, classes, n int) []*Label {
	if len(labels) <= n {
		return labels
	}
	some := make([]*Label, n)
	for i, place := range ridge.Balanced(Classes(labels), classes, n) {
		some[i] = labels[place]
	}
	return some
}
