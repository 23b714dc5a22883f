package natsd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/sleep"
)

// leastRoom is what the disk must take before the server is started on it.
const leastRoom = 4 << 20

// checkDisk writes a trial file.
func checkDisk(dir string) error {
	path := filepath.Join(dir, "trial")
	defer os.Remove(path) //nolint:errcheck // the next trial replaces it
	if err := os.WriteFile(path, make([]byte, leastRoom), 0o600); err != nil {
		return fmt.Errorf("the data folder %s needs %d MiB free: %w", dir, leastRoom>>20, errors.Unwrap(err))
	}
	return nil
}

// supervise sees the server through a disk that fails or fills. After one failed
// write, nats-server never writes to that stream again and answers no publisher.
// So all writes are refused instead, and it is restarted once the disk has room.
// A restart also renews its quota, which it takes from the room that there is at its start.
func (s *Server) supervise(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.log.troubled:
		case <-time.After(5 * time.Second):
		}
		ns := s.nats.Load()
		var err error
		stop := func() {}
		if cause := writeFailure(ns); cause != "" {
			s.log.Error("cannot write to the data folder; refusing all writes until it has room", "cause", cause)
			if stop, err = s.refuseWrites(ns, cause); err != nil {
				s.log.Warn("publishers will not be told why", "error", err)
			}
		} else if !s.log.overQuota.Load() || checkDisk(s.opt.StoreDir) != nil {
			continue
		}
		for sleep.For(ctx, time.Second) == nil {
			if checkDisk(s.opt.StoreDir) != nil {
				continue
			}
			stop()
			s.shutDown()
			s.log.overQuota.Store(false)
			if err = s.launch(); err == nil {
				s.log.Info("the data folder takes writes again")
				break
			}
			s.log.Error("cannot restart the NATS server", "error", err)
		}
		stop()
	}
}

// writeFailure returns why the server has stopped writing, or "".
func writeFailure(ns *server.Server) string {
	if !ns.JetStreamEnabled() {
		return "JetStream has shut down"
	}
	for _, e := range ns.Healthz(&server.HealthzOptions{Details: true}).Errors {
		if _, cause, failed := strings.Cut(e.Error, "write error: "); failed {
			return cause
		}
	}
	return ""
}

// refuseWrites shuts JetStream down, and gives its error in reply to all that it would have answered.
func (s *Server) refuseWrites(ns *server.Server, cause string) (stop func(), err error) {
	subjects := []string{"$JS.API.>"}
	if info, err := ns.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true}); err == nil {
		for _, account := range info.AccountDetails {
			for _, stream := range account.Streams {
				subjects = append(subjects, stream.Config.Subjects...)
			}
		}
	}
	// Of a path and its error, only the error is for clients to see.
	reason := errors.New("the server cannot write to its disk: " + strings.TrimSpace(cause[strings.LastIndexByte(cause, ':')+1:]))
	refusal, encodeErr := json.Marshal(server.ApiResponse{Error: server.NewJSStreamStoreFailedError(reason)})
	if err := errors.Join(encodeErr, ns.ShutdownJetStream()); err != nil {
		return func() {}, err
	}
	nc, err := s.Connect()
	if err != nil {
		return func() {}, err
	}
	for _, subject := range subjects {
		_, failed := nc.Subscribe(subject, func(msg *nats.Msg) { _ = msg.Respond(refusal) })
		err = errors.Join(err, failed)
	}
	return nc.Close, err
}
