package online

import (
	"math/rand/v2"
	"sort"

	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
)

// SetPrecision changes [Config.Precision], from the next point on.
func (l *Learner) SetPrecision(precision float64) error {
	config := l.config
	config.Precision = precision
	if err := config.check(); err != nil {
		return err
	}
	l.config, l.trainer.Precision = config, precision
	l.Settle()
	return nil
}

// alike reports whether a model that knew the given number of labels answered much as one that knows more.
func alike(then, now int) bool { return 4*then >= 3*now }

// calibrate has the policy learn from a label, given its record, if it has one, and the
// turn that labels had reached when its point came.
//
// The record of a late label is of a model that has seen what came after the point, which
// flatters it if the stream drifts. So the answer given on arrival is taken in its place,
// unless that came from a much younger model.
func (l *Learner) calibrate(k *label, r *pool.Record, arrival int) {
	policy := &l.trainer.Policy
	switch {
	case (r == nil || arrival < k.Turn) && k.given.class != noClass && alike(arrival, k.Turn):
		o := answer.Outcome{Share: k.given.share, Agreed: k.given.class == k.Class, Odds: 1}
		policy.Learn(k.Turn, [2]answer.Outcome{o, o})
	case r != nil && k.expected.class != noClass:
		classes := l.trainer.Model.Live()
		policy.Learn(k.Turn, [2]answer.Outcome{
			answer.OutcomeOf(&r.Answers[pool.InOrder], k.Class, classes), answer.OutcomeOf(&r.Answers[pool.AnyOrder], k.Class, classes),
		})
	}
}

// recalibrate starts the calibration again from the newest labels, so that those which have gone leave no trace in it.
func (l *Learner) recalibrate() {
	const newest = 1024
	if l.trainer.Model == nil {
		return
	}
	s, records := &l.labels, l.records()
	l.trainer.Policy.Forget(len(l.classes.live()))
	for place := max(0, len(s.all)-newest); place < len(s.all); place++ {
		if k := s.all[place]; !k.dead {
			l.calibrate(k, records[k.Number], s.trial(place).Before)
		}
	}
}

// adopt has the trainer adopt a snapshot, given the count of changes to labels at the last one.
func (l *Learner) adopt(o *trainer.Offer, changes int) (whole bool) {
	const probes = 256
	// While labels no more than double between jobs, the outcomes span rebuilds, and allow for them.
	untried := num.Clamp(2*float32(o.Changes-changes)/float32(max(o.Figures.Labels, 1))-1, 0, 1)
	if untried == 0 {
		return l.trainer.Adopt(o, l.facts())
	}
	before := l.sharesNow(probes)
	whole = l.trainer.Adopt(o, l.facts())
	l.trainer.Policy.Discount(before, l.sharesNow(probes), float64(untried), l.trainer.Turn(), l.window.next)
	return whole
}

// records returns the pool's records, by the numbers of their points.
func (l *Learner) records() map[int]*pool.Record {
	records := make(map[int]*pool.Record)
	for _, r := range l.trainer.Pool.Records() {
		records[r.Number] = r
	}
	return records
}

// recentShares returns the share that the model, as it is now, has for its answer at each
// of some recent points, or 0 where it has no class. The answers given will do, unless the
// model has outgrown them.
func (l *Learner) recentShares() (shares []float32) {
	const most, fewest = 2048, 200
	w, labels := &l.window, l.labels.all
	from := max(w.first, w.next-most, l.trainer.Policy.Since())
	if young := sort.Search(len(labels), func(i int) bool { return alike(i, len(labels)) }); young > 0 {
		from = max(from, labels[young-1].Came)
	}
	if w.next-from < fewest {
		return l.sharesNow(most / 2)
	}
	for number := from; number < w.next; number++ {
		shares = append(shares, w.entry(number).given.share)
	}
	return shares
}

// sharesNow answers up to limit points from all over the window again, in no order. The model
// knows the labels of some, so those keep the answer that they had before.
func (l *Learner) sharesNow(limit int) (shares []float32) {
	w, records := &l.window, l.records()
	var rows []packed.Row
	var places []int
	offsets := num.Spread(w.next-w.first, limit)
	rand.New(rand.NewPCG(l.config.Seed, 0)).Shuffle(len(offsets), func(i, j int) { offsets[i], offsets[j] = offsets[j], offsets[i] })
	for _, offset := range offsets {
		switch id, _, row := w.point(w.first + offset); {
		case records[w.first+offset] != nil:
			shares = append(shares, records[w.first+offset].Answers[pool.AnyOrder].Share[0])
		case len(id) > 0 && l.labels.byID[string(id)] == nil:
			rows, places, shares = append(rows, row), append(places, len(shares)), append(shares, 0)
		}
	}
	p := l.timeless()
	for i, r := range p.results(new(model.Batch), p.vectorsOf(rows)) {
		shares[places[i]] = p.word(new(Answer), &r).share
	}
	return shares
}

// outlook returns the parts of the status that say what to expect of the next answers.
func (l *Learner) outlook() (estimate *Estimate, promise *Promise, tradeoff []Promise) {
	policy, view, recent := &l.trainer.Policy, l.trainer.Next(l.window.next).View, l.recentShares()
	if estimate = policy.Estimate(view, recent); estimate != nil {
		tradeoff = policy.Tradeoff(view, recent)
	}
	if l.config.Precision > 0 {
		promise = new(policy.Promise(view, recent, l.config.Precision))
	}
	return estimate, promise, tradeoff
}
