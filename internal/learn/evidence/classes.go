package evidence

import "github.com/wickml/wick/internal/math/num"

// Sizes holds, by class, the number of labels and their total mass.
type Sizes struct{ Count, Mass []float32 }

// SizesOf returns the sizes of the given number of classes.
func SizesOf(labels []*Label, classes int) Sizes {
	sizes := Sizes{make([]float32, classes), make([]float32, classes)}
	for _, l := range labels {
		sizes.Count[l.Class]++
		sizes.Mass[l.Class] += l.Mass()
	}
	return sizes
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
func Newcomers(labels []*Label, classes int) []float32 {
	first, count := make([]int, classes), make([]float32, classes)
	for _, l := range labels {
		if count[l.Class]++; count[l.Class] == 1 || l.Number < first[l.Class] {
			first[l.Class] = l.Number
		}
	}
	boost, stride := make([]float32, classes), 1+len(labels)/1024
	for class := range boost {
		var late, all float32
		for i := len(labels) - 1; i >= 0 && count[class] > 1 && count[class] < 256; i -= stride {
			if all++; labels[i].Number >= first[class] {
				late++
			}
		}
		boost[class] = 1
		if share := (late + 1) / (all + 1); num.Pow(share, count[class]) < lateByChance/float32(classes) {
			boost[class] = min(1/share, mostBoost)
		}
	}
	return boost
}
