package answer

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/report"
)

const (
	// caution is the number of standard errors by which answers must pass the precision asked.
	caution = 0.67
	// never is a threshold that no confidence reaches.
	never = 2
)

// threshold returns the least confidence above which the record's answers were right as
// often as is asked, by Wilson's lower bound.
func threshold(records []*pool.Record, view pool.View, c curve, precision float64) float32 {
	type outcome struct {
		confidence float32
		right      bool
	}
	outcomes := make([]outcome, len(records))
	for i, r := range records {
		outcomes[i] = outcome{c.confidence(&r.Answers[view]), r.Answers[view].Class[0] == r.Class}
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(b.confidence, a.confidence) })
	least, right := float32(never), 0.0
	for i, o := range outcomes {
		if o.right {
			right++
		}
		n, tied := float64(i+1), i+1 < len(outcomes) && outcomes[i+1].confidence == o.confidence
		lower := (right + caution*caution/2 - caution*math.Sqrt(right*(n-right)/n+caution*caution/4)) / (n + caution*caution)
		if n >= pool.LeastRecords && !tied && lower >= precision {
			least = o.confidence
		}
	}
	return least
}

// Promise returns what the record says could be answered at a precision.
func (p *Policy) Promise(records []*pool.Record, precision float64) report.Promise {
	c := p.views[pool.InOrder].curve
	promise, least := report.Promise{Precision: precision}, threshold(records, pool.InOrder, c, precision)
	if least == never {
		promise.LabelsNeeded = max(pool.LeastRecords-len(records), len(records)/2)
		return promise
	}
	promise.LeastConfidence = &least
	for _, r := range records {
		if c.confidence(&r.Answers[pool.InOrder]) >= least {
			promise.Coverage += 1 / float64(len(records))
		}
	}
	return promise
}

// Estimate returns the error on the record, with Wilson's interval, or nil if it is too short.
func Estimate(records []*pool.Record) *report.Estimate {
	if len(records) < pool.LeastRecords {
		return nil
	}
	n, wrong := float64(len(records)), 0.0
	for _, r := range records {
		if r.Answers[pool.InOrder].Class[0] != r.Class {
			wrong++
		}
	}
	spread := 2 * math.Sqrt(wrong*(n-wrong)/n+1)
	return &report.Estimate{Error: wrong / n, Low: (wrong + 2 - spread) / (n + 4), High: (wrong + 2 + spread) / (n + 4)}
}
