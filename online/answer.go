package online

import (
	"sort"

	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/heldout"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/packed"
)

// try has the model try the labels from the given place on.
func (l *Learner) try(run *trainer.Run, fresh int) []model.Trial {
	trials := make([]model.Trial, len(l.labels.all)-fresh)
	for i, k := range l.labels.all[fresh:] {
		k.Turn = l.trainer.Turn() + i
		trials[i] = l.labels.trial(fresh + i)
	}
	run.Try(trials)
	return trials
}

// answerRun answers the points just admitted, the first of which has the given number,
// and reviews the trials of the newest labels. There may be no points.
func (l *Learner) answerRun(run *trainer.Run, trials []model.Trial, answers []Answer, first int, src packed.Source) {
	labels, p := l.labels.all[len(l.labels.all)-len(trials):], l.view()
	// What a label shows bears on how the points after it are worded, and on no earlier one.
	reviewUpTo := func(number int) {
		for ; len(labels) > 0 && labels[0].Came <= number; labels, trials = labels[1:], trials[1:] {
			k := labels[0]
			if k.Number >= first {
				k.given = l.window.entry(k.Number).given
			}
			l.review(k, &trials[0])
		}
	}
	run.Answer(src, first, func(results []model.Result, from int) {
		for i := range results {
			reviewUpTo(first + from + i)
			a := &answers[l.accepted[from+i]]
			if l.window.entry(first + from + i).given = p.word(a, &results[i]); a.Label != "" {
				l.answered++
			}
		}
	})
	reviewUpTo(l.window.next)
}

// trial returns the trial of the label at the given place.
func (s *labelStore) trial(place int) model.Trial {
	k := s.all[place]
	before := sort.Search(place, func(i int) bool { return s.all[i].Came > k.Number })
	t := model.Trial{Label: &k.Label, Before: s.all[before].Turn, Seen: k.correction}
	if before > 0 {
		t.Gap = k.Number - s.all[before-1].Came
	}
	return t
}

// review notes how the model answered a label's point just before it, and judges the label by that.
func (l *Learner) review(k *label, t *model.Trial) {
	if t.Record == nil {
		return
	}
	policy, answers, m := &l.trainer.Policy, &t.Record.Answers, l.trainer.Model
	a := policy.Answer(&model.Result{Answer: answers[pool.AnyOrder], View: pool.AnyOrder, Outlier: t.Outlier})
	k.expected, k.baseline = given{class: answers[pool.Usual].Class[0], confidence: answers[pool.Usual].Share[0]}, answers[pool.LabelsOnly].Class[0]
	if a.Class[0] < 0 {
		k.expected.class = noClass
	} else if l.classes.all[k.Class].watch.established() {
		k.Verdict = heldout.JudgeNew(answers[pool.AnyOrder].ShareOf(k.Class), a.Class[0], m.Tuning.Noise, m.Live())
	}
	policy.Observe(k.Class, t.Outlier, answers[pool.InOrder].Class[0] == k.Class)
	l.calibrate(k, t.Record, t.Before)
}

// Predict appends the answer for each vector to dst, and learns nothing.
func (l *Learner) Predict(dst []Answer, xs []Vector) []Answer { return l.view().Predict(dst, xs) }

var reasons = [...]string{
	answer.NoLabels: ReasonNoLabels, answer.Far: ReasonFar, answer.Unreached: ReasonUnreached, answer.Imprecise: ReasonImprecise,
}
