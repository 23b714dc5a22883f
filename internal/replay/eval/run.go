package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/online"
)

// A Learner is what a stream is played to: see [Offline] and [Bus].
// It passes answers to the scorer only during its own methods.
type Learner interface {
	learn(ctx context.Context, points []online.Point, to *scorer) error
	label(ctx context.Context, label online.Label, to *scorer) error
	// catchUp returns when everything sent so far has been learned and scored.
	catchUp(ctx context.Context, to *scorer) error

	queries(ctx context.Context, limit int) (ids []string, err error)
	predict(ctx context.Context, xs []online.Point) (labels []string, err error)
	flagged(ctx context.Context) (ids []string, err error)
	// estimate returns the learner's own estimate of its error, after all that has been sent.
	estimate(ctx context.Context, to *scorer) (*online.Estimate, error)
}

// Options are the settings of a [Run].
type Options struct {
	Predictions   *dataset.PredictionWriter // gets every answer, if set
	ExactBaseline bool                      // whatever it costs
	Estimates     bool                      // ask for the learner's estimate before each span of the curve
	Strangers     *dataset.Set              // points of no known class, to ask about at the end
	Rate          float64                   // the most points a second, if set
	Progress      func(Progress)            // called about ten times a second, if set
}

// Progress is how far a run has come.
type Progress struct {
	Points, Total, Labels int
	Error                 Share // so far
	Elapsed               time.Duration
}

const (
	batchSize  = 4096
	askRounds  = 200 // at most, by default
	probeSize  = 500
	probeCount = 20
)

type run struct {
	Options
	stream  *Stream
	learner Learner
	teacher *teacher
	scorer  *scorer
	sent    int

	points []online.Point
	ids    []byte
	idEnds []int
	room   vec.Vector

	round, asked int
	askable      map[string]int // positions of the points sent whose labels are known and not yet revealed
	newLabels    int            // of the class that was held back
	newRecall    []Share

	estimates map[int]*online.Estimate // by position
	stops     []int                    // the positions at which one is still to be taken

	start, shown time.Time
}

// Run plays the stream to the learner. Each point is answered before its label, if any, is revealed.
func Run(ctx context.Context, s *Stream, learner Learner, opt Options) (*Report, error) {
	if opt.Strangers != nil && opt.Strangers.Info.Width != s.set.Info.Width {
		return nil, fmt.Errorf("%s has width %d, but the stream has %d", opt.Strangers.Info.Name, opt.Strangers.Info.Width, s.set.Info.Width)
	}
	r := &run{Options: opt, stream: s, learner: learner, teacher: newTeacher(s), scorer: newScorer(s, opt.Predictions), start: time.Now()}
	r.scorer.progress = r.showProgress
	if r.estimates = map[int]*online.Estimate{}; opt.Estimates {
		r.stops = curveEnds(s.Len())
	}
	if s.scenario.Ask > 0 {
		r.askable = map[string]int{}
		for at, truth := range s.truth[:s.half()] {
			if truth >= 0 {
				r.askable[s.id(at)] = at
			}
		}
		for _, l := range r.teacher.planned {
			delete(r.askable, s.id(l.at))
		}
	}
	for r.sent < s.Len() {
		if err := r.step(ctx); err != nil {
			return nil, err
		}
	}
	if err := learner.catchUp(ctx, r.scorer); err != nil {
		return nil, err
	}
	elapsed := time.Since(r.start)
	if err := s.set.Verify(); err != nil {
		return nil, err
	}
	return r.report(ctx, elapsed)
}

// step sends the points up to the next thing that must happen between two of them, and does that.
func (r *run) step(ctx context.Context) (err error) {
	if err := r.pace(ctx); err != nil {
		return err
	}
	end := min(r.sent+batchSize, r.stream.Len(), r.nextRound())
	if len(r.stops) > 0 {
		end = min(end, r.stops[0])
	}
	if r.Rate > 0 {
		end = min(end, r.sent+1+int(min(r.Rate/20, batchSize)))
	}
	for _, l := range r.teacher.planned {
		if l.due > end {
			break
		}
		if !r.ridesOnPoint(l) {
			end = l.due
		}
	}
	if err := r.learner.learn(ctx, r.batch(end), r.scorer); err != nil {
		return err
	}
	r.sent = end
	for r.sent == r.nextRound() {
		if err := r.ask(ctx); err != nil {
			return err
		}
	}
	for len(r.teacher.planned) > 0 && r.teacher.planned[0].due <= r.sent {
		if err := r.label(ctx); err != nil {
			return err
		}
	}
	if len(r.stops) > 0 && r.stops[0] == r.sent {
		r.stops = r.stops[1:]
		r.estimates[r.sent], err = r.learner.estimate(ctx, r.scorer)
	}
	return err
}

// pace keeps to the rate and shows progress.
func (r *run) pace(ctx context.Context) error {
	if r.Rate > 0 {
		if err := r.learner.catchUp(ctx, r.scorer); err != nil {
			return err
		}
		if err := sleep.For(ctx, time.Until(r.start.Add(time.Duration(float64(r.sent)/r.Rate*float64(time.Second))))); err != nil {
			return err
		}
	}
	r.showProgress()
	return context.Cause(ctx)
}

func (r *run) showProgress() {
	if r.Progress != nil && time.Since(r.shown) > 100*time.Millisecond {
		r.shown = time.Now()
		r.Progress(Progress{r.scorer.next, r.stream.Len(), r.teacher.givenBy(r.scorer.next), r.scorer.between(0, r.stream.Len()).error(), time.Since(r.start)})
	}
}

// ridesOnPoint reports whether a label is sent as part of its point.
func (r *run) ridesOnPoint(l lesson) bool {
	return l.due == l.at+1 && l.at >= r.sent && r.stream.scenario.LabelDelay == 0 && !r.probesBefore(l)
}

// batch returns the points from r.sent to end, which are valid until the next call.
func (r *run) batch(end int) []online.Point {
	s := r.stream
	r.ids, r.idEnds = r.ids[:0], append(r.idEnds[:0], 0)
	for at := r.sent; at < end; at++ {
		r.ids = s.appendID(r.ids, at)
		r.idEnds = append(r.idEnds, len(r.ids))
	}
	ids := string(r.ids) // one allocation for all
	r.points = slices.Grow(r.points[:0], end-r.sent)[:end-r.sent]
	r.room = vec.Vector{Floats: r.room.Floats[:0], Bytes: r.room.Bytes[:0]}
	for i := range r.points {
		p, at := &r.points[i], r.sent+i
		*p = s.point(at, &r.room)
		p.ID = ids[r.idEnds[i]:r.idEnds[i+1]]
	}
	for t := r.teacher; len(t.planned) > 0 && t.planned[0].due <= end && r.ridesOnPoint(t.planned[0]); {
		p := &r.points[t.planned[0].at-r.sent]
		p.Label = t.give()
	}
	return r.points
}

// label sends the next planned label by itself.
func (r *run) label(ctx context.Context) error {
	l := r.teacher.planned[0]
	if r.probesBefore(l) {
		if err := r.probeNewClass(ctx); err != nil {
			return err
		}
	}
	return r.learner.label(ctx, online.Label{ID: r.stream.id(l.at), Class: r.teacher.give()}, r.scorer)
}

func (r *run) rounds() int {
	return min(r.stream.scenario.Ask, cmp.Or(r.stream.scenario.AskRounds, askRounds))
}

// nextRound returns the position at which labels are next asked for; past the end if they are not.
func (r *run) nextRound() int {
	if r.round == r.rounds() {
		return r.stream.Len() + 1
	}
	return max(r.stream.half()*(r.round+1)/r.rounds(), 1)
}

// ask plans labels for the points that the learner most wants them for.
func (r *run) ask(ctx context.Context) error {
	if err := r.learner.catchUp(ctx, r.scorer); err != nil {
		return err
	}
	r.round++
	goal := r.stream.scenario.Ask * r.round / r.rounds()
	// Some of the points may have no label to give, or have one on its way. Then a longer list is needed.
	for _, limit := range []int{goal - r.asked, 2*(goal-r.asked) + 200} {
		if r.asked == goal {
			break
		}
		ids, err := r.learner.queries(ctx, limit)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if at, ok := r.askable[id]; ok && r.asked < goal {
				delete(r.askable, id)
				r.asked++
				l, planned := r.teacher.lesson(at, r.sent), r.teacher.planned
				r.teacher.planned = slices.Insert(planned, sort.Search(len(planned), func(i int) bool { return planned[i].due > l.due }), l)
			}
		}
	}
	return nil
}

func (r *run) probesBefore(l lesson) bool {
	return l.class == r.stream.newClass && r.newLabels <= probeCount
}

// probeNewClass measures what the labels of the new class have achieved, just before the next one comes.
// It asks about the class's last points, which the learner has not seen.
func (r *run) probeNewClass(ctx context.Context) error {
	s := r.stream
	if r.newLabels++; r.newLabels == 1 {
		return nil
	}
	var xs []online.Point
	var room vec.Vector
	for at := s.Len() - 1; at >= r.sent && len(xs) < probeSize; at-- {
		if s.truth[at] == s.newClass {
			xs = append(xs, s.point(at, &room))
		}
	}
	recall, err := r.shareAnswered(ctx, xs, s.set.Classes[s.newClass])
	r.newRecall = append(r.newRecall, recall)
	return err
}

// shareAnswered returns the share of xs for which the learner, asked now, gives the label.
func (r *run) shareAnswered(ctx context.Context, xs []online.Point, label string) (Share, error) {
	if err := r.learner.catchUp(ctx, r.scorer); err != nil {
		return 0, err
	}
	labels, err := r.learner.predict(ctx, xs)
	n := 0
	for _, got := range labels {
		if got == label {
			n++
		}
	}
	return share(n, len(xs)), err
}
