package answer

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/learn/pool"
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
