package stream

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxBatch is the most points, labels or controls that one message may hold.
const MaxBatch = 1 << 18

var (
	errNotObject = errors.New("expected an object")
	errNoObjects = errors.New(`a message is an object, such as {"x": [1, 2]}, or an array of objects`)
	errTooMany   = fmt.Errorf("a message may hold at most %d objects", MaxBatch)
)

// A reader reads the fields of objects. A field that breaks a rule spoils only
// its own object: the first such problem is kept, and reading goes on.
type reader struct {
	scanner
	problem error
}

func (r *reader) refuse(err error) {
	if r.problem == nil {
		r.problem = err
	}
}

func (r *reader) refusef(format string, args ...any) {
	if r.problem == nil {
		r.problem = fmt.Errorf(format, args...)
	}
}

// takeProblem ends an object.
func (r *reader) takeProblem() error {
	err := r.problem
	r.problem = nil
	return err
}

// ignore passes over a value that is not wanted.
func (r *reader) ignore(t token) { r.refuse(r.skip(t)) }

func (r *reader) wrongType(field string, t token, want string) {
	r.refusef("%s is %v; it must be %s", field, t.kind, want)
	r.ignore(t)
}

// is reports whether a value is of the wanted kind. Null is no problem, but is not wanted.
func (r *reader) is(field string, t token, want kind) bool {
	if t.kind != want && t.kind != kindNull {
		r.wrongType(field, t, want.String())
	}
	return t.kind == want
}

// maxExact bounds the floats that can stand for only one integer.
const maxExact = 1 << 53

// text reads a string. A whole number is its decimal text, so that 1, 1.0 and
// "1" are one class. Null is "", and so is NaN, which is how pandas says null.
func (r *reader) text(field string, t token) string {
	switch t.kind {
	case kindNull:
		return ""
	case kindString, kindBinary:
		if !utf8.ValidString(t.text) {
			r.refusef("%s is not valid UTF-8", field)
			return ""
		}
		return t.text
	case kindBool:
		return strconv.FormatBool(t.bits == 1)
	case kindInt:
		return strconv.FormatInt(int64(t.bits), 10)
	case kindUint:
		return strconv.FormatUint(t.bits, 10)
	case kindLiteral:
		if !strings.ContainsAny(t.text, ".eE") && t.text != "-0" {
			return t.text
		}
	}
	switch f, ok := t.number(); {
	case !ok:
		r.wrongType(field, t, "a string or a whole number")
	case math.IsNaN(f):
	case f != math.Trunc(f) || math.Abs(f) >= maxExact:
		r.refusef("%s %v is not an exact whole number; send it as a string", field, f)
	default:
		return strconv.FormatInt(int64(f), 10)
	}
	return ""
}

// count reads a whole number that is not negative. Null is 0.
func (r *reader) count(field string, t token) uint64 {
	f, ok := t.number()
	if t.kind != kindNull && (!ok || f < 0 || f != math.Trunc(f) || f >= maxExact) {
		r.refusef("%s must be a whole number, 0 or more", field)
		r.ignore(t)
		return 0
	}
	return uint64(f)
}

func (r *reader) float(field string, t token) float32 {
	f, ok := t.float32()
	if !ok && t.kind != kindNull {
		r.wrongType(field, t, "a number")
	}
	return f
}

// decodeBatch appends an item for each object of a body that holds one object
// or an array of them. read fills an item; spoil records why it is no good.
// If the body as a whole is no good, dst is returned as it came.
func decodeBatch[T any](dst []T, body []byte, read func(*reader, token, *T), spoil func(*T, error)) ([]T, error) {
	r := &reader{scanner: newScanner(body)}
	start, objects := len(dst), 0
	add := func(t token) {
		var zero T
		dst = append(dst, zero)
		item := &dst[len(dst)-1]
		if t.kind == kindObject {
			objects++
			read(r, t, item)
		} else {
			r.refuse(errNotObject)
			r.ignore(t)
		}
		spoil(item, r.takeProblem())
	}
	if top := r.next(); top.kind != kindArray {
		add(top)
	} else {
		for r.more(&top) {
			if len(dst)-start == MaxBatch {
				return dst[:start], errTooMany
			}
			add(r.next())
		}
	}
	if err := r.end(); err != nil {
		return dst[:start], err
	}
	if objects == 0 && len(dst) > start {
		return dst[:start], errNoObjects
	}
	return dst, nil
}

// decodeObject reads a body that holds one object.
func decodeObject(body []byte, read func(*reader, token)) error {
	r := &reader{scanner: newScanner(body)}
	if top := r.next(); top.kind == kindObject {
		read(r, top)
	} else {
		r.refuse(errNotObject)
		r.ignore(top)
	}
	if err := r.end(); err != nil {
		return err
	}
	return r.problem
}

// clip shortens users' text for a message about it.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
