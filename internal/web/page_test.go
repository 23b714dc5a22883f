package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

// tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

// open skips the test if there is no browser, unless WICK_TEST_BROWSER=1 insists on one.
func open(t *testing.T, url string) tab {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		if os.Getenv("WICK_TEST_BROWSER") == "1" {
			t.Fatalf("none of %q is on the PATH", names)
		}
		t.Skip("no browser")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(
		chromedp.ExecPath(names[found]), chromedp.DisableGPU, chromedp.WindowSize(1400, 1200),
		chromedp.Flag("disable-component-update", true),
		// rebound.test is a site that has pointed its name at loopback. No other name resolves.
		chromedp.Flag("host-resolver-rules", "MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
	))
	t.Cleanup(cancel)
	p := tab{t, ctx}
	p.do(chromedp.Navigate(url))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	must(p.T, chromedp.Do(p.ctx, steps...))
}

func (p tab) click(selector string) { p.Helper(); p.do(chromedp.Click(chromedp.CSS(selector))) }
func (p tab) press(keys string)     { p.Helper(); p.do(chromedp.KeyEvent(keys)) }

// activate presses a button without the mouse, which would miss it if the panels above had just grown.
func (p tab) activate(selector string) {
	p.Helper()
	p.until(fmt.Sprintf(`(button => !button.disabled && (button.click(), true))(document.querySelector(%q))`, selector))
}

func (p tab) text(selector string) string {
	text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).textContent`, selector)))
	return text
}

// until waits for a JavaScript expression to be true, across reloads.
func (p tab) until(expression string) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		ok, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](expression, chromedp.EvalAwaitPromise))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("never true: %s (%v)\n%s", expression, err, strings.Join(strings.Fields(p.text("body")), " "))
		}
	}
}

func (p tab) shows(selector, text string) {
	p.Helper()
	p.until(fmt.Sprintf(`document.querySelector(%q).textContent.includes(%q)`, selector, text))
}

// current returns the id of the point on the card.
func (p tab) current() string {
	p.Helper()
	p.shows("#card-id", "id ")
	return strings.TrimPrefix(p.text("#card-id"), "id ")
}

func (p tab) wantLabel(m modeltest.Model, id, outcome, label string) {
	p.Helper()
	p.shows("#outcome", strings.Join(strings.Fields(id+": "+label+" "+outcome), " "))
	if record, err := m.Lookup(p.Context(), id); err != nil || record.Label != label {
		p.Fatalf("%s is labelled %q, want %q (%v)", id, record.Label, label, err)
	}
}

func TestLabellingFromNothing(t *testing.T) {
	t.Parallel()
	m, url := serve(t, Options{})
	p := open(t, url)
	p.shows("#nothing", "Nothing to label yet")
	m.Learn(t, modeltest.Pets(0))
	p.shows("#map-detail", "0 of ")
	p.shows("#card-face", "note of ")

	first := p.current()
	p.press("cat" + kb.Enter)
	p.wantLabel(m, first, "applied", "cat")
	p.shows("#classes", "cat")
	p.until(`/^[1-9]/.test(document.querySelector('#map-detail').textContent)`)

	second := p.current()
	p.press("c")
	p.wantLabel(m, second, "applied", "cat")
	p.press(kb.Backspace)
	p.wantLabel(m, second, "retracted", "")
	if p.current() != second {
		t.Errorf("after an undo the card shows %s, not %s", p.current(), second)
	}

	p.press(kb.ArrowRight)
	third := p.current()
	p.click("#choices button")
	if p.wantLabel(m, third, "applied", "cat"); third == second {
		t.Error("the arrow did not move on")
	}
}

func TestSuspectsAndSnapshots(t *testing.T) {
	t.Parallel()
	m, url := serve(t, Options{})
	points := modeltest.Pets(20)
	points[100].Label, points[151].Label = "dog", "cat"
	m.Learn(t, points)
	p := open(t, url)
	p.activate("#rebuild")
	p.shows("#snapshots", "in use")
	p.shows("#flagged", "2")
	p.shows("#baseline", "labels only")

	p.click("#tab-suspects")
	p.shows("#card-claim", "looks like")
	p.shows("#card-neighbors", "note of ")
	corrected := p.current()
	right := map[string]string{"a50": "cat", "b75": "dog"}
	p.press(kb.Enter)
	p.wantLabel(m, corrected, "replaced", right[corrected])
	kept := p.current()
	p.press(right[corrected][:1]) // the other suspect's own label
	p.shows("#outcome", kept+": confirmed")

	p.activate("#rebuild")
	p.shows("#snapshots", "Roll back")
	p.activate("#snapshots button")
	p.shows("#snapshot-outcome", "rolled back")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x class=injected>`
	m, url := serve(t, Options{})
	points := modeltest.Pets(3)
	for i := range points {
		points[i].ID, points[i].Note = markup+points[i].ID, markup
		if points[i].Label == "cat" {
			points[i].Label = markup
		}
	}
	m.Learn(t, points)
	p := open(t, url)
	for _, selector := range []string{"#card-face", "#card-id", "#card-neighbors", "#choices", "#upcoming", "#classes"} {
		p.shows(selector, markup)
	}
	p.until(`document.querySelector('.injected') === null`)
	p.until(`performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))`)
}

func TestPicturesBehindAToken(t *testing.T) {
	t.Parallel()
	m, url := serve(t, Options{Token: "t0ken", Image: Image{Width: 3, Height: 2, Channels: 1}})
	var points []stream.Point
	for i := range byte(50) {
		points = append(points, stream.Point{X: stream.Vector{Bytes: []byte{0, 255, i, 100, 0, 2 * i}}})
	}
	m.Learn(t, points)
	p := open(t, url)
	p.until(`document.querySelector('#login').open`)
	p.press("t0ken" + kb.Enter)
	p.until(`(c => [c.getImageData(1, 0, 1, 1).data, c.getImageData(0, 1, 1, 1).data].join(' ') === '255,255,255,255 100,100,100,255')
		(document.querySelector('#card-face canvas').getContext('2d'))`)
}

func TestOtherSitesGetNothing(t *testing.T) {
	t.Parallel()
	m, url := serve(t, Options{})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "another site") }))
	defer other.Close()
	p := open(t, other.URL)
	p.until(fmt.Sprintf(`fetch('%s/api/status').then(() => false, () => true)`, url))
	p.until(fmt.Sprintf(`fetch('%s/api/points', {method: 'POST', mode: 'no-cors', body: '{"x":[1]}'}).then(() => true, () => true)`, url))

	p.do(chromedp.Navigate(strings.Replace(url, "127.0.0.1", "rebound.test", 1)))
	p.shows("#connection", "must be localhost")
	if status, err := m.Status(t.Context()); err != nil || status.Seq+status.Lag != 0 {
		t.Errorf("another site's post was stored: %+v, %v", status, err)
	}
}
