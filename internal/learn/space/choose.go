package space

import (
	"slices"

	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// trialLabels is how many labels a metric is tried on.
	trialLabels = 256
	// decisive is the lead, in standard errors, that overturns the first guess.
	decisive = 2
	// leastToWeigh is the number of labels that it takes to pick among many features of
	// one kind. With fewer, some feature parts the classes by chance.
	leastToWeigh = 48
)

// Labelled is a list of labelled vectors, oldest first.
type Labelled struct {
	packed.Source
	Class   []int32
	Weight  []float32
	Classes int
}

// Choose resolves Auto to a metric. The look of the sample gives a first guess,
// which stands unless another metric has a clearly lower leave-one-out error on
// the labels. It also returns the feature weights that Weighted needs: the
// given ones, or if they are nil, ones from each feature taken alone.
func Choose(metric Metric, sample packed.Source, labels Labelled, weights []float32) (Metric, []float32) {
	if metric != Auto && metric != Weighted {
		return metric, nil
	}
	stats := describe(sample.Spread(max(64, min(1024, 1<<16/sample.Width))).Matrix())
	places := ridge.Balanced(labels.Class, labels.Classes, trialLabels)
	raw := labels.Pick(places).Matrix()
	trial := ridge.Problem{Classes: labels.Classes}
	for _, place := range places {
		trial.Class = append(trial.Class, labels.Class[place])
		trial.Weight = append(trial.Weight, labels.Weight[place])
	}
	measured := func(metric Metric, weights []float32) ridge.Problem {
		p := trial
		p.Points = raw.Clone()
		stats.space(metric, sample.Width, weights).measure(p.Points)
		return p
	}
	scaled, given := measured(Scaled, nil), weights != nil
	if !given {
		weights = relevance(scaled, -1)
	}
	if metric == Weighted {
		return metric, weights
	}
	guess := stats.guess()
	if len(places) < 16 {
		return guess, weights
	}
	lossesUnder := func(metric Metric, weights []float32) []float32 {
		p := measured(metric, weights)
		return ridge.Losses(p, ridge.Gamma(p.Points))
	}
	losses := func(metric Metric) []float32 {
		if metric != Weighted || given {
			return lossesUnder(metric, weights)
		}
		// Among many features some fit the labels by chance, so each half of the
		// labels is scored under weights from the other half.
		even, odd := lossesUnder(metric, relevance(scaled, 0)), lossesUnder(metric, relevance(scaled, 1))
		for i := 1; i < len(even); i += 2 {
			even[i] = odd[i]
		}
		return even
	}
	metrics := slices.DeleteFunc([]Metric{Weighted, Raw, Scaled, Unit, Root}, func(m Metric) bool {
		return m != guess && (m.Angular() && sample.Width < 16 || m == Root && stats.negative ||
			m == Weighted && guess.Angular() && len(places) < leastToWeigh)
	})
	all := make([][]float32, len(metrics))
	vec.Parallel(len(metrics), 1, func(i, _ int) { all[i] = losses(metrics[i]) })
	guessed := all[slices.Index(metrics, guess)]
	// A small gain for a kernel says little of what a graph will do.
	best, least := guess, 0.95*vec.Sum(guessed)-0.02*float32(len(places))
	for i, rival := range all {
		if total := vec.Sum(rival); total < least && ridge.Advantage(rival, guessed) > decisive {
			best, least = metrics[i], total
		}
	}
	return best, weights
}

// Relevance weighs each feature by what it says of the labels, from 0 to 1.
func Relevance(p ridge.Problem) []float32 { return relevance(p, -1) }

// relevance weighs each feature by the share of its variance that lies between
// classes, beyond what chance would put there. It leaves out the labels at even
// places if skip is 0, and at odd ones if it is 1.
func relevance(all ridge.Problem, skip int) []float32 {
	width := all.Points.Cols
	p := ridge.Problem{Points: vec.Matrix{Cols: width}, Classes: all.Classes}
	for i, class := range all.Class {
		if i%2 != skip {
			p.Points.Append(all.Points.Row(i))
			p.Class = append(p.Class, class)
		}
	}
	weights := make([]float32, width)
	means, counts := vec.NewMatrix(p.Classes, width), make([]float32, p.Classes)
	mean := make([]float32, width)
	n := float32(len(p.Class))
	for i, class := range p.Class {
		vec.Axpy(means.Row(int(class)), 1, p.Points.Row(i))
		vec.Axpy(mean, 1/n, p.Points.Row(i))
		counts[class]++
	}
	var freedom float32 = -1
	for class, count := range counts {
		if count > 0 {
			freedom++
			for j, sum := range means.Row(class) {
				weights[j] += count / n * (sum/count - mean[j]) * (sum/count - mean[j])
			}
		}
	}
	if freedom > 0 {
		chance := (freedom + 3*num.Sqrt(2*freedom)) / n
		for j, variance := range variancesAbout(p.Points, mean) {
			weights[j] = max(0, weights[j]/max(variance, 1e-12)-chance)
		}
	}
	return Weights(weights)
}

// Weights turns the importance of each feature into the weights of Weighted, in
// place. No feature is wholly dropped.
func Weights(importance []float32) []float32 {
	top := vec.Max(importance)
	for j, v := range importance {
		importance[j] = 1
		if top > 0 {
			importance[j] = num.Sqrt(v/top + 0.05/float32(len(importance)))
		}
	}
	return importance
}
