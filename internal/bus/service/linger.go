package service

import "time"

const (
	// The input counts as quiet after minLinger, or as late as maxLinger during a rest.
	minLinger, maxLinger = 2 * time.Millisecond, 250 * time.Millisecond
	// A full rest is restShare times as long as the settling before it.
	restShare = 7
)

// linger times the leader's wait, on a quiet input, before it settles new labels.
//
// Settling after every label of a trickle would keep the cores busy, so a rest
// follows each settling, in which labels accumulate. For a client that awaits each
// outcome before it sends more, that rest is pure latency. So the rest halves each
// time that no input comes in it, and is reset when some does or the stream goes idle.
type linger struct {
	over <-chan time.Time // nil unless the leader is waiting

	settledAt time.Time
	fullRest  time.Duration
	halvings  int
	resting   bool // the wait is longer for the sake of the rest
	gathered  bool // input has cut a wait short since the last settling
}

// begin starts the wait, unless it has begun. Told means that the outcomes have reached
// their callers, so that nobody waits for the settling.
func (g *linger) begin(told bool) {
	if g.over != nil {
		return
	}
	rested := time.Since(g.settledAt)
	least := minLinger
	if told {
		least = toldPatience // callers are quiet while their points are on the way to the disk
	}
	if told || rested > g.fullRest {
		g.halvings = 0
	}
	left := g.fullRest>>g.halvings - rested
	g.over, g.resting = time.After(min(max(left, least), maxLinger)), left > least
}

// cancel ends the wait, if there is one.
func (g *linger) cancel() { g.gathered, g.over = g.gathered || g.over != nil, nil }

// settled notes a settling that has just ended, and whether input came during it.
func (g *linger) settled(took time.Duration, inputCame bool) {
	if g.gathered || inputCame {
		g.halvings = 0
	} else if g.resting {
		g.halvings++
	}
	g.over, g.gathered, g.settledAt, g.fullRest = nil, false, time.Now(), restShare*took
}
