package stream

import "slices"

// Feed is one record of a model's output. It may cover many input messages, or
// part of one, and may have no entries at all.
type Feed struct {
	Seq         uint64 // the last input message wholly covered
	Predictions []Prediction
	Labels      []LabelOutcome
	Rejected    []Rejection
	Controls    []ControlOutcome
	Events      []Event
}

// LabelOutcome says what became of a label.
type LabelOutcome struct {
	Seq     uint64 `json:"seq,omitempty"` // the input message that brought the outcome about
	ID      string `json:"id"`
	Outcome string `json:"outcome"` // applied, waiting, replaced, repeated, covered, retracted, expired, resting or refused

	Error   string `json:"error,omitempty"`   // why it was refused
	Similar string `json:"similar,omitempty"` // a class that the label, which is a new one, may be a slip for
	Index   int    `json:"index,omitempty"`   // in a reply to learn only: the place of its point
}

// Refused is the outcome of a label that was not taken, though its point was answered.
const Refused = "refused"

// Rejection says why a point, a label or a whole message was not taken.
type Rejection struct {
	Seq   uint64 `json:"seq"`   // the input message
	Index int    `json:"index"` // the place in that message, from 0
	ID    string `json:"id"`
	Error string `json:"error"`
}

// ControlOutcome says what became of a [Control].
type ControlOutcome struct {
	Seq   uint64 `json:"seq"` // the input message
	Op    Op     `json:"op"`
	Count int    `json:"count"`           // for withdraw, the labels retracted
	Error string `json:"error,omitempty"` // why nothing was done
}

// Event is something that the model noticed or did by itself.
type Event struct {
	Kind     string `json:"kind"`
	Detail   string `json:"detail,omitempty"`
	Snapshot uint64 `json:"snapshot,omitempty"`
}

// The kinds of [Event].
const (
	EventDrift    = "drift"    // labels have changed their meaning
	EventSnapshot = "snapshot" // a snapshot was adopted
)

// maxEcho is the most of a refused id, or of an error, that the feed repeats:
// a refusal must be smaller than the message that it refuses can be.
const maxEcho = 1024

// Reset empties the lists, keeping their memory and Seq.
func (f *Feed) Reset() {
	*f = Feed{f.Seq, f.Predictions[:0], f.Labels[:0], f.Rejected[:0], f.Controls[:0], f.Events[:0]}
}

// Len counts the entries of all the lists.
func (f *Feed) Len() int {
	return len(f.Predictions) + len(f.Labels) + len(f.Rejected) + len(f.Controls) + len(f.Events)
}

// AppendFeed appends a feed record. It leaves empty lists out.
func AppendFeed(dst []byte, enc Encoding, f *Feed) []byte {
	w := newWriter(dst, enc)
	w.object(1 + present(len(f.Predictions) > 0, len(f.Labels) > 0, len(f.Rejected) > 0, len(f.Controls) > 0, len(f.Events) > 0))
	w.key("seq").count(f.Seq)
	if len(f.Predictions) > 0 {
		writeList(w.key("predictions"), f.Predictions, (*writer).prediction)
	}
	rejected, controls := slices.Clone(f.Rejected), slices.Clone(f.Controls)
	for i, j := range rejected {
		rejected[i].ID, rejected[i].Error = clip(j.ID, maxEcho), clip(j.Error, maxEcho)
	}
	for i, o := range controls {
		controls[i].Error = clip(o.Error, maxEcho)
	}
	writeField(w, "labels", f.Labels)
	writeField(w, "rejected", rejected)
	writeField(w, "controls", controls)
	writeField(w, "events", f.Events)
	w.close('}')
	return w.finish()
}

// DecodeFeed reads a feed record into f, reusing its lists. The strings share
// the memory of body, which must not change while they are in use.
func DecodeFeed(f *Feed, body []byte) error {
	f.Seq = 0
	f.Reset()
	return decodeObject(body, func(r *reader, object token) {
		for r.more(&object) {
			switch key, value := r.key(), r.next(); key {
			case "seq":
				f.Seq = r.count(key, value)
			case "predictions":
				for r.is(key, value, kindArray) && r.more(&value) {
					if entry := r.next(); r.is("an entry", entry, kindObject) {
						f.Predictions = append(f.Predictions, Prediction{})
						r.prediction(entry, &f.Predictions[len(f.Predictions)-1])
					}
				}
			case "labels":
				readField(r, value, &f.Labels)
			case "rejected":
				readField(r, value, &f.Rejected)
			case "controls":
				readField(r, value, &f.Controls)
			case "events":
				readField(r, value, &f.Events)
			default:
				r.ignore(value)
			}
		}
	})
}

func writeField[T any](w *writer, name string, items []T) {
	if len(items) > 0 {
		w.key(name).library(items)
	}
}

func readField[T any](r *reader, t token, items *[]T) {
	clear((*items)[:cap(*items)]) // the libraries would keep what an entry leaves out
	r.library(t, items)
}
