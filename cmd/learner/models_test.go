package main

import (
	"net/http"
	"testing"

	"github.com/wickml/wick/internal/testkit/modeltest"
)

func TestManyModelsBehindOnePort(t *testing.T) {
	t.Parallel()
	host := startDaemon(t, "leader", "--listen 127.0.0.1:0 --http 127.0.0.1:0 --no-sync --data "+t.TempDir())
	s := shell{T: t, Model: modeltest.Model{URL: host.urls["serving NATS"]}}
	s.prints("models create v2 --width 3", `^Created v2\.$`)
	s.fails("models create v2", "exists already")
	s.fails("models create V.2", "must be 1 to 64")
	s.fails("models create v3 --max-nodes 1", "limit on nodes")
	host.wantHTTP(t, "POST /api/points?model=v2", "", `{"x":[1,2]}`, http.StatusBadRequest, "takes 3")
	host.wantHTTP(t, "POST /api/points?model=v2", "", `{"x":[1,2,3],"label":"cat"}`, http.StatusOK, "")
	host.wantHTTP(t, "GET /readyz?model=v2", "", "", http.StatusOK, "leader")
	host.wantHTTP(t, "GET /metrics", "", "", http.StatusOK, `wick_points_total{model="v2"} 1`)
	for _, path := range []string{"/readyz", "/metrics", "/api/status"} {
		host.wantHTTP(t, "GET "+path+"?model=v3", "", "", http.StatusNotFound, "model")
	}

	alone := startDaemon(t, "leader", "--model old --http 127.0.0.1:0 --nats "+s.URL)
	alone.wantHTTP(t, "GET /api/status?model=v2", "", "", http.StatusNotFound, "serves only")
	if _, err := alone.stop(); err != nil {
		t.Fatal(err)
	}
	s.prints("models", `\AMODEL .*\ndefault +running +false +0 .*\nold +stopped +false +- .*\nv2 +running +true +1 +1 +1 .*\n\z`)
	s.prints("models host old", `^Hosted old\.$`)

	s.fails("models delete", "name the model")
	s.fails("models delete v3", "no model")
	s.fails("models delete v2", "nothing was deleted")
	s.stdin = "y\n"
	s.prints("models delete --model v2", `its 1 points and 1 labels.*Deleted v2`)
	s.prints("models --csv", `\Amodel,.*\ndefault,.*\nold,running,true.*\n\z`)
}
