package online

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/learn/pool"
)

const confusionsShown = 30

// confusions returns the commonest mistakes among the scored labels, whose records are given by point number.
func (l *Learner) confusions(records map[int]*pool.Record) []Confusion {
	counts := make(map[[2]classID]int)
	for _, k := range l.labels.live() {
		if r := records[k.Number]; r != nil {
			counts[[2]classID{k.Class, r.Answers[pool.InOrder].Class[0]}]++
		}
	}
	var all []Confusion
	for pair, count := range counts {
		if answer := l.classes.name(pair[1]); pair[0] != pair[1] && answer != "" {
			all = append(all, Confusion{Label: l.classes.name(pair[0]), Answer: answer, Count: count})
		}
	}
	slices.SortFunc(all, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Label, b.Label), strings.Compare(a.Answer, b.Answer))
	})
	return all[:min(len(all), confusionsShown)]
}
