package stream

import (
	"bytes"

	"github.com/vmihailenco/msgpack/v5"
)

// Prediction is the answer for one point.
type Prediction struct {
	ID         string
	Label      string // empty, and null on the wire, for an abstention
	Confidence float32
	Scores     [3]Score // best first; unused entries have no Class
	Reason     string   // why the model abstains
	Error      string   // in a reply to predict only: why the point was refused
	Warning    string   // names fields that are new to the model, or unusually missing
}

func (w *writer) prediction(p *Prediction) {
	scores := 0
	for scores < len(p.Scores) && p.Scores[scores].Class != "" {
		scores++
	}
	confident := p.Label != "" || p.Confidence != 0
	w.object(1 + present(p.ID != "", confident, scores > 0, p.Reason != "", p.Error != "", p.Warning != ""))
	w.optional("id", p.ID)
	w.key("label").textOrNull(p.Label)
	if confident {
		w.key("confidence").float(p.Confidence)
	}
	if scores > 0 {
		w.key("scores").object(scores)
		for _, score := range p.Scores[:scores] {
			w.textKey(score.Class).float(score.Value)
		}
		w.close('}')
	}
	w.optional("reason", p.Reason)
	w.optional("error", p.Error)
	w.optional("warning", p.Warning)
	w.close('}')
}

func (r *reader) prediction(object token, p *Prediction) {
	for r.more(&object) {
		switch key, value := r.key(), r.next(); key {
		case "id":
			p.ID = r.text(key, value)
		case "label":
			p.Label = r.text(key, value)
		case "confidence":
			p.Confidence = r.float(key, value)
		case "scores":
			for i := 0; r.is(key, value, kindObject) && r.more(&value); i++ {
				score := Score{Class: r.key()}
				if score.Value = r.float("a score", r.next()); i < len(p.Scores) {
					p.Scores[i] = score
				}
			}
		case "reason":
			p.Reason = r.text(key, value)
		case "warning":
			p.Warning = r.text(key, value)
		case "error":
			p.Error = r.text(key, value)
		default:
			r.ignore(value)
		}
	}
}

func (p *Prediction) encode(enc Encoding) []byte {
	w := newWriter(nil, enc)
	w.prediction(p)
	return w.finish()
}

func (p *Prediction) decode(body []byte) error {
	*p = Prediction{}
	return decodeObject(body, func(r *reader, object token) { r.prediction(object, p) })
}

// MarshalJSON returns the prediction's wire form.
func (p Prediction) MarshalJSON() ([]byte, error) { return p.encode(JSON), nil }

// UnmarshalJSON reads the prediction's wire form.
func (p *Prediction) UnmarshalJSON(body []byte) error {
	if string(body) == "null" {
		return nil
	}
	return p.decode(bytes.Clone(body))
}

// MarshalMsgpack returns the prediction's wire form.
func (p Prediction) MarshalMsgpack() ([]byte, error) { return p.encode(MsgPack), nil }

// DecodeMsgpack reads the prediction's wire form.
func (p *Prediction) DecodeMsgpack(d *msgpack.Decoder) error {
	body, err := d.DecodeRaw()
	if err != nil {
		return err
	}
	return p.decode(body)
}

// PredictReply answers predict, with a prediction for each point in the order
// asked. A refused point has its Error set. If every point is refused, the
// reply is a [Failure] instead.
type PredictReply struct {
	Predictions []Prediction `json:"predictions"`
	Seq         uint64       `json:"seq"` // the last input message that the answering process had learned
}

// AppendPredictReply appends a reply to predict. It is quicker than [Marshal].
func AppendPredictReply(dst []byte, enc Encoding, reply *PredictReply) []byte {
	w := newWriter(dst, enc)
	w.object(2)
	writeList(w.key("predictions"), reply.Predictions, (*writer).prediction)
	w.key("seq").count(reply.Seq)
	w.close('}')
	return w.finish()
}
