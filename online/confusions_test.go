package online_test

import (
	"slices"
	"testing"

	"github.com/wickml/wick/online"
)

func TestConfusionsCountTheMistakesOfLive(t *testing.T) {
	l := taught(t, pets(1))
	before := l.Status().Confusions
	for _, id := range []string{"a50", "b50", "b51"} {
		_, err := l.Label(online.Label{ID: id, Class: "cat"})
		check(t, err)
	}
	l.Settle()
	want := online.Confusion{Label: "cat", Answer: "dog", Count: 2}
	if i := slices.IndexFunc(before, func(c online.Confusion) bool { return c.Label == "cat" }); i >= 0 {
		want.Count += before[i].Count
	}
	if got := l.Status().Confusions; len(got) == 0 || got[0] != want {
		t.Errorf("got %+v, want %+v first", got, want)
	}
}
