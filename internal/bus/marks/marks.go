// Package marks lets a publisher leave a note of its progress with a model.
//
// A mark rides in a header of the message that it describes, so it is stored if and only if that
// message is. The model keeps each key's last value, and counts what it refused of those messages.
// It never acts on a mark: the publisher asks for them, and decides what it need not send again.
package marks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wickml/wick/stream"
)

const (
	// Header holds a key, a space and a value.
	Header = "Wick-Mark"
	// MaxHeader is the length past which it is ignored.
	MaxHeader = 240
	// Topic answers a stream.Request, whose ID is the start of the keys wanted, with a Reply.
	Topic stream.Topic = "marks"
	// FileHeader names the file that a message's rows are from, so that the model can pass over the labels
	// that it has had from that file.
	FileHeader = "Wick-File"
	// Again follows the name to make it take them regardless.
	Again = " again"
	// PrintsTopic answers points, whose values may be left out, with Prints.
	PrintsTopic stream.Topic = "prints"
	// Cap is the most marks kept. The one that has been still for longest gives way.
	Cap = 10_000

	maxExample = 300
)

// Mark is a key's last value.
type Mark struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Refusals
}

// Refusals counts the points and labels that a model did not take.
type Refusals struct {
	Duplicates int    `json:"duplicates,omitempty"` // points whose ids it had already
	Rejected   int    `json:"rejected,omitempty"`   // all others
	Example    string `json:"example,omitempty"`    // the id and cause of one lately rejected

	Conflicts int `json:"conflicts,omitempty"` // of the rejected, those whose ids stand for other points
	Unapplied int `json:"unapplied,omitempty"` // labels that are kept, but cannot teach
	Unchanged int `json:"unchanged,omitempty"` // labels that their file had given already
	Overruled int `json:"overruled,omitempty"` // likewise, but corrected, retracted or erased since
	Skipped   int `json:"skipped,omitempty"`   // offered points that came back blank
}

// Plus returns r with the given multiple of other's counts added, and other's example if r has none.
func (r Refusals) Plus(times int, other Refusals) Refusals {
	return Refusals{
		r.Duplicates + times*other.Duplicates, r.Rejected + times*other.Rejected, cmp.Or(r.Example, other.Example),
		r.Conflicts + times*other.Conflicts, r.Unapplied + times*other.Unapplied,
		r.Unchanged + times*other.Unchanged, r.Overruled + times*other.Overruled, r.Skipped + times*other.Skipped,
	}
}

// Prints has for each point asked about the fingerprint of its values, and that of the point which its id stands for.
type Prints struct {
	Given []uint64 `json:"given"`
	Held  []uint64 `json:"held"`
}

// Reply lists marks, the latest first.
type Reply struct {
	Seq   uint64 `json:"seq"` // the last input message that they cover
	Marks []Mark `json:"marks"`
}

// Table is a model's marks. It is part of a checkpoint.
type Table struct {
	Marks   []Mark   `json:"marks,omitempty"` // the latest last
	Dropped int      `json:"dropped,omitempty"`
	Open    Refusals `json:"open,omitzero"` // of the message being read
}

// Refuse counts an entry of the message being read.
func (t *Table) Refuse(id string, cause error, duplicate bool) {
	if duplicate {
		t.Open.Duplicates++
		return
	}
	if t.Open.Rejected++; t.Open.Rejected == 1 {
		t.Open.Example = clip(id, maxExample/3) + ": " + clip(cause.Error(), 2*maxExample/3)
	}
}

func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// End closes a message, given its Header, which most messages lack.
func (t *Table) End(header string) {
	open := t.Open
	t.Open = Refusals{}
	key, value, ok := strings.Cut(header, " ")
	if !ok || len(header) > MaxHeader || clip(header, MaxHeader) != header {
		return
	}
	mark := Mark{Key: strings.Clone(key)}
	for i, old := range slices.Backward(t.Marks) {
		if old.Key == key {
			mark, t.Marks = old, slices.Delete(t.Marks, i, i+1)
			break
		}
	}
	mark.Value, mark.Refusals = strings.Clone(value), open.Plus(1, mark.Refusals)
	if t.Marks = append(t.Marks, mark); len(t.Marks) > Cap {
		t.Marks, t.Dropped = t.Marks[1:], t.Dropped+1
	}
}

// Find returns the marks whose keys start with prefix, the latest first.
func (t *Table) Find(prefix string) []Mark {
	found := []Mark{}
	for _, mark := range slices.Backward(t.Marks) {
		if strings.HasPrefix(mark.Key, prefix) {
			found = append(found, mark)
		}
	}
	return found
}

// Clone returns a copy that later changes to t do not touch.
func (t *Table) Clone() Table { return Table{slices.Clone(t.Marks), t.Dropped, t.Open} }
