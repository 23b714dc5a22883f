package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

// lists waits until the list of points is complete, and its ids fit a JavaScript condition.
func (p tab) lists(condition string) {
	p.Helper()
	p.until(fmt.Sprintf(`!document.querySelector('#browse-state').textContent && (ids => %s)([...document.querySelectorAll('#browse-rows input')].map(box => box.name))`, condition))
}

func TestAClassIsLabelledAtOnceByKeysAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}, modeltest.Pets(3))
	p := open(t, s)
	p.current()
	_, err := s.Label(t.Context(), stream.Label{ID: "b99", Label: "dog", Source: value[string](p, `source.value`)})
	must(t, err)
	p.tabTo("#search")
	p.press("dog" + kb.Enter)
	p.lists(`ids.length === 48 && ids.every(id => id[0] === 'b')`)
	p.press("1")
	p.shows("#outcome", "Select some points first")

	p.tabTo("#browse-rows input")
	p.press(" " + kb.ArrowDown + kb.ArrowDown + " " + "fox" + kb.Enter + kb.Enter)
	p.wantLabels(map[string]string{"b99": "fox", "b97": "fox"})
	p.press(kb.Backspace)
	p.wantLabels(map[string]string{"b99": "dog"}) // one's own earlier label is back

	p.tabTo("#browse-more")
	p.press(kb.Enter)
	p.lists(`new Set(ids).size === 96`)
	p.tabTo("#browse-all")
	p.press(" ")
	p.shows("#browse-count", "96 of 96")
	_, err = s.Label(t.Context(), stream.Label{ID: "b50", Label: "wolf", Source: "ben"})
	must(t, err)
	p.press("2")
	p.shows("#trouble", "Not saved for b50:")
	want := make(map[string]string)
	for i := 4; i < 100; i++ {
		want[fmt.Sprint("b", i)] = "dog"
	}
	want["b50"] = "wolf"
	p.wantLabels(want)
}

func TestAPartOfTheMapListsItsPointsOnAPhone(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}, modeltest.Pets(3))
	s.through(func(w http.ResponseWriter, r *http.Request, learner http.Handler) {
		if r.URL.Path == "/api/points" && !r.URL.Query().Has("after") { // as from a long window
			fmt.Fprint(w, `{"points":[],"next":"200"}`)
			return
		}
		learner.ServeHTTP(w, r)
	})
	p := open(t, s)
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	p.mapSays("names ")
	p.centre("#map")
	// The leftmost dot is of cats, whose ids start with a.
	dot := value[[2]float64](p, `Promise.all([import('./drawing.js'), fetch('api/map').then(reply => reply.json())]).then(([{layOut}, graph]) => {
		const box = map.getBoundingClientRect(), [{x, y}] = layOut(graph, box.width, box.height).places.sort((a, b) => a.x - b.x);
		return [box.x + x, box.y + y];
	})`)
	p.tapAt(dot[0], dot[1])
	p.shows("#browse-class", "A part of the map")
	p.lists(`ids.length > 0 && ids.every(id => id[0] === 'a')`)
	id := value[string](p, `document.querySelector('#browse-rows input').name`)
	p.tapAt(p.centre("#browse-rows label"))
	p.shows("#browse-count", "1 of")
	p.tapAt(p.centre("#choices [name=dog]"))
	p.shows("#undo", id)
	p.wantLabels(map[string]string{id: "dog"})
}

func TestAnotherModelIsChosenAndSavesWhileTheFirstIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{Image: Image{Width: 2, Height: 1, Channels: 1}}, modeltest.Pets(3))
	svc, err := service.Start(t.Context(), natsdtest.Dial(t, s.URL), service.Options{Model: "m1", NoRebuilds: true, QuickStop: true})
	must(t, err)
	defer func() { must(t, svc.Close()) }()
	must(t, svc.WaitReady())
	other := s
	other.Client, err = s.For("m1")
	must(t, err)
	points := classes("billing", "login")
	for i := range points {
		points[i].X.Floats = append(points[i].X.Floats, 0) // so --image does not fit it
	}
	other.Learn(t, points)

	p := open(t, s)
	first := p.current()
	p.shows("#model", "m1")
	s.through(func(w http.ResponseWriter, r *http.Request, learner http.Handler) {
		if r.URL.Path == "/api/labels" && strings.Contains(r.URL.RawQuery, "default") {
			badGateway(w, r, learner)
			return
		}
		learner.ServeHTTP(w, r)
	})
	p.press("1")
	p.tabTo("#model")
	p.press("m")
	p.until(`new Promise(done => setTimeout(() => done(model.value === 'm1' && !location.search), 300))`)
	p.press("1" + kb.Enter)
	p.shows("#choices", "billing")
	p.shows("#connection", "live")
	id := p.current()
	p.press("2")
	p.shows("#outcome", "Saved: "+id)
	p.shows("#unsaved", first+" labelled cat, in default")
	s.direct()
	p.wantLabels(map[string]string{first: "cat"})
	p.site = other
	p.wantLabels(map[string]string{id: "login"})
}
