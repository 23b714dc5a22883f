package ridge

import (
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Gamma returns the kernel sharpness at which a typical pair of the points has
// a similarity of exp(-2).
func Gamma(points vec.Matrix) float32 {
	var distances []float32
	for i := range min(points.Rows*(points.Rows-1), 512) {
		a := i % points.Rows
		b := (a + 1 + int(num.Mix(uint64(i))%uint64(points.Rows-1))) % points.Rows
		if d := vec.SqDist(points.Row(a), points.Row(b)); d > 1e-12 {
			distances = append(distances, d)
		}
	}
	if len(distances) == 0 {
		return 1
	}
	return 2 / num.Quantile(distances, 0.5)
}

// Losses returns each point's squared error when it is left out of the fit.
func Losses(p Problem, gamma float32) []float32 {
	var heldOut vec.Matrix
	Fit(p, gamma, &heldOut)
	targets := p.targets()
	losses := make([]float32, len(p.Class))
	for i := range losses {
		losses[i] = p.weight(i) * vec.SqDist(heldOut.Row(i), targets.Row(i))
	}
	return losses
}

// Advantage returns by how many standard errors the losses in a lie below those
// in b, point for point.
func Advantage(a, b []float32) float32 {
	n := float32(len(a))
	mean := (vec.Sum(b) - vec.Sum(a)) / n
	variance := max(vec.SqDist(a, b)/n-mean*mean, 1e-6)
	return mean / num.Sqrt(variance/n)
}

// BestGamma sharpens [Gamma] for as long as leave-one-out error clearly falls.
func BestGamma(p Problem) float32 {
	gamma := Gamma(p.Points)
	if p.Points.Rows < 16 {
		return gamma
	}
	losses := Losses(p, gamma)
	for range 5 {
		sharper := Losses(p, 3*gamma)
		if Advantage(sharper, losses) < 1 {
			break
		}
		gamma, losses = 3*gamma, sharper
	}
	return gamma
}

// Balanced returns the places of at most limit labels: the newest of each class,
// in as equal numbers as the classes allow. Places are in rising order.
func Balanced(class []int32, classes, limit int) []int {
	counts := make([]int, classes)
	for _, c := range class {
		counts[c]++
	}
	quota := make([]int, classes)
	total := min(limit, len(class))
	for left := total; left > 0; {
		for c := range quota {
			if left > 0 && quota[c] < counts[c] {
				quota[c]++
				left--
			}
		}
	}
	places := make([]int, total)
	for i := len(class) - 1; total > 0; i-- {
		if quota[class[i]] > 0 {
			quota[class[i]]--
			total--
			places[total] = i
		}
	}
	return places
}
