package heldout

import (
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// fewestToJudge is the number of labels that a class needs before they can be
// doubted. With fewer, a wrong label and a new class look alike.
const fewestToJudge = 4

// judge sets every label's verdict, and returns the number whose doubt changed much.
func (t *Tuner) judge() int {
	verdicts, boost := make([]evidence.Verdict, len(t.Spread)), evidence.Newcomers(t.Spread, t.sizes)
	vec.Parallel(len(t.Spread), 256, func(from, to int) {
		places := make([]int, to-from)
		for i := range places {
			places[i] = from + i
		}
		var chances vec.Matrix
		e := t.gather(places)
		e.chances(&chances, t.weights)
		for i, l := range e.labels {
			v := evidence.Verdict{Suggested: l.Class}
			if t.sizes.Count[l.Class] >= fewestToJudge*boost[l.Class] {
				v = Judge(chances.Row(i)[l.Class], int32(num.ArgMax(chances.Row(i))), t.Tuning.Noise, t.Classes)
			} else if rival, ok := t.outvoted(l); ok {
				v = evidence.Verdict{Doubt: 0.95, Suggested: rival, Judged: true}
			}
			verdicts[from+i] = v
		}
	})
	changed := 0
	for i, l := range t.Spread {
		if num.Abs(verdicts[i].Doubt-l.Doubt) > 0.3 {
			changed++
		}
		l.Verdict = verdicts[i]
	}
	return changed
}

// outvoted returns the class that several labels give to the very same vector as
// l's, if it is another. That is evidence however rare l's class is.
func (t *Tuner) outvoted(l *evidence.Label) (rival int32, ok bool) {
	var classes []int32
	for _, other := range t.Spread[max(0, len(t.Spread)-4096):] {
		if other.Link.Nodes[0] == l.Link.Nodes[0] && slices.Equal(other.Point, l.Point) {
			classes = append(classes, other.Class)
		}
	}
	if len(classes) <= fewestToJudge {
		return 0, false
	}
	slices.Sort(classes)
	rival = classes[len(classes)/2]
	from, _ := slices.BinarySearch(classes, rival)
	to, _ := slices.BinarySearch(classes, rival+1)
	return rival, rival != l.Class && 4*(to-from) >= 3*len(classes)
}

// Judge returns the verdict on a label whose class the others give the stated chance,
// where the share noise of all labels is wrong.
func Judge(chance float32, likeliest int32, noise float32, classes int) evidence.Verdict {
	wrong, _ := doubt(chance, noise, classes)
	return evidence.Verdict{Doubt: wrong, Suggested: likeliest, Judged: true}
}

// JudgeNew is [Judge] by the share that the pool gave a label's class. The pool is fitted
// to labels as they come, so that share has the wrong ones in it.
func JudgeNew(share float32, likeliest int32, noise float32, classes int) evidence.Verdict {
	stray := noise / float32(max(classes-1, 1))
	return Judge(num.Clamp((share-stray)/max(1-noise-stray, 0.1), 0, 1), likeliest, noise, classes)
}

// independence is the power on another method's likelihood ratio. It reads the same graph
// as the held-out scores, so only a part of what it says is news.
const independence = 0.5

// Reconsider adds to the verdicts the opinion of another method, which has kept some of
// the labels. How far that tells wrong labels from right ones is fitted to the doubts.
func Reconsider(labels []*evidence.Label, kept []bool) {
	// By whether kept, the expected counts of wrong labels and of right ones, from a start of one each.
	counts := map[bool]*[2]float32{false: {1, 1}, true: {1, 1}}
	for i, l := range labels {
		if l.Judged {
			counts[kept[i]][0] += l.Doubt
			counts[kept[i]][1] += 1 - l.Doubt
		}
	}
	usual := (counts[false][0] + counts[true][0]) / (counts[false][1] + counts[true][1])
	for i, l := range labels {
		if c := counts[kept[i]]; l.Judged {
			wrong := l.Doubt * num.Pow(c[0]/c[1]/usual, independence)
			l.Doubt = wrong / (wrong + 1 - l.Doubt)
		}
	}
}
