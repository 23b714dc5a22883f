package online_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

func TestASourceWithdrawnDuringAJobStaysWithdrawn(t *testing.T) {
	l := newLearner(t, online.Config{MaxLabels: 60})
	learn(t, l, shuffled(1, labelled(group("a", 600, 1, 1), 5, "cat"), labelled(group("b", 600, 9, 1), 90, "dog")))
	for i := 100; i < 120; i++ {
		_, err := l.Label(online.Label{ID: fmt.Sprint("a", i), Class: "dog", Source: "careless"})
		check(t, err)
	}
	snapshot, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	if classes, _ := snapshot.Classify([]online.Vector{at(1, 1)}); classes[0] != "dog" {
		t.Fatalf("the snapshot answers %q, so the test shows nothing", classes)
	}
	l.Withdraw("careless")
	_, err = l.Adopt(snapshot, true)
	check(t, err)
	wantClass(t, l, "cat", 1, 1)
}

func TestRollbackKnowsClassesByTheirLabels(t *testing.T) {
	l := audited(t, 1)
	snapshot, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	for _, names := range [][2]string{{"cat", "lynx"}, {"dog", "cat"}} {
		check(t, l.Rename(names[0], names[1]))
	}
	_, err = l.Adopt(snapshot, true)
	check(t, err)
	wantClass(t, l, "lynx", 1, 1)
	wantClass(t, l, "cat", 9, 1)
	doubted := slices.DeleteFunc(l.Labels(), func(d online.Diagnosis) bool { return d.Suggested == d.Label })
	if len(doubted) != 1 || doubted[0].ID != "a30" || doubted[0].Suggested != "lynx" {
		t.Errorf("the labels in doubt are %+v", doubted)
	}
}

func TestAClassWithOneLabelDoesNotHideANewOne(t *testing.T) {
	l := taught(t, pets(1), labelled(group("c", 200, 5, 9), 1, "ant"), labelled(group("d", 600, 9, 1), 100, "dog"), group("e", 50, -5, 9))
	rebuild(t, l)
	for i := range 5 {
		if l.RebuildDue() {
			t.Fatalf("a job is due after %d labels", i)
		}
		give(t, l, fmt.Sprint("e", i), "eel", online.Applied)
	}
	if !l.RebuildDue() {
		t.Error("no job is due")
	}
}

func TestJobsAreRarerWhereTheLabelsSuffice(t *testing.T) {
	const first = 5000
	for name, c := range map[string]struct {
		data synth.Data
		rare bool
	}{
		"overlapping blobs": {synth.Blobs(3*first, synth.Centers(2, 6, 1), 4, 1), true},
		"thin spirals":      {synth.Spirals(3*first, 0.05, 0, 1), false},
	} {
		points := asStream(c.data, 80)
		for i := first; i < len(points); i++ {
			points[i].Label = ""
		}
		l := taught(t, points[:first])
		rebuild(t, l)
		l = restored(t, l)
		if learn(t, l, points[first:]); l.RebuildDue() == c.rare {
			t.Errorf("%s: when the stream has trebled, a job is due: %v", name, l.RebuildDue())
		}
	}
}
