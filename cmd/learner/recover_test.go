package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/testkit/natsdtest"
)

func TestRecoverLetsADamagedFolderStart(t *testing.T) {
	dir := t.TempDir()
	line := "--listen 127.0.0.1:0 --http off --no-sync --data " + dir
	run := func(line string) (string, error) {
		var out strings.Builder
		err := app().Run(t.Context(), strings.Fields(line), cli.IO{Out: &out, Err: io.Discard})
		return out.String(), err
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := startDaemon(t, "leader", line).stop()
	check(err)
	server, err := natsd.Start(natsd.Options{Dir: dir, NoSync: true})
	check(err)
	for _, id := range []string{"first", "second"} {
		_, err := natsdtest.Connect(t, server).RequestWithContext(t.Context(), "wick.default.points", []byte(`{"x":[1],"id":"`+id+`"}`))
		check(err)
	}
	check(server.Close())
	path := filepath.Join(dir, "jetstream/$G/streams/WICK_default_IN/msgs/1.blk")
	block, err := os.ReadFile(path)
	check(err)
	check(os.WriteFile(path, bytes.Replace(block, []byte("first"), []byte("firsu"), 1), 0o600))

	if _, err := run(line); err == nil || !strings.Contains(err.Error(), "learner recover") {
		t.Fatalf("the start gave %v", err)
	}
	for _, step := range [][2]string{{"--dry-run", "messages 1 to 1"}, {"", "Recovered"}, {"", "Nothing"}} {
		if out, err := run("recover --data " + dir + " " + step[0]); err != nil || !strings.Contains(out, step[1]) {
			t.Fatalf("recover %s gave %q, %v", step[0], out, err)
		}
	}
	d := startDaemon(t, "leader", line)
	out, err := run("label second cat --nats " + d.urls["serving NATS"])
	if err != nil || !strings.Contains(out, "applied") {
		t.Errorf("a label for the sound point gave %q, %v", out, err)
	}
}

func TestTheDomainComesFromAContext(t *testing.T) {
	home, server := t.TempDir(), natsdtest.Configure(t, "jetstream {store_dir: $DIR, domain: hub}")
	t.Setenv("XDG_CONFIG_HOME", home)
	dir := filepath.Join(home, "nats", "context")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, domain := range []string{"hub", "other"} {
		if err := os.WriteFile(filepath.Join(dir, domain+".json"), []byte(`{"url":"`+server.ClientURL()+`","jetstream_domain":"`+domain+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	startDaemon(t, "leader", "--http off --context hub")
	for line, works := range map[string]bool{"--context hub": true, "--context other": false, "--context other --js-domain hub": true} {
		err := app().Run(t.Context(), strings.Fields("label a cat "+line), cli.IO{Out: io.Discard, Err: io.Discard})
		if (err == nil) != works {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
