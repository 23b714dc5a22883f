package evidence

import (
	"slices"
	"sort"

	"github.com/wickml/wick/internal/math/num"
)

// held is a memory's own copy of what it reads of its labels, oldest first.
type held struct {
	turns   []int
	classes []int32
	trust   []float32
}

func (h *held) reset(labels []*Label) {
	h.turns, h.classes, h.trust = h.turns[:0], h.classes[:0], h.trust[:0]
	for _, l := range labels {
		h.add(l)
	}
}

func (h *held) add(l *Label) {
	h.turns, h.classes, h.trust = append(h.turns, l.Turn), append(h.classes, l.Class), append(h.trust, l.Trust)
}

// before returns the number of labels whose turn is lower than the given one.
func (h *held) before(turn int) int {
	if n := len(h.turns); n == 0 || h.turns[n-1] < turn {
		return n
	}
	return sort.SearchInts(h.turns, turn)
}

func (h *held) clone() held {
	return held{slices.Clone(h.turns), slices.Clone(h.classes), slices.Clone(h.trust)}
}

const (
	// ageUnit is the age, in labels, at which a label starts to count as old.
	ageUnit = 16
	// oldest is the age past which labels grow no older.
	oldest = 1 << 13
)

// ageing returns (1 + age/ageUnit) to the given power, for each age from oldest-1 down
// to 0. A power of the age has no time scale, so it suits slow and quick change alike.
func ageing(power float32) []float32 {
	factors := make([]float32, oldest)
	for i := range factors {
		factors[i] = num.Pow(1+float32(oldest-1-i)/ageUnit, power)
	}
	return factors
}
