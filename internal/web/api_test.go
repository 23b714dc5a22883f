package web

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/testkit/modeltest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t testing.TB, opt Options) (modeltest.Model, string) {
	m := modeltest.Start(t)
	server := httptest.NewServer(Handler(m.Client, opt))
	t.Cleanup(server.Close)
	return m, server.URL
}

type exchange struct {
	request string // method, path and body, with spaces between
	header  string // at most one
	status  int
	reply   string // a part of it
}

func (e exchange) check(t *testing.T, url string) {
	t.Helper()
	parts := strings.SplitN(e.request+" ", " ", 3)
	request, err := http.NewRequestWithContext(t.Context(), parts[0], url+parts[1], strings.NewReader(strings.TrimSuffix(parts[2], " ")))
	must(t, err)
	if name, value, ok := strings.Cut(e.header, ": "); ok {
		request.Header.Set(name, value)
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	body, err := io.ReadAll(response.Body)
	must(t, cmp.Or(err, response.Body.Close()))
	if response.StatusCode != e.status || !strings.Contains(string(body), e.reply) {
		t.Errorf("%.60s (%s): got %d %.300q, want %d with %q", e.request, e.header, response.StatusCode, body, e.status, e.reply)
	}
}

func TestAPI(t *testing.T) {
	t.Parallel()
	m, url := serve(t, Options{})
	m.Learn(t, modeltest.Pets(3))
	for _, e := range []exchange{
		{request: `POST /api/predict {"id":"q","x":[9,1]}`, status: 200, reply: `{"predictions":[{"id":"q","label":"dog"`},
		{request: "POST /api/predict \x81\xa1x\x92\x01\x01", status: 200, reply: "\xa5label\xa3cat"},
		{request: `POST /api/predict {"x":[1,2,3]}`, status: 400, reply: `{"error":"x has 3 values`},
		{request: `POST /api/explain {"x":[1,1]}`, status: 200, reply: `"neighbors":[{"id":"a`},
		{request: `POST /api/points [{"id":"c","x":[1,1]},{"id":"d","x":[1]}]`, status: 200, reply: `"rejected":[{"seq":2,"index":1,"id":"d"`},
		{request: `POST /api/points {"id":"c","x":[1,1]}`, status: 200, reply: `"predictions":[{"id":"c","label":"cat"`},
		{request: `POST /api/points {"id":"c","x":[9,1]}`, status: 400, reply: `{"error":"conflict`},
		{request: `POST /api/points?model=none {"x":[9,1]}`, status: 404, reply: `there is no model`},
		{request: `POST /api/points {"x":[null,1]}`, status: 400, reply: `{"error":"x[0] is null`},
		{request: `POST /api/points {"x":[1,`, status: 400, reply: "malformed JSON"},
		{request: `POST /api/points ` + strings.Repeat("1", 1<<20), status: 413, reply: "send it in parts"},
		{request: `POST /api/labels {"id":"c","label":"cat","source":"s"}`, status: 200, reply: `"id":"c","outcome":"applied"`},
		{request: `GET /api/status`, status: 200, reply: `"points":201,"labels":7`},
		{request: `GET /api/lookup?id=c`, status: 200, reply: `"label":"cat","x":[1,1]`},
		{request: `POST /api/labels {"id":"c","label":"dog","if_label":null}`, status: 409, reply: `changed: the label is now`},
		{request: `POST /api/control {"op":"confirm","id":"c","if_label":"dog"}`, status: 409, reply: `changed:`},
		{request: `GET /api/sources`, status: 200, reply: `{"source":"s","labels":1,`},
		{request: `GET /api/similar?label=Cats`, status: 200, reply: `{"similar":"cat"}`},
		{request: `GET /api/export?limit=1&vectors=true`, status: 200, reply: `"x":[`},
		{request: `GET /api/lookup?id=d`, status: 404, reply: `"error"`},
		{request: `GET /api/export?limit=1&after=b1`, status: 200, reply: `"next":"b2"`},
		{request: `GET /api/queries?limit=1`, status: 200, reply: `{"queries":[{"id":`},
		{request: `GET /api/queries?limit=many`, status: 400, reply: "whole number"},
		{request: `GET /api/points?limit=1&model=default`, status: 200, reply: `{"points":[{"id":"c","label":"cat","sources":[{"source":"s"`},
		{request: `GET /api/points?limit=1&class=dog&after=199`, status: 200, reply: `{"points":[{"id":"b98","note":"note of b98"`},
		{request: `GET /api/points?nodes=9999`, status: 200, reply: `{"points":[]}`},
		{request: `GET /api/points?min_confidence=90`, status: 400, reply: "from 0 to 1"},
		{request: `GET /api/points?unknown=yes`, status: 400, reply: "true or false"},
		{request: `GET /api/models`, status: 200, reply: `{"models":[{"model":"default"}]}`},
		{request: `GET /api/status?model=v2`, status: 404, reply: `{"error":"there is no model`},
		{request: `POST /api/points?model=v2 {"x":[1,1]}`, status: 404, reply: `{"error":"there is no model`},
		{request: `GET /api/image?model=a.b`, status: 404, reply: `{"error":"there is no model`},
		{request: `GET /api/suspects`, status: 200, reply: `{"suspects":[`},
		{request: `GET /api/map`, status: 200, reply: `"class":"dog"`},
		{request: `POST /api/control {"op":"withdraw","source":"s"}`, status: 200, reply: `"count":1`},
		{request: `POST /api/control {"op":"confirm","id":"nobody"}`, status: 400, reply: `{"error":`},
		{request: `GET /api/rebuild`, status: 405},
		{request: `POST /api/rebuild`, status: 200, reply: `"snapshot":1`},
		{request: `GET /api/snapshots`, status: 200, reply: `"version":1`},
	} {
		e.check(t, url)
	}
	must(t, m.Service.Close())
	exchange{request: `GET /api/status`, status: 503, reply: "no learner is running"}.check(t, url)
}

func TestGuard(t *testing.T) {
	t.Parallel()
	const label, status = `POST /api/labels {"id":"a","label":"x"}`, `GET /api/status`
	_, url := serve(t, Options{})
	for _, e := range []exchange{
		{label, "Sec-Fetch-Site: cross-site", 403, "other sites"},
		{label, "Origin: http://other.test", 403, "other sites"},
		{label, "Origin: null", 403, "other sites"},
		{status, "Sec-Fetch-Site: same-site", 403, "other sites"},
		{label, "Host: other.test:9425", 403, "loopback"},
		{status, "Host: localhost.other.test", 403, "loopback"},
		{status, "Host: 127.0.0.1.other.test", 403, "loopback"},
		{status, "Host: localhost:9425", 200, ""},
		{status, "Host: [::1]:9425", 200, `"seq":0`},
	} {
		e.check(t, url)
	}
	_, url = serve(t, Options{Token: "t0ken"})
	for _, e := range []exchange{
		{label, "", 401, "Bearer"},
		{status, "Authorization: Bearer t0ke", 401, "Bearer"},
		{status + "?token=t0ken", "", 401, "Bearer"},
		{status, "Authorization: Bearer t0ken", 200, `"seq":0`},
		{"GET /", "Host: learner.test", 200, "<title>"},
	} {
		e.check(t, url)
	}
}

func TestImageShape(t *testing.T) {
	for text, want := range map[string]Image{"28x28": {28, 28, 1}, "32X16x3": {32, 16, 3}, "28": {}, "0x4": {}, "2x2x2": {}} {
		var got Image
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want != Image{}) {
			t.Errorf("%s: got %v and %v", text, got, err)
		}
	}
}
