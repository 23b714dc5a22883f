package evidence

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
)

// Sizes holds, by class, the number of labels and their total mass.
type Sizes struct{ Count, Mass []float32 }

// NewSizes returns the sizes of some classes without labels.
func NewSizes(classes int) Sizes { return Sizes{make([]float32, classes), make([]float32, classes)} }

// Add counts a label.
func (s Sizes) Add(l *Label) {
	s.Count[l.Class]++
	s.Mass[l.Class] += l.Mass()
}

// SizesOf returns the sizes of the given number of classes.
func SizesOf(labels []*Label, classes int) Sizes {
	sizes := NewSizes(classes)
	for _, l := range labels {
		sizes.Add(l)
	}
	return sizes
}

// SpreadSizes returns the sizes of the classes among the labels that are spread.
func (l *Lesson) SpreadSizes() Sizes {
	if len(l.Spread) == len(l.Labels) {
		return l.Sizes
	}
	return SizesOf(l.Spread, l.Classes)
}

// LogPrior returns the logarithm of a class's mass, with two labels more, since few say little of its size.
func LogPrior(mass float32) float32 { return num.Log(mass + 2) }

// LogPriors returns the [LogPrior] of each class.
func (s Sizes) LogPriors() []float32 {
	priors := make([]float32, len(s.Mass))
	for class, mass := range s.Mass {
		priors[class] = LogPrior(mass)
	}
	return priors
}

// Scale returns the factor for each class's column of a diffusion, padded, that gives every
// class the same mass. The other sources know the classes' sizes.
func (s Sizes) Scale() []float32 {
	scale := make([]float32, num.Padded(len(s.Count)))
	for class, count := range s.Count {
		if count > 0 {
			// A class whose labels are all in doubt must not be scaled back up.
			scale[class] = 1 / max(s.Mass[class], count/10)
		}
	}
	return scale
}

const (
	// lateByChance is the chance of taking any class for late when none is.
	lateByChance = 0.02
	// mostBoost bounds the factor for a class that has only just come.
	mostBoost = 6
)

// Newcomers returns for each class the length of the stream over that of the part
// since its first label: or 1, if chance explains that. The graph and the network are
// built from the whole stream, and take a late class for rarer than it now is.
func Newcomers(labels []*Label, sizes Sizes) []float32 {
	classes := len(sizes.Count)
	boost, first := slices.Repeat([]float32{1}, classes), slices.Repeat([]int{math.MaxInt}, classes)
	young := func(count float32) bool { return count > 1 && count < 256 }
	if !slices.ContainsFunc(sizes.Count, young) {
		return boost
	}
	for _, l := range labels {
		first[l.Class] = min(first[l.Class], l.Number)
	}
	var numbers []int
	for i := len(labels) - 1; i >= 0; i -= 1 + len(labels)/1024 {
		numbers = append(numbers, labels[i].Number)
	}
	slices.Sort(numbers)
	for class, count := range sizes.Count {
		early, _ := slices.BinarySearch(numbers, first[class])
		share := float32(len(numbers)-early+1) / float32(len(numbers)+1)
		if young(count) && num.Pow(share, count) < lateByChance/float32(classes) {
			boost[class] = min(1/share, mostBoost)
		}
	}
	return boost
}
