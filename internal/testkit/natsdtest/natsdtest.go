// Package natsdtest gives a test a NATS server of its own.
package natsdtest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/natsd"
)

// Start runs a server on a free loopback port until the test ends. It does not
// sync to the disk.
func Start(t testing.TB) *natsd.Server {
	t.Helper()
	s, err := natsd.Start(natsd.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Configure runs a server from the text of a configuration file, on a free loopback
// port, until the test ends. $DIR in the text is a folder for its data.
func Configure(t testing.TB, config string) *server.Server {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "nats.conf")
	if err := os.WriteFile(path, fmt.Appendf(nil, "DIR: %q\nlisten: 127.0.0.1:-1\nserver_metadata {dir: $DIR}\n%s", dir, config), 0o600); err != nil {
		t.Fatal(err)
	}
	opt, err := server.ProcessConfigFile(path)
	if err != nil {
		t.Fatal(err)
	}
	opt.NoSigs, opt.NoLog = true, true
	s, err := server.NewServer(opt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.WaitForShutdown)
	t.Cleanup(s.Shutdown)
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s
}

// Connect opens a TCP connection to s until the test ends.
func Connect(t testing.TB, s *natsd.Server) *nats.Conn {
	t.Helper()
	return Dial(t, s.URL())
}

// Dial opens a connection to a server of the test's until the test ends.
func Dial(t testing.TB, url string, opts ...nats.Option) *nats.Conn {
	t.Helper()
	nc, err := nats.Connect(url, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nc.Close)
	return nc
}
