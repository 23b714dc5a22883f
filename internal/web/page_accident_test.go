package web

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

func TestTypingCompletesAClassAndMakesOneOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, manyClasses()))
	want := make(map[string]string)
	give := func(keys, class string) {
		t.Helper()
		want[p.current()] = class
		p.press(keys)
		p.wantLabels(want)
	}
	give("card_arr"+kb.Enter, "card_arrival")
	give("Card Arrival"+kb.Enter, "card_arrival")

	p.press("cheque" + kb.Tab)
	p.until(`document.activeElement.value === 'balance_not_updated_after_cheque_or_cash_deposit'`)
	give(kb.Enter, "balance_not_updated_after_cheque_or_cash_deposit")

	p.press("card" + kb.Enter) // two classes start so
	p.wantLabels(want)
	give(kb.ArrowDown+kb.Enter, "card_linking")

	p.press("card_arrjval")
	p.shows("#class-options", "did you mean")
	give(kb.Enter+kb.Enter, "card_arrival")

	p.press("refund" + kb.Enter)
	p.shows("#class-options [aria-selected=true]", "Make a new class “refund”")
	p.wantLabels(want)
	give(kb.Enter, "refund")
}

func TestLettersNeverLabel(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, classes("billing", "invoice problem", "login", "2fa")))
	first := p.current()
	p.press("invoice problem" + kb.Enter)
	second := p.current()
	p.press("2fa" + kb.Enter) // 2 would be a key, if no name began with it
	p.wantLabels(map[string]string{first: "invoice problem", second: "2fa"})
}

func TestOneActGivesOneLabel(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, classes("0", "1")))
	want := make(map[string]string)
	// A double tap, unlike a double click, may count as two single ones.
	for _, count := range []int64{2, 1} {
		want[p.current()] = "1"
		x, y := p.centre(`#choices [name="1"]`)
		start := time.Now()
		p.clickAt(moment(), x, y, 1)
		p.clickAt(start.Add(200*time.Millisecond), x, y, count)
		p.wantLabels(want)
	}
	for _, keys := range []string{"0", "/0" + kb.Enter} {
		want[p.current()] = "0"
		start := time.Now()
		p.press(keys)
		p.pressAt(start.Add(300*time.Millisecond), kb.Enter)
		p.wantLabels(want)
	}
	p.press(kb.ArrowRight)
	for range 3 { // digits may come as fast as a person can read ahead
		want[p.current()] = "1"
		p.pressAt(time.Now(), "1")
	}
	p.wantLabels(want)

	p.do(chromedp.EmulateViewport(1280, 400))
	p.centre("#chosen")
	p.press("1") // the card is out of sight
	p.wantLabels(want)
}

func TestEnterStaysWithItsButton(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	p.current()
	p.tabTo("#rebuild")
	p.press(kb.Enter + kb.Enter)
	p.shows("#snapshots", "in use")
	p.shows("#snapshot-outcome", "is in use")
	p.press(kb.Enter)
	p.tabTo(`#snapshots [name="1"][aria-disabled=false]`)

	rebuilt, err := p.site.Rebuild(t.Context())
	must(t, err)
	p.until(`document.querySelectorAll('#snapshots tr').length === ` + strconv.FormatUint(rebuilt.Snapshot, 10))
	p.lacks("#snapshot-outcome", "working")
	p.press(kb.Enter)
	p.shows(`#snapshots [name="1"]:focus`, "in use")
	p.press(kb.Enter + kb.Backspace)
	p.tabTo("#skip")
	p.press(kb.Enter + kb.Enter)
	p.wantLabels(map[string]string{})
}

func TestKeysColoursAndNameOutlastAReload(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	first := p.current()
	p.click("#source")
	p.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.press("  ana " + kb.Enter)
	p.press("ant" + kb.Enter + kb.Enter) // it sorts first
	p.wantLabels(map[string]string{first: "ant"})
	const marks = `[...document.querySelectorAll('#choices button')].map(b => b.textContent + getComputedStyle(b.firstChild, '::before').backgroundColor).join()`
	p.shows("#choices", "ant3cat1dog2")
	before := value[string](p, marks)

	p.do(chromedp.Reload())
	second := p.current()
	if after := value[string](p, marks); after != before {
		t.Errorf("the classes were %s, and are %s", before, after)
	}
	p.press("1")
	if r := p.lookup(second); r.Label != "cat" || r.Sources[0].Source != "ana" {
		t.Errorf("after a reload, the key 1 gave %+v", r.Sources)
	}
}

// suspects opens the list of a50, a cat that is labelled dog, and b75, a dog that is labelled cat.
func suspects(t *testing.T) tab {
	points := modeltest.Pets(20)
	points[100].Label, points[100].Source, points[151].Label, points[151].Source = "dog", "seed", "cat", "seed"
	s := newSite(t, Options{}, points)
	_, err := s.Rebuild(t.Context())
	must(t, err)
	p := open(t, s)
	p.shows("#flagged", "2")
	p.click("#tab-suspects")
	return p
}

var (
	rightClass = map[string]string{"a50": "cat", "b75": "dog"}
	keepingKey = map[string]string{"a50": "2", "b75": "1"}
)

func TestUndoTakesBackTheLastAct(t *testing.T) {
	t.Parallel()
	p := suspects(t)
	corrected := p.current()
	p.press(kb.Enter)
	kept := p.current()
	p.press(keepingKey[kept])
	if !p.lookup(kept).Sources[0].Confirmed {
		t.Fatal("the label was not confirmed")
	}
	p.press(kb.Backspace)
	if p.lookup(kept).Sources[0].Confirmed || p.current() != kept {
		t.Error("the confirmation was not undone")
	}
	p.wantLabels(map[string]string{corrected: rightClass[corrected]})

	other := p.another() // it opens on the queue
	other.shows("#undo", corrected)
	other.press(kb.Backspace)
	other.wantLabels(map[string]string{})
	if other.current() != corrected || p.lookup(corrected).Label != rightClass[kept] {
		t.Errorf("the card shows %s, and the point is %+v", other.current(), p.lookup(corrected))
	}
	p.lacks("#undo", corrected)
}

func TestUndoRestoresOnesOwnLabelAndSparesAnothers(t *testing.T) {
	t.Parallel()
	p := suspects(t)
	id := p.current()
	p.click("#source")
	p.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.press("seed" + kb.Enter)
	before := p.lookup(id).Sources[0]
	p.press(kb.Enter)
	if r := p.lookup(id); len(r.Sources) != 1 || r.Label != rightClass[id] {
		t.Fatalf("the correction gave %+v", r.Sources)
	}
	p.press(kb.Backspace)
	if after := p.lookup(id).Sources; len(after) != 1 || after[0] != before {
		t.Fatalf("the label was %+v, and is %+v", before, after)
	}

	p.press(kb.Enter)
	p.lookup(id)
	_, err := p.site.Label(t.Context(), stream.Label{ID: id, Label: "fox", Source: "ben"})
	must(t, err)
	p.press(kb.Backspace)
	p.shows("#trouble", `now "fox", from ben`)
	p.wantLabels(map[string]string{id: "fox"})
}

func TestTwoTabsOnOneRow(t *testing.T) {
	t.Parallel()
	p := suspects(t)
	other := p.another()
	other.shows("#flagged", "2")
	other.click("#tab-suspects")
	first := other.current()
	p.press(kb.Enter)
	other.shows("#overtaken", "labelled "+rightClass[first]+" by page-")
	other.press(keepingKey[first])
	other.shows("#outcome", "Nothing was done")
	other.press(kb.Enter)

	// The other tab now acts before it can hear of a change.
	p.site.through(func(w http.ResponseWriter, r *http.Request, learner http.Handler) {
		if r.URL.Path == "/api/lookup" && r.Header.Get("Referer") == p.site.url+"/?deaf" {
			http.Error(w, "late", http.StatusGatewayTimeout)
			return
		}
		learner.ServeHTTP(w, r)
	})
	other.until(`history.replaceState(null, '', '?deaf') === undefined`)
	second := other.current()
	p.press(kb.Enter)
	want := map[string]string{first: rightClass[first], second: rightClass[second]}
	p.wantLabels(want)
	other.press(keepingKey[second])
	other.shows("#trouble", second+" confirmed as")

	other.click("#tab-queries")
	third := other.current()
	_, err := p.site.Label(t.Context(), stream.Label{ID: third, Label: "fox", Source: "ben"})
	must(t, err)
	other.press("1")
	other.shows("#trouble", `the label is now "fox", from ben`)
	want[third] = "fox"
	other.wantLabels(want)
}

func TestTwoPeopleGetDifferentRows(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	if mine, theirs := p.current(), open(t, p.site).current(); mine == theirs {
		t.Errorf("both were given %s", mine)
	}
}

func TestCorrectedSuspectsStayGone(t *testing.T) {
	t.Parallel()
	p := suspects(t)
	p.shows("#card-claim", "looks like")
	p.press(kb.Enter + kb.Enter)
	p.wantLabels(rightClass)
	p.click("#rebuild")
	p.shows("#snapshot-outcome", "Snapshot 2")
	p.do(chromedp.Reload())
	p.current()
	p.click("#tab-suspects")
	p.shows("#nothing", "No label is in doubt")
}
