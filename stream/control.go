package stream

// Op is what a [Control] does.
type Op string

// The operations, each with the fields of [Control] that it needs.
const (
	OpWithdraw Op = "withdraw" // Source: retract every label from it
	OpConfirm  Op = "confirm"  // ID: its label is right, so stop doubting it
	OpRename   Op = "rename"   // From, To: rename a class, or merge it into another
	OpErase    Op = "erase"    // ID: forget the point, its note and its label
	OpRollback Op = "rollback" // Snapshot: return to that version
)

// Control is a change to a model that is neither a point nor a label.
type Control struct {
	Op       Op     `json:"op"`
	ID       string `json:"id,omitempty"`
	Source   string `json:"source,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Snapshot uint64 `json:"snapshot,omitempty"`

	// Err is set by decoding if the control must be refused. It is never sent.
	Err error `json:"-"`
}

// DecodeControls appends the controls of a message to dst, as [Decoder.Points] does points.
func DecodeControls(dst []Control, body []byte) ([]Control, error) {
	return decodeBatch(dst, body, (*reader).control, func(c *Control, err error) { c.Err = err })
}

func (r *reader) control(object token, c *Control) {
	for r.more(&object) {
		switch key, value := r.key(), r.next(); key {
		case "op":
			c.Op = Op(clip(r.text(key, value), 32))
		case "id":
			c.ID = r.text(key, value)
		case "source":
			c.Source = r.text(key, value)
		case "from":
			c.From = r.text(key, value)
		case "to":
			c.To = r.text(key, value)
		case "snapshot":
			c.Snapshot = r.count(key, value)
		default:
			r.ignore(value)
		}
	}
	need := func(given bool, fields string) {
		if !given {
			r.refusef("%s needs %s", c.Op, fields)
		}
	}
	switch c.Op {
	case OpWithdraw:
		need(c.Source != "", "a source")
	case OpConfirm, OpErase:
		need(c.ID != "", "an id")
	case OpRename:
		need(c.From != "" && c.To != "", "from and to")
	case OpRollback:
		need(c.Snapshot != 0, "a snapshot")
	default:
		r.refusef("op %q is not one of withdraw, confirm, rename, erase and rollback", c.Op)
	}
}
