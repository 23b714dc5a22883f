package online

import (
	"slices"
	"unique"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/fingerprint"
)

// name is that of a source or a class, stored once.
type name = unique.Handle[string]

// vote is the label that one source gives a point.
type vote struct {
	source, class name
	time          int64 // in Unix nanoseconds; 0 if unknown
	confirmed     bool
	lapsed        bool // it waited in vain, and no later point gets it
}

// account is one id's part of the ledger.
type account struct {
	id    string
	votes []vote   // oldest first
	filed []filing // likewise

	print    fingerprint.Print // of its point; 0 until that has come
	stranded bool              // the label that counts came when the point's values had gone
	joined   bool              // that label teaches or rests
}

// filing is what a file last said of a point, in one source's name. It outlasts the label, so that the same
// row, sent again, cannot undo a correction or a retraction. Both parts are hashes.
type filing struct{ file, label uint32 }

// mostVotes lets all the labels of a point fit in one message.
const mostVotes = 64

// counting returns the place of the vote that counts, which is the newest; or -1.
func (a *account) counting() int {
	if a != nil {
		for i, v := range slices.Backward(a.votes) {
			if !v.lapsed {
				return i
			}
		}
	}
	return -1
}

// class returns the point's label, or "".
func (a *account) class() string {
	if i := a.counting(); i >= 0 {
		return a.votes[i].class.Value()
	}
	return ""
}

// agrees reports whether v is for the point's label.
func (a *account) agrees(v *vote) bool { return !v.lapsed && v.class.Value() == a.class() }

func (a *account) confirmed() bool {
	return slices.ContainsFunc(a.votes, func(v vote) bool { return v.confirmed && a.agrees(&v) })
}

// dissent returns the share of the sources that gave another class, and the newest of those classes.
func (a *account) dissent() (share float32, class string) {
	var against, all float32
	for _, v := range a.votes {
		if v.lapsed {
			continue
		}
		if all++; !a.agrees(&v) {
			against, class = against+1, v.class.Value()
		}
	}
	return against / max(all, 1), class
}

// voteOf returns the place of a source's vote, or -1.
func (a *account) voteOf(source name) int {
	return slices.IndexFunc(a.votes, func(v vote) bool { return v.source == source })
}

func newFiling(in *Label) filing {
	return filing{uint32(xxhash.Sum64String(in.Source + "\x00" + in.Via.File)), uint32(xxhash.Sum64String(in.Source + "\x00" + in.Class))}
}

// hasFiled reports whether f's file has said just that before or, if it has said
// nothing of the point, whether another file has.
func (a *account) hasFiled(f filing) (same, other bool) {
	for _, old := range a.filed {
		if old.file == f.file {
			return old == f, false
		}
		other = other || old.label == f.label
	}
	return false, other
}

func (a *account) file(f filing) {
	a.filed = append(slices.DeleteFunc(a.filed, func(old filing) bool { return old.file == f.file }), f)
	a.filed = slices.Delete(a.filed, 0, max(0, len(a.filed)-2*mostVotes))
}

func (a *account) code(c *codec.Coder) {
	codec.Text(c, &a.id)
	codec.Slice(c, &a.votes, func(v *vote, c *codec.Coder) {
		codeName(c, &v.source)
		codeName(c, &v.class)
		codec.Int(c, &v.time)
		c.Bool(&v.confirmed, &v.lapsed)
		c.Check(v.class.Value() != "", "a label has no class")
	})
	codec.Slice(c, &a.filed, func(f *filing, c *codec.Coder) {
		codec.Int(c, &f.file)
		codec.Int(c, &f.label)
	})
	codec.Int(c, &a.print)
	c.Bool(&a.stranded, &a.joined)
}

func codeName(c *codec.Coder, n *name) {
	var text string
	if *n != (name{}) {
		text = n.Value()
	}
	if codec.Text(c, &text); *n == (name{}) {
		*n = unique.Make(text)
	}
}
