// Package synth makes small labelled data sets of known shape, for tests.
// The same arguments always give the same points, and the classes come in random order.
package synth

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/wickml/wick/internal/math/vec"
)

// Data is a list of points and their classes, which are called "0", "1", and so on.
type Data struct {
	X      vec.Matrix
	Labels []string
}

// Vectors returns the rows of d.X.
func (d Data) Vectors() []vec.Vector {
	xs := make([]vec.Vector, d.X.Rows)
	for i := range xs {
		xs[i].Floats = d.X.Row(i)
	}
	return xs
}

// FirstLabels returns d.Labels with all but the first few of each class blanked.
func (d Data) FirstLabels(perClass int) []string {
	kept, seen := make([]string, len(d.Labels)), map[string]int{}
	for i, label := range d.Labels {
		if seen[label]++; seen[label] <= perClass {
			kept[i] = label
		}
	}
	return kept
}

// Moons returns n points on two interlocking half circles of radius 1.
// Noise, here and below, is the standard deviation added to each coordinate.
func Moons(n int, noise float64, seed uint64) Data {
	return generate(n, 2, 2, noise, seed, func(x []float32, _, class int, rng *rand.Rand) {
		sin, cos := math.Sincos(math.Pi * rng.Float64())
		if class == 1 {
			sin, cos = 0.5-sin, 1-cos
		}
		x[0], x[1] = float32(cos), float32(sin)
	})
}

// Spirals returns n points on two interleaved spirals, whose arms lie 1 apart and make one and a half turns.
// The whole figure rotates by the given number of turns between the first point and the last.
func Spirals(n int, noise, rotations float64, seed uint64) Data {
	const inner, outer = 0.5, 3.5
	return generate(n, 2, 2, noise, seed, func(x []float32, i, class int, rng *rand.Rand) {
		radius := math.Sqrt(inner*inner + (outer*outer-inner*inner)*rng.Float64()) // even along the arm
		sin, cos := math.Sincos(math.Pi * (radius + float64(class) + 2*rotations*float64(i)/float64(n)))
		x[0], x[1] = float32(radius*cos), float32(radius*sin)
	})
}

// Blobs returns n points around the given centres, a class for each.
func Blobs(n int, centers [][]float32, noise float64, seed uint64) Data {
	return generate(n, len(centers[0]), len(centers), noise, seed, func(x []float32, _, class int, _ *rand.Rand) {
		copy(x, centers[class])
	})
}

// Centers returns centres for Blobs, with standard normal coordinates.
func Centers(classes, width int, seed uint64) [][]float32 {
	d := generate(classes, width, 1, 1, ^seed, func([]float32, int, int, *rand.Rand) {})
	centers := make([][]float32, classes)
	for i := range centers {
		centers[i] = d.X.Row(i)
	}
	return centers
}

// generate gives each class an equal share of n points, which place puts where they would lie without noise.
func generate(n, width, classes int, noise float64, seed uint64, place func(x []float32, i, class int, rng *rand.Rand)) Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := Data{vec.NewMatrix(n, width), make([]string, n)}
	for i, p := range rng.Perm(n) {
		x, class := d.X.Row(i), p%classes
		place(x, i, class, rng)
		for j := range x {
			x[j] += float32(noise * rng.NormFloat64())
		}
		d.Labels[i] = strconv.Itoa(class)
	}
	return d
}
