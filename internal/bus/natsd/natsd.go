// Package natsd runs a NATS server with JetStream inside the process.
package natsd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Options configure a Server. The zero value is a private server on a free
// loopback port whose data vanishes with it.
type Options struct {
	// Listen is the host and port to serve. Port 0 picks a free one.
	Listen string
	// Dir holds the streams. If empty, a temporary folder does until Close.
	Dir string
	// NoSync acknowledges a message before it is on the disk. That survives a
	// crash of the process, but not a loss of power.
	NoSync bool
	// Token is what clients must present. It is required beyond loopback.
	Token string
	// Logger receives the server's warnings and errors. Nil discards them.
	Logger *slog.Logger
}

// Server is a running NATS server.
type Server struct {
	nats    atomic.Pointer[server.Server] // a restart replaces it
	opt     server.Options
	log     *logger
	release func() error

	stop       context.CancelFunc
	supervisor sync.WaitGroup
}

// Start locks the data folder and returns once the server accepts clients.
func Start(opt Options) (*Server, error) {
	addr, err := ListenAddress(cmp.Or(opt.Listen, "127.0.0.1:0"), opt.Token)
	if err != nil {
		return nil, err
	}
	dir, release, err := claim(opt.Dir)
	if err != nil {
		return nil, err
	}
	s := &Server{release: release, opt: server.Options{
		Host:                   addr.IP.String(),
		Port:                   cmp.Or(addr.Port, server.RANDOM_PORT),
		Authorization:          opt.Token,
		JetStream:              true,
		StoreDir:               dir,
		SyncAlways:             !opt.NoSync,
		NoSigs:                 true,
		DisableJetStreamBanner: true,
	}}
	s.log = &logger{Logger: cmp.Or(opt.Logger, slog.New(slog.DiscardHandler)), fatal: make(chan error, 1), troubled: make(chan struct{}, 1)}
	if err = checkDisk(dir); err == nil {
		err = s.launch()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the NATS server: %w", err), release())
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.supervisor.Go(func() { s.supervise(ctx) })
	return s, nil
}

func (s *Server) launch() error {
	if err := salvage(s.opt.StoreDir, s.log.Logger); err != nil {
		return err
	}
	ns, err := server.NewServer(s.opt.Clone())
	if err != nil {
		return err
	}
	ns.SetLogger(s.log, false, false)

	// Start returns after it has opened the store and the port, or failed to.
	ns.Start()
	select {
	case err = <-s.log.fatal:
	default:
		if !ns.ReadyForConnections(time.Minute) {
			err = errors.New("not ready after a minute")
		}
	}
	if s.nats.Store(ns); err != nil {
		s.shutDown()
		return err
	}
	s.opt.Port = ns.Addr().(*net.TCPAddr).Port
	return nil
}

func (s *Server) shutDown() {
	ns := s.nats.Load()
	ns.Shutdown()
	ns.WaitForShutdown()
}

// ListenAddress resolves an address to listen on, and refuses one that other
// machines could reach unless there is a token to guard it.
func ListenAddress(listen, token string) (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", listen, err)
	}
	if addr.IP == nil {
		addr.IP = net.IPv4zero
	}
	if !addr.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("listening on %s, beyond loopback, requires a token", listen)
	}
	return addr, nil
}

// claim makes dir this process's own until release is called. The server takes
// no lock itself, and two servers on one folder lose each other's messages.
func claim(dir string) (claimed string, release func() error, err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "wick-")
		return dir, func() error { return os.RemoveAll(dir) }, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, fmt.Errorf("creating the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return "", nil, fmt.Errorf("locking the data folder: %w", err)
	}
	if !locked {
		return "", nil, fmt.Errorf("the data folder %s is in use by another process; to run a second model on its server, give --nats", dir)
	}
	return dir, lock.Unlock, nil
}

// URL returns the address at which clients reach the server. It holds no token.
func (s *Server) URL() string { return s.nats.Load().ClientURL() }

// InProcessConn implements [nats.InProcessConnProvider].
func (s *Server) InProcessConn() (net.Conn, error) { return s.nats.Load().InProcessConn() }

// Connect opens a connection that stays inside the process.
func (s *Server) Connect(opts ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append([]nats.Option{
		nats.InProcessServer(s), nats.Token(s.opt.Authorization), nats.MaxReconnects(-1), nats.ReconnectWait(100 * time.Millisecond),
	}, opts...)...)
}

// Close stops the server and gives up its data folder.
func (s *Server) Close() error {
	s.stop()
	s.supervisor.Wait()
	s.shutDown()
	return s.release()
}

// logger passes the server's warnings to slog. It keeps a fatal error for
// Start to return, where the server's own logger would end the process.
type logger struct {
	*slog.Logger
	fatal     chan error
	troubled  chan struct{} // signals that something has been logged
	overQuota atomic.Bool   // the server has refused a message for its own limit on storage
}

func (l *logger) Noticef(string, ...any)         {}
func (l *logger) Debugf(string, ...any)          {}
func (l *logger) Tracef(string, ...any)          {}
func (l *logger) Warnf(format string, v ...any)  { l.log(slog.LevelWarn, format, v) }
func (l *logger) Errorf(format string, v ...any) { l.log(slog.LevelError, format, v) }

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}

func (l *logger) log(level slog.Level, format string, v []any) {
	l.Log(context.Background(), level, "NATS server", "says", fmt.Sprintf(format, v...))
	if strings.Contains(format, "resource limits exceeded for server") {
		l.overQuota.Store(true)
	}
	select {
	case l.troubled <- struct{}{}:
	default:
	}
}
