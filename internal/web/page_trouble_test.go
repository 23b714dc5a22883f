package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

func paused(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server see the caller leave
	<-r.Context().Done()
}

func badGateway(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusBadGateway)
	fmt.Fprint(w, "<html><h1>502</h1></html>")
}

func TestLabelsOutlastAPausedLearnerAndTheirTab(t *testing.T) {
	t.Parallel()
	keeper := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	keeper.do(chromedp.Navigate("about:blank"))
	p := keeper.another()
	first := p.current()
	p.site.through(paused)
	p.press("1")
	second := p.current()
	p.press("2")
	third := p.current()
	p.press("2")
	p.shows("#connection", "no answer for")
	p.click("#unsaved summary")
	p.click("#unsaved-acts p:last-child button")
	p.lacks("#undo", third+" ")
	p.shows("#unsaved-count", "2 unsaved")
	p.shows("#unsaved", "2 changes not saved yet")
	p.do(chromedp.Navigate("about:blank"))
	p.close()

	p.site.direct()
	keeper.load().shows("#connection", "live")
	keeper.wantLabels(map[string]string{first: "cat", second: "dog"})
}

func TestALostReplyIsNoFailure(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	id := p.current()
	p.site.through(func(w http.ResponseWriter, r *http.Request, learner http.Handler) {
		if r.URL.Path == "/api/labels" {
			learner.ServeHTTP(httptest.NewRecorder(), r)
			p.site.direct()
		}
		badGateway(w, r, learner)
	})
	p.press("1")
	p.shows("#outcome", "Saved: "+id)
	p.wantLabels(map[string]string{id: "cat"})
}

func TestAFailureStaysAndGoodNewsClears(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	erased := p.current()
	p.site.through(badGateway)
	p.shows("#connection", "502 Bad Gateway")
	p.press("1")
	p.shows("#unsaved", "502 Bad Gateway")
	kept := p.current()
	p.press("2")
	_, err := p.site.Control(t.Context(), stream.Control{Op: stream.OpErase, ID: erased})
	must(t, err)
	p.site.direct()
	p.shows("#outcome", "Saved: "+kept)
	p.wantLabels(map[string]string{kept: "dog"})
	p.lacks("#outcome", "Saved")
	p.shows("#trouble", "Not saved: "+erased)
	p.click("#failed-acts button")
	p.lacks("#trouble", erased)
}

func TestAQueuedChangeIsNeitherDoneNorFailed(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}, modeltest.Pets(3))
	for range 2 {
		_, err := s.Rebuild(t.Context())
		must(t, err)
	}
	p := open(t, s)
	id := p.current()
	p.shows("#snapshots", "Roll back")
	must(t, s.Service.Close())
	s.through(func(w http.ResponseWriter, r *http.Request, learner http.Handler) {
		ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
		defer cancel()
		learner.ServeHTTP(w, r.WithContext(ctx))
	})
	p.press("1")
	p.tabTo(`#snapshots [name="1"]`) // a click could land on the notice of what is unsaved
	p.press(kb.Enter)
	p.shows("#snapshot-outcome", "Rollback to 1: queued")
	p.shows("#unsaved", "stored, but")

	conn, err := nats.Connect(s.URL)
	must(t, err)
	defer conn.Close()
	again, err := service.Start(t.Context(), conn, service.Options{NoRebuilds: true, QuickStop: true})
	must(t, err)
	defer func() { must(t, again.Close()) }()
	p.shows("#snapshot-outcome", "Rollback to 1: done")
	p.wantLabels(map[string]string{id: "cat"})
	if failures := p.text("#failed-acts") + p.text("#failures"); failures != "" {
		t.Error(failures)
	}
}

func TestAWrongTokenIsToldAndCanBeMended(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{Token: "t0ken"}, modeltest.Pets(3)))
	p.shows("#login", "needs its token")
	p.press("t0ken’" + kb.Enter)
	p.shows("#login", "refused that token")
	p.press("t0ken" + kb.Enter)
	id := p.current()
	p.press("1")
	p.wantLabels(map[string]string{id: "cat"})
}

func TestARowThatHasGoneLeavesTheCard(t *testing.T) {
	t.Parallel()
	p := open(t, newSite(t, Options{}, modeltest.Pets(3)))
	erased := p.current()
	_, err := p.site.Control(t.Context(), stream.Control{Op: stream.OpErase, ID: erased})
	must(t, err)
	before := time.Now()
	p.shows("#outcome", erased+" is no longer in this model")
	if p.current() == erased {
		t.Error("the erased point is on the card")
	}
	p.pressAt(before, "1") // it was meant for the erased one
	p.wantLabels(map[string]string{})

	// Another model, with the same name and ids, takes this one's place.
	points := modeltest.Pets(3)
	for i := range points {
		points[i].Note = "another model's"
	}
	other := modeltest.Start(t)
	other.Learn(t, points)
	handler := Handler(other.Client, Options{})
	p.site.through(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler.ServeHTTP(w, r) })
	p.shows("#card-face", "another model's")
	p.lacks("#label-panel", "note of")
}
