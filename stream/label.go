package stream

import "errors"

// Label gives a point its class, before or after the point arrives.
type Label struct {
	ID     string
	Label  string // empty retracts the point's label; it is null on the wire
	Source string // who or what gave the label

	// Err is set by decoding if the label must be rejected. It is never sent.
	Err error
}

var (
	errNoID    = errors.New("id is missing")
	errNoLabel = errors.New(`label is missing or empty; to retract, send "label": null`)
)

// DecodeLabels appends the labels of a message to dst, as [Decoder.Points] does points.
func DecodeLabels(dst []Label, body []byte) ([]Label, error) {
	return decodeBatch(dst, body, (*reader).label, func(l *Label, err error) { l.Err = err })
}

func (r *reader) label(object token, l *Label) {
	retracts := false
	for r.more(&object) {
		switch key, value := r.key(), r.next(); key {
		case "id":
			l.ID = r.text(key, value)
		case "label":
			l.Label, retracts = r.text(key, value), value.kind == kindNull
		case "source":
			l.Source = r.text(key, value)
		default:
			r.ignore(value)
		}
	}
	if l.ID == "" {
		r.refuse(errNoID)
	}
	// A misspelt field or a blank cell must not undo a label.
	if l.Label == "" && !retracts {
		r.refuse(errNoLabel)
	}
}

func (w *writer) label(l *Label) {
	w.object(2 + present(l.Source != ""))
	w.key("id").text(l.ID)
	w.key("label").textOrNull(l.Label)
	w.optional("source", l.Source)
	w.close('}')
}

// AppendLabels appends a message that holds the labels.
func AppendLabels(dst []byte, enc Encoding, labels []Label) []byte {
	w := newWriter(dst, enc)
	writeList(w, labels, (*writer).label)
	return w.finish()
}
