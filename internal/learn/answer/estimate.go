package answer

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/report"
)

const (
	// reach is the half width of the estimate's interval, in standard errors.
	reach = 2
	// stretches is the number of parts of the recent points whose errors are compared.
	stretches = 8
)

// Estimate returns the error to expect on points like the recent ones, given by their
// shares in order, or nil if too few labels have tried the model.
func (p *Policy) Estimate(view pool.View, recent []float32) *report.Estimate {
	c := &p.views[view]
	if c.count < pool.LeastRecords || len(recent) < stretches || p.classes == 0 {
		return nil
	}
	var all average
	var parts [stretches]float64
	for k := range parts {
		var own average
		for _, share := range recent[k*len(recent)/stretches : (k+1)*len(recent)/stretches] {
			if share > 0 {
				own.add(&c.forecast, share, 1)
			} else {
				own.size++
			}
		}
		parts[k] = own.right / own.size
		weight := float64((k + 1) * (k + 1)) // the newest were answered by the model most like today's
		all.size, all.right = all.size+weight*own.size, all.right+weight*own.right
		all.slope.add(weight, &own.slope)
	}
	right, variance := all.moments(&c.forecast)
	variance += stat.Variance(parts[:], nil) // the next points may be easier or harder
	// On the arcsine scale, the variance of a share does not depend on its size.
	angle, spread := math.Acos(math.Sqrt(right)), reach*math.Sqrt(variance/(4*right*(1-right)))
	share := func(angle float64) float64 { return math.Pow(math.Sin(min(max(angle, 0), math.Pi/2)), 2) }
	return &report.Estimate{Error: share(angle), Low: share(angle - spread), High: share(angle + spread)}
}
