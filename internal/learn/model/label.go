package model

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
)

// Label is a labelled point, as the model sees it.
type Label struct {
	Class     int32     // a column
	Number    int       // of its point in the stream
	Point     []float32 // embedded
	Link      diffuse.Link
	Weight    float32 // 1, or less once drift has outdated it
	Confirmed bool    // by a person, so never doubted
	Verdict
}

// Verdict is what the other labels say of a label.
type Verdict struct {
	Doubt     float32 // the chance that it is wrong
	Suggested int32   // the column that they point to
	Judged    bool    // false where they are too few to tell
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

// Code stores or restores a verdict among the given number of classes.
func (v *Verdict) Code(c *codec.Coder, classes int) {
	c.Float(&v.Doubt)
	codec.Int(c, &v.Suggested)
	c.Bool(&v.Judged)
	c.Check(v.Suggested >= 0 && int(v.Suggested) < classes, "a suggested class does not exist")
}
