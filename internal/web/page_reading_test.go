package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

func (p tab) mapSays(text string) {
	p.Helper()
	p.until(fmt.Sprintf(`document.querySelector('#map').ariaLabel.includes(%q)`, text))
}

func TestManyClassesCanBeRead(t *testing.T) {
	t.Parallel()
	const long = "balance_not_updated_after_cheque_or_cash_deposit"
	s := newSite(t, Options{}, manyClasses())
	var slips []stream.Label
	for turn := 2; turn < 7; turn++ {
		slips = append(slips, stream.Label{ID: fmt.Sprint("p", 77*turn), Label: long, Source: "seed"})
	}
	_, err := s.Label(t.Context(), slips...)
	must(t, err)
	p := open(t, s)
	p.until(`new Set([...document.querySelectorAll('#map-key .class')].map(c => getComputedStyle(c, '::before').backgroundColor)).size === 77`)
	p.shows("#confusions", long+"card_arrival")

	p.tabTo("#search")
	p.press("card")
	p.mapSays("names card_")
	p.until(`document.querySelectorAll('#classes tr').length === 2 && !document.querySelector('#map').ariaLabel.includes('topic')`)
	p.tabTo("#map")
	p.press("++")
	p.mapSays("at 2.3 times")
	p.press(kb.Home)
	p.mapSays("at 1.0 times")

	p.tabTo("#search-clear")
	p.press(kb.Enter)
	p.tabTo("[data-column=labels] button")
	p.press(kb.Enter)
	p.shows("#classes tr:last-child", long)
	p.press(kb.Enter)
	p.shows("#classes tr", long)
	p.tabTo("#classes button")
	p.press(kb.ArrowDown)
	p.mapSays("names card_arrival.")
	p.tabTo("#confusions button")
	p.press(kb.ArrowRight + kb.Enter)
	p.lists(`ids.length > 0 && ids.every(id => id.slice(1) % 77 === 0)`)
}

func TestNothingIsCutOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}, manyClasses())
	for range 2 {
		_, err := s.Rebuild(t.Context())
		must(t, err)
	}
	p := open(t, s)
	p.current()
	p.shows("#snapshots", "Roll back")
	p.until(`document.querySelector('#undo').getBoundingClientRect().bottom <= 800 && scrollY === 0`)
	for _, width := range []int64{1280, 1024, 360} {
		p.do(chromedp.EmulateViewport(width, 800))
		p.until(fmt.Sprintf(`innerWidth === %d && [...document.querySelectorAll('html, .tile, .panel, .scroll, td, #card, #choices')].every(n => n.scrollWidth <= n.clientWidth)`, width))
	}
}

func TestOnAPhone(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	id := p.current()
	p.tapAt(p.centre("#choices [name=dog]"))
	p.shows("#undo", id)
	p.wantLabels(map[string]string{id: "dog"})
	p.tapAt(p.centre("#undo"))
	p.lacks("#undo", id)
	p.wantLabels(map[string]string{})

	x, y := p.centre("#map")
	p.touch(input.DispatchTouchEventTypeTouchStart, [2]float64{x - 40, y}, [2]float64{x + 40, y})
	p.touch(input.DispatchTouchEventTypeTouchMove, [2]float64{x - 120, y}, [2]float64{x + 120, y})
	p.touch(input.DispatchTouchEventTypeTouchEnd)
	p.mapSays("at 3.0 times")
}

func TestALongNoteGetsRoomAndStartsAtItsTop(t *testing.T) {
	t.Parallel()
	points := modeltest.Pets(3)
	for i := range points {
		points[i].Note = strings.Repeat("line\n", 40)
	}
	p := open(t, newSite(t, Options{}, points))
	p.current()
	p.until(`document.querySelector('#card-claim').getBoundingClientRect().bottom <= document.querySelector('#card').getBoundingClientRect().bottom + 1`)
	p.press(kb.ArrowDown)
	p.until(`(card => card.scrollTop > 0 && card.clientHeight > 10 * 23)(document.querySelector('#card'))`)
	p.press(kb.ArrowRight)
	p.until(`document.querySelector('#card').scrollTop === 0`)
}

func TestARecordShowsItsFields(t *testing.T) {
	t.Parallel()
	points := modeltest.Pets(10)
	for i := range points {
		points[i].Note, points[i].Columns = "", []string{"height", "weight"}
		points[i].Fields = field.FromMap(map[string]any{"sound": []string{"purr", "bark"}[i%2]})
	}
	p := open(t, newSite(t, Options{}, points))
	p.shows("#card-fields", "sound"+map[byte]string{'a': "purr", 'b': "bark"}[p.current()[0]])
	p.shows("#card-fields", "weight")
	p.shows("#card-neighbors", "sound: ")
}

func TestFiguresAndTheChoiceOfPrecision(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(80)))
	status, err := p.site.Status(t.Context())
	must(t, err)
	p.shows("#error", fmt.Sprintf("%.1f%%", 100*status.Estimate.Error))
	p.shows("#interval", fmt.Sprintf("%.1f%% to %.1f%%", 100*status.Estimate.Low, 100*status.Estimate.High))
	p.shows("#evidence", status.Sources[0].Name)
	p.shows("#labellers", "seed160")
	p.shows("#labels-trend", "2000last ") // from 200 down to 0

	p.tabTo(`#precisions [name="90%"]`)
	p.press(kb.Enter)
	p.shows("#precisions [aria-pressed=true]:focus", "90%")
	if status, err = p.site.Status(t.Context()); err != nil || status.Promise.Precision != 0.9 {
		t.Fatalf("the promise is %+v: %v", status.Promise, err)
	}
	p.shows("#precisions [aria-pressed=true]", fmt.Sprintf("%.0f%% of points", 100*status.Promise.Coverage))

	for theme, paper := range map[string]string{"light": "rgb(243, 244, 247)", "dark": "rgb(15, 17, 22)"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
		})
		must(t, err)
		p.until(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor === %q`, paper))
	}
}
