// Package natsdtest gives a test a NATS server of its own.
package natsdtest

import (
	"testing"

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

// Connect opens a TCP connection to s until the test ends.
func Connect(t testing.TB, s *natsd.Server) *nats.Conn {
	t.Helper()
	nc, err := nats.Connect(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nc.Close)
	return nc
}
