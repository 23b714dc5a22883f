// Package schedule says when a learner's batch job starts and when its snapshot
// is taken. It does no I/O and reads no clock: its driver runs the jobs and tells
// it the time.
//
// On a busy stream both moments fall at the ends of blocks, at counts of points
// that the learner names. So the service under a backlog and a runner with no
// clock give the same answers.
package schedule

import (
	"time"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

const maxRetry = time.Minute

// Load is how much input waits for the learner.
type Load int

// The loads.
const (
	Idle    Load = iota // none
	Light               // a few points
	Backlog             // so much that a short wait is not felt
)

// Scheduler times the jobs of one learner, one job at a time. With a clock that
// stands still, the durations never run out.
type Scheduler struct {
	MaxAge  time.Duration // the longest that new input waits for a job
	MaxHold time.Duration // the longest that a backlog waits for a snapshot

	blockEnd   int
	atBlockEnd bool
	finished   time.Time // when the last job did
	retry      time.Duration
	job        *job // nil between jobs
}

type job struct {
	adoptBy       int
	late          bool // the learner has reached adoptBy
	began, lateAt time.Time
}

// Room returns how many points l may learn before Learned must be called.
func (s *Scheduler) Room(l *online.Learner) int {
	s.blockEnd = l.Points() + l.BlockLeft()
	return l.BlockLeft()
}

// Learned notes how far l has come since Room.
func (s *Scheduler) Learned(l *online.Learner) { s.atBlockEnd = l.Points() == s.blockEnd }

// Due reports whether a job should start.
func (s *Scheduler) Due(l *online.Learner, now time.Time, load Load) bool {
	rested := now.Sub(s.finished)
	return s.job == nil && rested >= s.retry &&
		((load == Idle || s.atBlockEnd) && l.RebuildDue() || rested > s.MaxAge && l.Stale())
}

// Start notes that a job starts, and returns its input.
func (s *Scheduler) Start(l *online.Learner, now time.Time) *summary.Sample {
	sample := l.Sample()
	s.job = &job{adoptBy: sample.AdoptBy, began: now}
	return sample
}

// Pace reports whether the running job's snapshot may be taken now, and whether
// the input should wait for it.
func (s *Scheduler) Pace(l *online.Learner, now time.Time, load Load) (take, hold bool) {
	j := s.job
	if j == nil {
		return false, false
	}
	due := s.atBlockEnd && l.Points() >= j.adoptBy
	if due && !j.late {
		j.late, j.lateAt = true, now
	}
	return load == Idle || j.late || now.Sub(j.began) > s.MaxHold, due && load == Backlog && now.Sub(j.lateAt) <= s.MaxHold
}

// Finish notes that no job runs any more. After a failure the next one waits,
// longer each time.
func (s *Scheduler) Finish(now time.Time, failed bool) {
	s.job, s.finished = nil, now
	if s.retry = min(2*s.retry+250*time.Millisecond, maxRetry); !failed {
		s.retry = 0
	}
}
