package eval

import (
	"math/rand/v2"
	"sort"
)

// lesson is a label that the learner is given.
type lesson struct {
	at    int   // the position of its point
	due   int   // it arrives once this many points are answered
	class int32 // not the truth, if it was flipped
}

// teacher is the only way from the truth to the learner.
type teacher struct {
	stream  *Stream
	classes []int32
	noise   *rand.Rand
	planned []lesson // still to come, in order
	given   []lesson // in order
}

func newTeacher(s *Stream) *teacher {
	t := &teacher{stream: s, noise: s.random(forNoise)}
	t.classes, _ = s.keptClasses() // NewStream has checked them
	rate, rng := s.scenario.labelRate(), s.random(forRevealing)
	for at, truth := range s.truth {
		if rng.Float64() < rate && truth >= 0 {
			t.planned = append(t.planned, t.lesson(at, at+1))
		}
	}
	return t
}

// lesson reveals a point's label, which is asked for when the given number of points are answered.
func (t *teacher) lesson(at, asked int) lesson {
	s := t.stream
	l := lesson{at: at, due: asked + min(s.scenario.LabelDelay, s.Len()-asked), class: s.truth[at]}
	if t.noise.Float64() < s.scenario.LabelNoise {
		for l.class == s.truth[at] {
			l.class = t.classes[t.noise.IntN(len(t.classes))]
		}
	}
	return l
}

// givenBy counts the labels that had been given when so many points were answered.
func (t *teacher) givenBy(points int) int {
	return sort.Search(len(t.given), func(i int) bool { return t.given[i].due > points })
}

// give takes the next planned lesson, and returns its class.
func (t *teacher) give() string {
	l := t.planned[0]
	t.planned, t.given = t.planned[1:], append(t.given, l)
	return t.stream.set.Classes[l.class]
}
