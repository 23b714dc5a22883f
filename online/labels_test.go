package online_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

func TestLifeOfALabel(t *testing.T) {
	l := taught(t, pets(1))
	give(t, l, "a5", "dog", online.Applied)
	for range 4 {
		give(t, l, "a5", "dog", online.Repeated)
	}
	give(t, l, "a5", "cat", online.Replaced)
	if got := l.Status().Labels; got != 7 {
		t.Errorf("%d labels are live, want 7", got)
	}
	give(t, l, "a5", "", online.Retracted)
	give(t, l, "a5", "", online.Retracted)
	if got := l.Status().Labels; got != 6 {
		t.Errorf("%d labels are live, want 6", got)
	}
	other := l.Learn(nil, []online.Point{{ID: "a9", X: at(9, 9), Label: "dog"}})[0]
	if r, _ := l.Lookup("a9"); !errors.Is(other.Err, online.ErrConflict) || other.Outcome != "" || r.Label != "" {
		t.Errorf("another point under its id got %+v, and left %+v", other, r)
	}
	again := l.Learn(nil, labelled(group("a", 10, 1, 1)[9:], 1, "cat"))[0]
	if r, _ := l.Lookup("a9"); !errors.Is(again.Err, online.ErrDuplicate) || again.Outcome != online.Applied || r.Label != "cat" || r.X.Floats[0] > 3 {
		t.Errorf("a labelled duplicate got %+v, and left %+v", again, r)
	}
}

func TestLabelJoinsItsPointInEitherOrder(t *testing.T) {
	l := taught(t, pets(1))
	give(t, l, "early", "dog", online.Waiting)
	give(t, l, "early", "cat", online.Waiting)
	give(t, l, "gone", "cat", online.Waiting)
	give(t, l, "gone", "", online.Retracted)
	answers := learn(t, l, []online.Point{{ID: "early", X: at(1, 1), Label: "ant"}, {ID: "gone", X: at(1, 1)}})
	if r, _ := l.Lookup("early"); answers[0].Outcome != online.Applied || r.Label != "cat" {
		t.Errorf("the early label ended %q, as %q", answers[0].Outcome, r.Label)
	}
	if s := l.Status(); answers[1].Outcome != "" || s.Waiting != 0 || s.Labels != 7 {
		t.Errorf("the retracted one ended %q, leaving %+v", answers[1].Outcome, s)
	}
}

func TestTheWindowBoundsHowLateALabelCanBe(t *testing.T) {
	l := newLearner(t, online.Config{Window: 1000, MaxWaiting: 2})
	learn(t, l, pets(1))
	for _, id := range []string{"x", "y", "z"} {
		give(t, l, id, "cat", online.Waiting)
	}
	if got := l.TakeEvents(); !slices.Equal(got, []online.Event{{Kind: online.LabelExpired, ID: "x"}}) {
		t.Errorf("with no room to wait: %+v", got)
	}
	learn(t, l, group("c", 1500, 1, 1))
	if got := l.TakeEvents(); len(got) != 2 {
		t.Errorf("after a whole window: %+v", got)
	}
	give(t, l, "c500", "cat", online.Applied)
	give(t, l, "a0", "dog", online.Replaced) // a label keeps its point
	if a := l.Learn(nil, group("a", 51, 1, 1)[50:])[0]; !errors.Is(a.Err, online.ErrDuplicate) {
		t.Errorf("an id that has left the window: %v", a.Err)
	}
}

func TestTheDefaultWindowHoldsAQuarterMillionPoints(t *testing.T) {
	if window := newLearner(t, online.Config{}).Config().Window; window < 250000 {
		t.Errorf("it holds %d", window)
	}
}

func TestRetractionLeavesNoTraceAfterARebuild(t *testing.T) {
	d := wideBlobs(2400)
	points := asStream(d, 40)
	clean, soiled := newLearner(t, online.Config{}), newLearner(t, online.Config{})
	for _, l := range []*online.Learner{clean, soiled} {
		learn(t, l, points[:1200])
	}
	for i := range 30 {
		_, err := soiled.Label(online.Label{ID: strconv.Itoa(i), Class: []string{"0", "made up"}[i%2], Source: "careless"})
		check(t, err)
	}
	for _, l := range []*online.Learner{clean, soiled} {
		rebuild(t, l)
		learn(t, l, points[1200:])
	}
	if slices.Equal(soiled.Predict(nil, d.Vectors()), clean.Predict(nil, d.Vectors())) {
		t.Fatal("the labels had no effect to undo")
	}
	give(t, soiled, "0", "", online.Retracted)
	if n := soiled.Withdraw("careless"); n != 29 {
		t.Errorf("%d labels were withdrawn, want 29", n)
	}
	rebuild(t, clean)
	rebuild(t, soiled)
	// Only the record keeps a trace: of how the labels that came meanwhile were answered.
	want := clean.Predict(nil, d.Vectors())
	for i, a := range soiled.Predict(nil, d.Vectors()) {
		if a.Label != want[i].Label || a.Top[1].Class == "made up" || a.Top[2].Class == "made up" {
			t.Fatalf("answer %d is %+v, want %+v", i, a, want[i])
		}
	}
}

func TestWithdrawalSparesWhatAnotherSourceAlsoSaid(t *testing.T) {
	l := taught(t, pets(1))
	for _, in := range [][2]string{{"a7", "x"}, {"a7", "y"}, {"a8", "x"}, {"later", "x"}} {
		_, err := l.Label(online.Label{ID: in[0], Class: "cat", Source: in[1]})
		check(t, err)
	}
	n := l.Withdraw("x")
	if r, _ := l.Lookup("a7"); n != 3 || r.Label != "cat" || l.Status().Labels != 7 || l.Status().Waiting != 0 {
		t.Errorf("withdrew %d, leaving %+v and %+v", n, r, l.Status())
	}
}

func TestCorrectionsTakeEffectBeforeTheNextRebuild(t *testing.T) {
	d := wideBlobs(3000)
	l := taught(t, asStream(d, 100))
	rebuild(t, l)
	swap := strings.NewReplacer("0", "1", "1", "0")
	for _, k := range l.Labels() {
		_, err := l.Label(online.Label{ID: k.ID, Class: swap.Replace(k.Label)})
		check(t, err)
	}
	l.Settle()
	for i := range d.Labels {
		d.Labels[i] = swap.Replace(d.Labels[i])
	}
	if rate := errorRate(l.Predict(nil, d.Vectors()), d.Labels); rate > 0.02 {
		t.Errorf("the error is %.3f", rate)
	}
}

// audited returns pets with 20 more right labels a side, a flipped one on a30, a
// lone ant in a group of its own, and a class that is wholly retracted.
func audited(t *testing.T, seed uint64) *online.Learner {
	l := taught(t, pets(seed), labelled(group("c", 20, 5, 9), 1, "ant"))
	for i := 3; i < 23; i++ {
		give(t, l, fmt.Sprint("a", i), "cat", online.Applied)
		give(t, l, fmt.Sprint("b", i), "dog", online.Applied)
	}
	give(t, l, "a30", "dog", online.Applied)
	give(t, l, "b30", "eel", online.Applied)
	l.Settle()
	give(t, l, "b30", "", online.Retracted)
	l.Settle()
	return l
}

func TestSuspects(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, seed uint64) {
		l := audited(t, seed)
		beforeAndAfterRebuild(t, l, func(t *testing.T) {
			s := l.Suspects(100)
			if first := s[0]; first.ID != "a30" || !first.Flagged || first.Label != "dog" || first.Suggested != "cat" || s[1].Flagged {
				t.Errorf("the first suspects are %+v", s[:2])
			}
			if n := s[0].Neighbors; len(n) == 0 || slices.ContainsFunc(n, func(n online.Neighbor) bool { return n.Label != "cat" }) {
				t.Errorf("its neighbours are %+v", n)
			}
			if ant := s[slices.IndexFunc(s, func(d online.Diagnosis) bool { return d.Label == "ant" })]; ant.Flagged || ant.Verdict != online.VerdictTooFew {
				t.Errorf("the lone label is judged %+v", ant)
			}
			wantClass(t, l, "ant", 5, 9)
			if r, _ := l.Lookup("a30"); r.Label != "dog" || r.Now.Label != "cat" {
				t.Errorf("a suspect must be kept, and count for little: %+v", r)
			}
		})
	})
}

func TestAConfirmedLabelIsNotRaisedAgain(t *testing.T) {
	l := audited(t, 1)
	check(t, l.Confirm("a30"))
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		if slices.ContainsFunc(l.Suspects(100), func(d online.Diagnosis) bool { return d.ID == "a30" }) || l.Status().Flagged != 0 {
			t.Error("it is still a suspect")
		}
	})
	if err := l.Confirm("a31"); !errors.Is(err, online.ErrNotFound) {
		t.Errorf("confirming a point with no label: %v", err)
	}
}

func classNames(l *online.Learner) (names []string) {
	for _, c := range l.Status().Classes {
		names = append(names, fmt.Sprint(c.Name, c.Labels))
	}
	return names
}

func TestRenameAndMerge(t *testing.T) {
	l := taught(t, pets(1), labelled(group("c", 50, 5, 9), 2, "ant"))
	stale, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	give(t, l, "later", "cat", online.Waiting)
	check(t, l.Rename("cat", "lynx"))
	check(t, l.Rename("ant", "dog"))
	learn(t, l, []online.Point{{ID: "later", X: at(1, 1)}})
	if adoption, err := l.Adopt(stale, false); adoption.Adopted || err != nil {
		t.Errorf("a snapshot with the old names: %+v, %v", adoption, err)
	}
	test := func(t *testing.T) {
		wantClass(t, l, "lynx", 1, 1)
		wantClass(t, l, "dog", 5, 9)
		if got := classNames(l); !slices.Equal(got, []string{"dog5", "lynx4"}) {
			t.Errorf("the classes are %v", got)
		}
	}
	beforeAndAfterRebuild(t, l, test)
	_, err = l.Adopt(stale, true)
	check(t, err)
	t.Run("rolled back", test)
	if err := l.Rename("eel", "x"); !errors.Is(err, online.ErrNotFound) {
		t.Errorf("renaming a class that does not exist: %v", err)
	}
}

func TestEraseRemovesAPointFromTheState(t *testing.T) {
	secret := online.Point{ID: "person-8812", X: online.Vector{Bytes: []byte("the vector of a secret")}, Label: "cat", Note: "private words"}
	l := taught(t, []online.Point{{ID: "other", X: online.Vector{Bytes: []byte("some other long vector")}}, secret})
	earlier := l.Checkpoint()
	check(t, l.Erase(secret.ID))
	var before bytes.Buffer
	_, err := earlier.WriteTo(&before)
	check(t, err)
	for _, part := range []string{secret.ID, secret.Note, string(secret.X.Bytes)} {
		if !bytes.Contains(before.Bytes(), []byte(part)) || bytes.Contains(saved(t, l), []byte(part)) {
			t.Errorf("%q must be in the earlier checkpoint alone", part)
		}
	}
	if _, found := l.Lookup(secret.ID); found || !errors.Is(l.Erase(secret.ID), online.ErrNotFound) {
		t.Error("the point is still found")
	}
	check(t, l.Erase("other"))
	learn(t, restored(t, l), []online.Point{secret})
}

func TestTheLimitOnClasses(t *testing.T) {
	l := newLearner(t, online.Config{MaxClasses: 2})
	learn(t, l, pets(1))
	if _, err := l.Label(online.Label{ID: "a9", Class: "ant"}); err == nil || !strings.Contains(err.Error(), "limit of 2 classes") {
		t.Errorf("a third class: %v", err)
	}
	for _, id := range []string{"a0", "a1", "a2"} {
		give(t, l, id, "", online.Retracted)
	}
	l.Settle()
	give(t, l, "a9", "ant", online.Applied)
	l.Settle()
	wantClass(t, l, "ant", 1, 1)
}

func TestTheLimitOnLabelsSparesSmallClasses(t *testing.T) {
	l := newLearner(t, online.Config{MaxLabels: 50})
	learn(t, l, slices.Concat(labelled(group("b", 50, 9, 1), 2, "dog"), labelled(group("a", 500, 1, 1), 500, "cat")))
	if got := classNames(l); !slices.Equal(got, []string{"cat48", "dog2"}) {
		t.Errorf("the classes are %v", got)
	}
}

func TestLiveAccuracyScoresTheAnswerJustBeforeEachLabel(t *testing.T) {
	l := taught(t, pets(1))
	before := l.Status().Live
	learn(t, l, group("c", 10, 1, 1))
	for i := range 10 {
		give(t, l, fmt.Sprint("c", i), []string{"cat", "dog"}[i/7], online.Applied)
	}
	l.Settle()
	after := l.Status().Live
	if after.Scored-before.Scored != 10 || after.Right-before.Right != 7 || after.BaselineRight-before.BaselineRight != 7 {
		t.Errorf("the tally went from %+v to %+v", before, after)
	}
}

func TestAWorseSnapshotIsDeclinedUnlessForced(t *testing.T) {
	d := synth.Blobs(2000, synth.Centers(3, 8, 1), 0.3, 1)
	l := taught(t, asStream(d, 20))
	sample := l.Sample()
	for i, k := range slices.Clone(sample.Labels) {
		sample.Labels[(i+1)%len(sample.Labels)].Row = k.Row
	}
	bad, err := job.Run(t.Context(), sample)
	check(t, err)
	bad.Version = 5
	if adoption, err := l.Adopt(bad, false); adoption.Adopted || adoption.Reason == "" || err != nil || l.Status().Snapshot != 0 || l.RebuildDue() {
		t.Errorf("got %+v, %v", adoption, err)
	}
	if adoption, err := l.Adopt(bad, true); !adoption.Adopted || err != nil || l.Status().Snapshot != 5 {
		t.Errorf("forced, got %+v, %v", adoption, err)
	}
}

func TestLabelsThatComeDuringAJobAreKept(t *testing.T) {
	d := wideBlobs(3000)
	points := asStream(d, 30)
	for i := range points[:2000] {
		if points[i].Label == "3" {
			points[i].Label = ""
		}
	}
	l := taught(t, points[:2000])
	snapshot, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	learn(t, l, points[2000:])
	if adoption, err := l.Adopt(snapshot, false); !adoption.Adopted || err != nil {
		t.Fatalf("got %+v, %v", adoption, err)
	}
	if rate := errorRate(l.Predict(nil, d.Vectors()), d.Labels); rate > 0.02 {
		t.Errorf("the error is %.3f", rate)
	}
}
