package online

import "github.com/wickml/wick/internal/learn/ridge"

// leastPerClass is the room for labels that the buffer has for each class, however small it is.
const leastPerClass = 64

// teaching returns the labels that answers are learned from, oldest first. The
// buffer forgets labels as it does their points, so that it can follow a stream
// that moves; but it shares its room among the classes, so that none is lost.
func (l *Learner) teaching() []*label {
	all, room := l.labels.all, max(l.config.MaxNodes/4, leastPerClass*l.classes.width())
	if l.config.Summary != Buffer || len(all) <= room {
		return all
	}
	columns := make([]int32, len(all))
	for i, k := range all {
		columns[i] = k.Class
	}
	recent := make([]*label, room)
	for i, place := range ridge.Balanced(columns, len(l.classes.columns), room) {
		recent[i] = all[place]
	}
	return recent
}
