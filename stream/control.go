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

	// Err is set by decoding if the control must be refused. It is never sent.
	Err error `json:"-"`
}

// DecodeControls appends the controls of a message to dst, as [Decoder.Points] does points.
func DecodeControls(dst []Control, body []byte) ([]Control, error) {
	return decodeBatch(dst, body, (*reader).control, func(c *Control, err error) { c.Err = err })
}

func (r *reader) control(object token, c *Control) {
	var m struct {
		Op       scalar `json:"op"`
		ID       scalar `json:"id"`
		Source   scalar `json:"source"`
		From     scalar `json:"from"`
		To       scalar `json:"to"`
		Snapshot scalar `json:"snapshot"`

		Precision scalar `json:"precision"`
	}
	r.library(object, &m)
	*c = Control{
		Op: Op(clip(m.Op.name(r, "op"), 32)), ID: m.ID.name(r, "id"), Source: m.Source.name(r, "source"),
		From: m.From.name(r, "from"), To: m.To.name(r, "to"), Snapshot: m.Snapshot.count(r, "snapshot"),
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
	case OpSet:
		precision, ok := m.Precision.number()
		if need(ok && precision >= 0 && precision < 1, "a precision, a number from 0 to below 1"); r.problem == nil {
			c.Precision = &precision
		}
	case OpRollback:
		need(c.Snapshot != 0, "a snapshot")
	default:
		r.refusef("op %q is not one of withdraw, confirm, rename, erase, set and rollback", c.Op)
	}
}
