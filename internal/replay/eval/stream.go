package eval

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/online"
)

// Stream is a data set in the order that a learner will see it, with the truth that it will not.
// A position counts points from the start of the stream.
type Stream struct {
	set      *dataset.Set
	scenario Scenario
	variants int     // of each row in one pass: 1, or the 9 shifts
	items    []int32 // at each position, row*variants + variant
	truth    []int32 // at each position, a place in set.Classes, or -1
	passLen  int
	newClass int32 // -1 if none is held back
}

// The purposes of random numbers. Each has its own generator, so that adding
// noise, say, changes neither the order nor which labels are revealed.
const (
	forOrder = iota + 1
	forRevealing
	forNoise
	forDrift
)

func (s *Stream) random(purpose uint64) *rand.Rand {
	return rand.New(rand.NewPCG(s.scenario.Seed, purpose*0x9e3779b97f4a7c15))
}

// NewStream orders the rows of set.
func NewStream(set *dataset.Set, scenario Scenario) (*Stream, error) {
	if err := scenario.Check(); err != nil {
		return nil, err
	}
	s := &Stream{set: set, scenario: scenario, variants: 1, newClass: -1}
	if scenario.Shifts {
		if set.Info.Image[0] == 0 {
			return nil, errors.New("--shifts needs images; give their shape with --image, such as 28x28")
		}
		s.variants = len(shifts)
	}
	classes, err := s.keptClasses()
	if err != nil {
		return nil, err
	}
	if len(classes) < 2 && (scenario.LabelNoise > 0 || scenario.Drift != "") {
		return nil, errors.New("--label-noise and --drift need at least two classes")
	}
	if err := s.order(classes); err != nil {
		return nil, err
	}
	if scenario.Drift == NewClass {
		if err := s.holdBack(classes); err != nil {
			return nil, err
		}
	}
	s.truth = make([]int32, len(s.items))
	for at := range s.truth {
		s.truth[at] = set.Class[s.row(at)]
	}
	if scenario.Drift == Permute {
		s.permute(classes)
	}
	return s, nil
}

func (s *Stream) class(name string) (int32, error) {
	i := slices.Index(s.set.Classes, name)
	if i < 0 {
		return 0, fmt.Errorf("%s has no class %q", s.set.Info.Name, name)
	}
	return int32(i), nil
}

// keptClasses returns the classes in the stream, in order.
func (s *Stream) keptClasses() (kept []int32, err error) {
	if len(s.scenario.Classes) == 0 {
		for i := range s.set.Classes {
			kept = append(kept, int32(i))
		}
	}
	for _, name := range s.scenario.Classes {
		class, err := s.class(name)
		if err != nil {
			return nil, err
		}
		kept = append(kept, class)
	}
	slices.Sort(kept)
	return slices.Compact(kept), nil
}

func (s *Stream) order(classes []int32) error {
	passes := max(s.scenario.Repeat, 1)
	if passes > math.MaxInt32/s.variants/s.set.Len() {
		return fmt.Errorf("a stream can have at most %d points", math.MaxInt32)
	}
	s.items = make([]int32, 0, s.set.Len()*s.variants)
	for row, class := range s.set.Class {
		if len(s.scenario.Classes) == 0 || slices.Contains(classes, class) {
			for variant := range s.variants {
				s.items = append(s.items, int32(row*s.variants+variant))
			}
		}
	}
	if s.passLen = len(s.items); passes > 1 {
		s.items = slices.Repeat(s.items, passes)
	}
	rng := s.random(forOrder)
	for pass := range slices.Chunk(s.items, s.passLen) {
		s.shuffle(pass, rng)
	}
	return nil
}

func (s *Stream) shuffle(items []int32, rng *rand.Rand) {
	for i := len(items) - 1; i > 0 && !s.scenario.NoShuffle; i-- {
		j := rng.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// holdBack moves all of one class into the second half.
func (s *Stream) holdBack(classes []int32) (err error) {
	if s.scenario.Repeat > 1 {
		return errors.New("--drift new-class cannot be used with --repeat")
	}
	if s.newClass = classes[len(classes)-1]; s.scenario.NewClass != "" {
		if s.newClass, err = s.class(s.scenario.NewClass); err != nil {
			return err
		}
	}
	var first, second []int32
	for at, item := range s.items {
		if len(first) < s.half() && s.set.Class[s.row(at)] != s.newClass {
			first = append(first, item)
		} else {
			second = append(second, item)
		}
	}
	if len(first) < s.half() || !slices.Contains(classes, s.newClass) {
		return fmt.Errorf("class %q must be in the stream, and at most half of it, to be held back", s.set.Classes[s.newClass])
	}
	s.shuffle(second, s.random(forDrift))
	s.items = append(first, second...) //nolint:gocritic // first is not used again
	return nil
}

// permute gives each class another one's name in the second half.
func (s *Stream) permute(classes []int32) {
	renamed := make([]int32, len(s.set.Classes))
	cycle := s.random(forDrift).Perm(len(classes))
	for i, from := range cycle {
		renamed[classes[from]] = classes[cycle[(i+1)%len(cycle)]]
	}
	for at := s.half(); at < s.Len(); at++ {
		if s.truth[at] >= 0 {
			s.truth[at] = renamed[s.truth[at]]
		}
	}
}

// Len returns the number of points.
func (s *Stream) Len() int { return len(s.items) }

func (s *Stream) half() int { return s.Len() / 2 }

func (s *Stream) row(at int) int {
	if s.variants == 1 {
		return int(s.items[at])
	}
	return int(s.items[at]) / len(shifts)
}

// appendID appends a point's id: its row's, with a number after it if the row comes more than once.
func (s *Stream) appendID(dst []byte, at int) []byte {
	dst = s.set.AppendID(dst, s.row(at))
	if s.variants == 1 && s.passLen == s.Len() {
		return dst
	}
	return strconv.AppendInt(append(dst, '/'), int64(at/s.passLen*s.variants+int(s.items[at])%s.variants), 10)
}

func (s *Stream) id(at int) string { return string(s.appendID(nil, at)) }

// point returns a point without its id or label.
func (s *Stream) point(at int, room *vec.Vector) online.Point {
	p := pointOf(s.set, s.row(at))
	p.X = s.vector(at, room)
	return p
}

func pointOf(set *dataset.Set, row int) online.Point {
	return online.Point{X: set.X(row), Columns: set.Info.Columns, Fields: set.Fields(row), Note: set.Note(row)}
}

// vector returns a point's values. A shifted image is made in room.
func (s *Stream) vector(at int, room *vec.Vector) vec.Vector {
	x := s.set.X(s.row(at))
	if s.variants == 1 {
		return x
	}
	by, columns := shifts[int(s.items[at])%len(shifts)], s.set.Info.Image[1]
	if x.Bytes != nil {
		return vec.Vector{Bytes: shift(&room.Bytes, x.Bytes, columns, by)}
	}
	return vec.Vector{Floats: shift(&room.Floats, x.Floats, columns, by)}
}

type offset struct{ down, right int }

var shifts = [...]offset{{0, 0}, {-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 1}, {1, -1}, {1, 0}, {1, 1}}

// shift appends a moved copy of image to room, and returns it. Pixels that come in are 0.
func shift[T any](room *[]T, image []T, columns int, by offset) []T {
	start := len(*room)
	*room = append(*room, make([]T, len(image))...)
	moved := slices.Clip((*room)[start:])
	if n := by.down*columns + by.right; n >= 0 {
		copy(moved[min(n, len(image)):], image)
	} else {
		copy(moved, image[min(-n, len(image)):])
	}
	if by.right != 0 { // one column has wrapped around from the other side
		var zero T
		for i := (columns - 1) * (1 - by.right) / 2; i < len(moved); i += columns {
			moved[i] = zero
		}
	}
	return moved
}
