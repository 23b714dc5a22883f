package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/wickml/wick/internal/cli"
)

// daemon is a long-running command, and what its log has said.
type daemon struct {
	urls map[string]string // by the message that gave each
	stop func() (log string, err error)
}

// startDaemon returns once the command has logged the message.
func startDaemon(t *testing.T, until, line string) daemon {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	logged, log := io.Pipe()
	var err error
	go func() {
		err = app().Run(ctx, strings.Fields(line+" --log-json --log-level=debug"), cli.IO{Out: io.Discard, Err: log})
		_ = log.Close()
	}()
	var said strings.Builder
	var reader sync.WaitGroup
	d := daemon{urls: map[string]string{}, stop: func() (string, error) {
		cancel()
		reader.Wait()
		return said.String(), err
	}}
	t.Cleanup(func() { _, _ = d.stop() })
	for lines := bufio.NewScanner(io.TeeReader(logged, &said)); lines.Scan(); {
		var record struct{ Msg, URL string }
		if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
			t.Fatal(err)
		}
		if d.urls[record.Msg] = record.URL; record.Msg == until {
			reader.Go(func() { _, _ = io.Copy(&said, logged) })
			return d
		}
	}
	t.Fatalf("learner %s: %v", line, err)
	return d
}

func (d daemon) wantHTTP(t *testing.T, request, token, body string, status int, text string) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, d.urls["serving HTTP"]+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	if got, _ := io.ReadAll(reply.Body); reply.StatusCode != status || !strings.Contains(string(got), text) {
		t.Errorf("%s gave %d %.200q, want %d with %q", request, reply.StatusCode, got, status, text)
	}
}

func refusal(t *testing.T, line, cause string) {
	t.Helper()
	err := app().Run(t.Context(), strings.Fields(line), cli.IO{Out: io.Discard, Err: io.Discard})
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("learner %s gave %v, want an error with %q", line, err, cause)
	}
}

func TestRunServesStopsAndResumes(t *testing.T) {
	const secret = "open-sesame"
	line := "--listen 127.0.0.1:0 --http 127.0.0.1:0 --token " + secret + " --http-token " + secret + " --data " + t.TempDir()
	first := startDaemon(t, "leader", line+" --summary buffer")
	first.wantHTTP(t, "GET /readyz", "", "", http.StatusOK, "leader")
	first.wantHTTP(t, "GET /metrics", "", "", http.StatusUnauthorized, "")
	first.wantHTTP(t, "GET /debug/pprof/cmdline", secret, "", http.StatusNotFound, "")
	first.wantHTTP(t, "POST /api/points", secret, `[{"x":[1,2]},{"x":[3,4]}]`, http.StatusOK, "")
	refusal(t, line, "in use by another process")

	bus := " --nats " + first.urls["serving NATS"] + " --token " + secret
	others := []daemon{startDaemon(t, "worker", "worker"+bus)}
	for command, role := range map[string]string{"replica": "replica", "run": "standby"} {
		d := startDaemon(t, role, command+bus+" --http 127.0.0.1:0")
		d.wantHTTP(t, "GET /readyz", "", "", http.StatusOK, role)
		others = append(others, d)
	}
	for _, d := range append(others, first) {
		if log, err := d.stop(); err != nil || strings.Contains(log, secret) {
			t.Errorf("it stopped with %v, and logged:\n%s", err, log)
		}
	}

	refusal(t, line+" --summary rptree", "summary is rptree, but the model has buffer")
	startDaemon(t, "leader", line).wantHTTP(t, "GET /metrics", secret, "", http.StatusOK, `wick_points_total{model="default"} 2`)
}

func TestNotReadyWithoutAModel(t *testing.T) {
	first := startDaemon(t, "leader", "--listen 127.0.0.1:0 --http off --no-sync --data "+t.TempDir())
	line := "replica --model other --http 127.0.0.1:0 --nats " + first.urls["serving NATS"]
	startDaemon(t, "waiting for a learner to create the model", line).wantHTTP(t, "GET /readyz", "", "", http.StatusServiceUnavailable, "starting")
}

func TestRunRefusesUnsafeOrContradictoryFlags(t *testing.T) {
	data := " --data " + t.TempDir()
	refusal(t, "--listen 0.0.0.0:0"+data, "requires a token")
	refusal(t, "--listen 127.0.0.1:0 --http 0.0.0.0:0"+data, "requires a token")
	refusal(t, "--listen 127.0.0.1:0 --http off --max-nodes 1"+data, "limit on nodes")
	refusal(t, "--listen 127.0.0.1:0 --http off --input-mb 1"+data, "needs at least")
	refusal(t, "--listen 127.0.0.1:0 --http off --replicas 3"+data, "replicas")
	refusal(t, "--listen 127.0.0.1:0 --nats nats://127.0.0.1:0"+data, "do not go with --nats")
	refusal(t, "--listen 127.0.0.1:0 --user ana --password sesame"+data, "takes only --token")
	refusal(t, "--listen 127.0.0.1:0 --lease 1ms"+data, "at least 500ms")
}
