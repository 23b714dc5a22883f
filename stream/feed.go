package stream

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
	Outcome string `json:"outcome"` // applied, waiting, replaced, repeated, retracted or expired
}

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
	writeField(w, "predictions", f.Predictions, (*writer).prediction)
	writeField(w, "labels", f.Labels, (*writer).labelOutcome)
	writeField(w, "rejected", f.Rejected, (*writer).rejection)
	writeField(w, "controls", f.Controls, (*writer).controlOutcome)
	writeField(w, "events", f.Events, (*writer).event)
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
				f.Predictions = readList(r, key, value, f.Predictions, (*reader).prediction)
			case "labels":
				f.Labels = readList(r, key, value, f.Labels, (*reader).labelOutcome)
			case "rejected":
				f.Rejected = readList(r, key, value, f.Rejected, (*reader).rejection)
			case "controls":
				f.Controls = readList(r, key, value, f.Controls, (*reader).controlOutcome)
			case "events":
				f.Events = readList(r, key, value, f.Events, (*reader).event)
			default:
				r.ignore(value)
			}
		}
	})
}

func writeField[T any](w *writer, name string, items []T, write func(*writer, *T)) {
	if len(items) > 0 {
		writeList(w.key(name), items, write)
	}
}

func readList[T any](r *reader, field string, array token, dst []T, read func(*reader, token, *T)) []T {
	for r.is(field, array, kindArray) && r.more(&array) {
		if object := r.next(); r.is("an entry", object, kindObject) {
			var zero T
			dst = append(dst, zero)
			read(r, object, &dst[len(dst)-1])
		}
	}
	return dst
}

func (w *writer) labelOutcome(o *LabelOutcome) {
	w.object(2 + present(o.Seq != 0))
	if o.Seq != 0 {
		w.key("seq").count(o.Seq)
	}
	w.key("id").text(o.ID)
	w.key("outcome").text(o.Outcome)
	w.close('}')
}

func (r *reader) labelOutcome(object token, o *LabelOutcome) {
	e := r.entry(object)
	*o = LabelOutcome{Seq: e.seq, ID: e.id, Outcome: e.outcome}
}

func (w *writer) rejection(j *Rejection) {
	w.object(4)
	w.key("seq").count(j.Seq)
	w.key("index").count(uint64(j.Index))
	w.key("id").text(clip(j.ID, maxEcho))
	w.key("error").text(clip(j.Error, maxEcho))
	w.close('}')
}

func (r *reader) rejection(object token, j *Rejection) {
	e := r.entry(object)
	*j = Rejection{Seq: e.seq, Index: int(e.index), ID: e.id, Error: e.err}
}

func (w *writer) controlOutcome(o *ControlOutcome) {
	w.object(3 + present(o.Error != ""))
	w.key("seq").count(o.Seq)
	w.key("op").text(string(o.Op))
	w.key("count").count(uint64(o.Count))
	w.optional("error", clip(o.Error, maxEcho))
	w.close('}')
}

func (r *reader) controlOutcome(object token, o *ControlOutcome) {
	e := r.entry(object)
	*o = ControlOutcome{Seq: e.seq, Op: Op(e.op), Count: int(e.count), Error: e.err}
}

func (w *writer) event(e *Event) {
	w.object(1 + present(e.Detail != "", e.Snapshot != 0))
	w.key("kind").text(e.Kind)
	w.optional("detail", e.Detail)
	if e.Snapshot != 0 {
		w.key("snapshot").count(e.Snapshot)
	}
	w.close('}')
}

func (r *reader) event(object token, event *Event) {
	e := r.entry(object)
	*event = Event{Kind: e.kind, Detail: e.detail, Snapshot: e.snapshot}
}

// entry has the fields of every kind of feed entry but predictions.
type entry struct {
	seq, index, count, snapshot        uint64
	id, outcome, op, kind, detail, err string
}

func (r *reader) entry(object token) (e entry) {
	for r.more(&object) {
		switch key, value := r.key(), r.next(); key {
		case "seq":
			e.seq = r.count(key, value)
		case "index":
			e.index = r.count(key, value)
		case "count":
			e.count = r.count(key, value)
		case "snapshot":
			e.snapshot = r.count(key, value)
		case "id":
			e.id = r.text(key, value)
		case "outcome":
			e.outcome = r.text(key, value)
		case "op":
			e.op = r.text(key, value)
		case "kind":
			e.kind = r.text(key, value)
		case "detail":
			e.detail = r.text(key, value)
		case "error":
			e.err = r.text(key, value)
		default:
			r.ignore(value)
		}
	}
	return e
}
