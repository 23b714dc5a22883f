package stream

// Op is what a [Control] does.
type Op string

// The operations, each with the fields of [Control] that it needs.
const (
	OpWithdraw Op = "withdraw" // Source: retract every label from it
	OpConfirm  Op = "confirm"  // ID: its label is right, so stop doubting it; it takes Undo and If
	OpSkip     Op = "skip"     // ID: keep it out of queries; it takes Undo
	OpOffer    Op = "offer"    // IDs: keep them labellable for a week; queries sends this, and it has no outcome
	OpRename   Op = "rename"   // From, To: rename a class, or merge it into another
	OpErase    Op = "erase"    // ID: forget the point, its note and its label
	OpRollback Op = "rollback" // Snapshot: return to that version
	OpSet      Op = "set"      // Precision: ask for it from now on; 0 asks for none
)

// Control is a change to a model that is neither a point nor a label.
type Control struct {
	Op       Op     `json:"op"`
	ID       string `json:"id,omitempty"`
	Source   string `json:"source,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Snapshot uint64 `json:"snapshot,omitempty"`

	Precision *float64 `json:"precision,omitempty"`

	IDs  []string `json:"ids,omitempty"`
	Undo bool     `json:"undo,omitempty"`
	If   *string  `json:"if_label,omitempty"` // as in a [Label]

	// Err is set by decoding if the control must be refused. It is never sent.
	Err error `json:"-"`
}

// DecodeControls appends the controls of a message to dst, as [Decoder.Points] does points.
func DecodeControls(dst []Control, body []byte) ([]Control, error) {
	return decodeBatch(dst, body, (*reader).control, func(c *Control, err error) { c.Err = err })
}

func (r *reader) control(object token, c *Control) {
	var precision token
	for r.more(&object) {
		switch key, value := r.key(), r.next(); key {
		case "op":
			c.Op = Op(clip(r.text(key, value), 32))
		case "id":
			c.ID = r.text(key, value)
		case "ids":
			for r.is(key, value, kindArray) && r.more(&value) {
				c.IDs = append(c.IDs, r.text("an id", r.next()))
			}
		case "source":
			c.Source = r.text(key, value)
		case "from":
			c.From = r.text(key, value)
		case "to":
			c.To = r.text(key, value)
		case "snapshot":
			c.Snapshot = r.count(key, value)
		case "undo":
			c.Undo = r.is(key, value, kindBool) && value.bits == 1
		case "if_label":
			c.If = new(r.text(key, value))
		case "precision":
			precision = value
			r.ignore(value)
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
	case OpConfirm, OpSkip, OpErase:
		need(c.ID != "", "an id")
	case OpOffer:
		need(c.IDs != nil, "ids")
	case OpRename:
		need(c.From != "" && c.To != "", "from and to")
	case OpSet:
		precision, ok := precision.number()
		if need(ok && precision >= 0 && precision < 1, "a precision, a number from 0 to below 1"); r.problem == nil {
			c.Precision = &precision
		}
	case OpRollback:
		need(c.Snapshot != 0, "a snapshot")
	default:
		r.refusef("op %q is not one of withdraw, confirm, skip, offer, rename, erase, set and rollback", c.Op)
	}
}
