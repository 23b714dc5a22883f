package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

func TestLabellingFromNothing(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, nil))
	p.shows("#welcome", "ingest --model default")
	p.site.Learn(t, modeltest.Pets(0))
	p.shows("#map-detail", "0 of ")
	p.shows("#card-face", "note of ")

	first := p.current()
	p.press("cat" + kb.Enter + kb.Enter)
	p.shows("#classes", "cat")
	p.until(`/^[1-9]/.test(document.querySelector('#map-detail').textContent)`)

	second := p.current()
	p.press("1")
	p.wantLabels(map[string]string{first: "cat", second: "cat"})
	p.press(kb.Backspace)
	if p.wantLabels(map[string]string{first: "cat"}); p.current() != second {
		t.Errorf("after an undo the card shows %s, not %s", p.current(), second)
	}

	queued := func() bool {
		p.lookup(second)
		var reply stream.QueriesReply
		body, err := p.site.Request(t.Context(), stream.TopicQueries, fmt.Appendf(nil, `{"limit":1000,"source":%q}`, value[string](p, `source.value`)))
		must(t, err)
		must(t, stream.Unmarshal(body, &reply))
		return slices.ContainsFunc(reply.Queries, func(q stream.Query) bool { return q.ID == second })
	}
	if p.press(" "); queued() || p.current() == second {
		t.Error("a skipped point is still in the queue")
	}
	if p.press(kb.Backspace); !queued() {
		t.Error("the skip was not undone")
	}
}

// BenchmarkNextCard times a key's press until the frame after it, which shows the next card.
func BenchmarkNextCard(b *testing.B) {
	p := open(b, newSite(b, Options{}, manyClasses()))
	p.current()
	p.until(`window.waits = [], addEventListener('keydown', ({timeStamp}) =>
		requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - timeStamp)))), true`)
	for b.Loop() {
		time.Sleep(800 * time.Millisecond)
		p.pressAt(time.Now(), kb.Enter)
	}
	p.until(fmt.Sprint(`waits.length === `, b.N))
	waits := value[[]float64](p, `waits.sort((a, b) => a - b)`)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waits[b.N/2], "median-ms")
	b.ReportMetric(waits[b.N-1], "worst-ms")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x class=injected>`
	points := modeltest.Pets(3)
	for i := range points {
		points[i].ID, points[i].Note = markup+points[i].ID, markup
		if points[i].Label == "cat" {
			points[i].Label = markup
		}
	}
	p := open(t, newSite(t, Options{}, points))
	for _, selector := range []string{"#card-face", "#card-id", "#card-neighbors", "#choices", "#upcoming", "#classes", "#map-key"} {
		p.shows(selector, markup)
	}
	p.until(`document.querySelector('.injected') === null`)
	p.until(`performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))`)
}

func TestPicturesBehindAToken(t *testing.T) {
	t.Parallel()
	var points []stream.Point
	for i := range byte(50) {
		points = append(points, stream.Point{X: stream.Vector{Bytes: []byte{0, 255, i, 100, 0, 2 * i}}})
	}
	p := open(t, newSite(t, Options{Token: "t0ken", Image: Image{Width: 3, Height: 2, Channels: 1}}, points))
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
	p := open(t, site{url: other.URL})
	p.until(fmt.Sprintf(`fetch('%s/api/status').then(() => false, () => true)`, url))
	p.until(fmt.Sprintf(`fetch('%s/api/points', {method: 'POST', mode: 'no-cors', body: '{"x":[1]}'}).then(() => true, () => true)`, url))

	p.do(chromedp.Navigate(strings.Replace(url, "127.0.0.1", "rebound.test", 1)))
	p.shows("#connection", "must be localhost")
	if status, err := m.Status(t.Context()); err != nil || status.Seq+status.Lag != 0 {
		t.Errorf("another site's post was stored: %+v, %v", status, err)
	}
}
