package web

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

var closeBrowser = func() {}

// browser starts the headless Chromium that the tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	names := []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		return nil, fmt.Errorf("none of %q is on the PATH", names)
	}
	ctx, cancel := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(names[found]), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		// rebound.test is a site that has pointed its name at loopback. No other name resolves.
		chromedp.Flag("host-resolver-rules", "MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
	))
	closeBrowser = cancel
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

// site is a model's page, behind a proxy that a test can put in the way.
type site struct {
	modeltest.Model
	url   string
	proxy *atomic.Pointer[proxy]
}

type proxy func(w http.ResponseWriter, r *http.Request, learner http.Handler)

func newSite(t testing.TB, opt Options, points []stream.Point) site {
	s := site{Model: modeltest.Start(t), proxy: new(atomic.Pointer[proxy])}
	if len(points) > 0 {
		s.Learn(t, points)
	}
	learner := Handler(s.Client, opt)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if between := s.proxy.Load(); between != nil && strings.HasPrefix(r.URL.Path, "/api/") {
			(*between)(w, r, learner)
		} else {
			learner.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s site) through(between proxy) { s.proxy.Store(&between) }
func (s site) direct()               { s.proxy.Store(nil) }

// classes returns a group of 12 points for each name, the first two of them labelled.
func classes(names ...string) (points []stream.Point) {
	for i := range 12 * len(names) {
		class, turn := i%len(names), i/len(names)
		id := fmt.Sprint("p", i)
		x := []float32{float32(class%9*10) + float32(turn%4)/4, float32(class/9*10) + float32(turn/4)/4}
		points = append(points, stream.Point{ID: id, Note: "note of " + id, X: stream.Vector{Floats: x}})
		if turn < 2 {
			points[i].Label, points[i].Source = names[class], "seed"
		}
	}
	return points
}

func manyClasses() []stream.Point {
	names := []string{"card_arrival", "card_linking", "balance_not_updated_after_cheque_or_cash_deposit"}
	for len(names) < 77 {
		names = append(names, fmt.Sprint("topic_", len(names)))
	}
	return classes(names...)
}

// tab is a page in the browser.
type tab struct {
	testing.TB
	site  site
	ctx   context.Context
	close func()
}

// open gives a site a profile of its own. It skips the test if there is no
// browser, unless WICK_TEST_BROWSER=1 insists on one.
func open(t testing.TB, s site) tab {
	ctx, err := browser()
	if ctx == nil && os.Getenv("WICK_TEST_BROWSER") != "1" {
		t.Skip(err)
	}
	must(t, err)
	profile, cancel := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	return tab{t, s, profile, cancel}.load()
}

// another opens a second tab in the same profile.
func (p tab) another() tab {
	p.ctx, p.close = chromedp.NewContext(p.ctx)
	p.Cleanup(p.close)
	return p.load()
}

func (p tab) load() tab {
	p.do(chromedp.EmulateViewport(1280, 800))
	_, err := chromedp.Call(p.ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	must(p, err)
	p.do(chromedp.Navigate(p.site.url))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	must(p, chromedp.Do(p.ctx, steps...))
}

// The page judges haste by the time that an input bears, so the tests set it, and need not
// wait or hurry. An input comes a moment from now unless a test gives its time.
func moment() time.Time { return time.Now().Add(5 * time.Second) }

func stamp(at time.Time) input.TimeSinceEpoch {
	return input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6)
}

func (p tab) press(keys string) { p.Helper(); p.pressAt(moment(), keys) }

func (p tab) pressAt(at time.Time, keys string) {
	p.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		// A keyboard's text comes with the key's press, so that the page can prevent it.
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			event.Timestamp = stamp(at)
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event)
			must(p, err)
		}
	}
}

// tabTo presses Tab until the focus is on the selector.
func (p tab) tabTo(selector string) {
	p.Helper()
	p.until(fmt.Sprintf(`document.querySelector(%q)?.checkVisibility()`, selector))
	for range 100 {
		if value[bool](p, fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) {
			return
		}
		p.press(kb.Tab)
	}
	p.Fatalf("Tab does not reach %s", selector)
}

// centre scrolls to an element, and returns its middle once nothing covers that.
func (p tab) centre(selector string) (x, y float64) {
	p.Helper()
	p.until(fmt.Sprintf(`(node => {
		node.scrollIntoView({block: 'nearest'});
		const box = node.getBoundingClientRect();
		window.spot = [box.x + box.width / 2, box.y + box.height / 2];
		return node.contains(document.elementFromPoint(...spot));
	})(document.querySelector(%q))`, selector))
	spot := value[[2]float64](p, `spot`)
	return spot[0], spot[1]
}

func (p tab) click(selector string) {
	p.Helper()
	x, y := p.centre(selector)
	p.clickAt(moment(), x, y, 1)
}

func (p tab) clickAt(at time.Time, x, y float64, count int64) {
	p.Helper()
	p.do(chromedp.MouseClickXY(x, y, func(event *input.DispatchMouseEventParams) { event.Timestamp, event.ClickCount = stamp(at), count }))
}

func (p tab) touch(kind input.DispatchTouchEventType, spots ...[2]float64) {
	p.Helper()
	event := input.DispatchTouchEventParams{Type: kind, TouchPoints: []*input.TouchPoint{}, Timestamp: stamp(moment())}
	for i, spot := range spots {
		event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: spot[0], Y: spot[1], ID: new(float64(i))})
	}
	_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event)
	must(p, err)
}

func (p tab) tapAt(x, y float64) {
	p.Helper()
	p.touch(input.DispatchTouchEventTypeTouchStart, [2]float64{x, y})
	p.touch(input.DispatchTouchEventTypeTouchEnd)
}

func value[T any](p tab, expression string) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(p, err)
	return result
}

func (p tab) text(selector string) string {
	p.Helper()
	return value[string](p, fmt.Sprintf(`document.querySelector(%q).textContent`, selector))
}

// until waits for a JavaScript expression to be true, across reloads.
func (p tab) until(expression string) {
	p.Helper()
	for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(30 * time.Millisecond) {
		ok, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](expression, chromedp.EvalAwaitPromise))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("never true: %s (%v)\n%s", expression, err, value[string](p,
				`[...document.querySelectorAll('header, #label-panel, #trouble')].map(node => node.innerText).join(' ').replace(/\s+/g, ' ')`))
		}
	}
}

// shows waits until an element is on show with the given text in it.
func (p tab) shows(selector, text string) {
	p.Helper()
	p.until(fmt.Sprintf(`(node => node.checkVisibility({visibilityProperty: true}) && node.textContent.includes(%q))(document.querySelector(%q))`, text, selector))
}

func (p tab) lacks(selector, text string) {
	p.Helper()
	p.until(fmt.Sprintf(`!document.querySelector(%q).innerText.includes(%q)`, selector, text))
}

// current returns the id of the point on the card.
func (p tab) current() string {
	p.Helper()
	p.shows("#card-id", "id ")
	return strings.TrimPrefix(p.text("#card-id"), "id ")
}

// wantLabels waits until nothing is unsaved, and checks every label in the ledger but the seed's.
func (p tab) wantLabels(want map[string]string) {
	p.Helper()
	p.lacks("#unsaved-count", "unsaved")
	got := make(map[string]string)
	for d, err := range p.site.Export(p.Context()) {
		if must(p, err); d.Source != "seed" {
			got[d.ID] = d.Label
		}
	}
	if !maps.Equal(got, want) {
		p.Fatalf("the labels are %v, want %v\n%s", got, want, p.text("#trouble"))
	}
}

func (p tab) lookup(id string) stream.Record {
	p.Helper()
	p.lacks("#unsaved-count", "unsaved")
	record, err := p.site.Lookup(p.Context(), id)
	must(p, err)
	return record
}
