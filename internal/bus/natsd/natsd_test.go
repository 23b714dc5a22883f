package natsd

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func start(t *testing.T, opt Options) *Server {
	t.Helper()
	s, err := Start(opt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestDataFolderIsLockedAndKept(t *testing.T) {
	dir := t.TempDir()
	for run := range uint64(2) {
		s := start(t, Options{Dir: dir})
		_, err := Start(Options{Dir: dir})
		wantError(t, err, "in use by another process")

		nc, err := s.Connect()
		if err != nil {
			t.Fatal(err)
		}
		js, _ := jetstream.New(nc)
		if _, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S"}); err != nil {
			t.Fatal(err)
		}
		ack, err := js.Publish(t.Context(), "S", nil)
		if err != nil || ack.Sequence != run+1 {
			t.Fatalf("run %d: ack %+v, error %v", run, ack, err)
		}
		nc.Close()
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSyncIsTheDefault(t *testing.T) {
	if !start(t, Options{}).nats.Load().JetStreamConfig().SyncAlways {
		t.Error("the default does not sync")
	}
	if start(t, Options{NoSync: true}).nats.Load().JetStreamConfig().SyncAlways {
		t.Error("NoSync syncs")
	}
}

func TestBusyPortIsAnError(t *testing.T) {
	_, err := Start(Options{Listen: start(t, Options{}).nats.Load().Addr().String()})
	wantError(t, err, "address already in use")
}

func TestOnlyLoopbackGoesWithoutToken(t *testing.T) {
	for listen, loopback := range map[string]bool{"127.0.0.1:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false} {
		if _, err := ListenAddress(listen, ""); (err == nil) != loopback {
			t.Errorf("%s without a token: %v", listen, err)
		}
		if _, err := ListenAddress(listen, "secret"); err != nil {
			t.Errorf("%s with a token: %v", listen, err)
		}
	}
}

func TestTokenIsChecked(t *testing.T) {
	s := start(t, Options{Token: "secret"})
	if _, err := nats.Connect(s.URL()); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("without the token: %v", err)
	}
	nc, err := s.Connect()
	if err != nil {
		t.Fatal(err)
	}
	nc.Close()
}
