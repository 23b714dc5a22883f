package main

import (
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/cli"
)

type logFlags struct {
	LogLevel slog.Level `group:"Logging" placeholder:"LEVEL" help:"debug, info, warn or error (default: info)."`
	LogJSON  bool       `group:"Logging" name:"log-json" help:"Log in JSON."`
}

func (f logFlags) logger(std cli.IO) *slog.Logger {
	opt := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogJSON {
		return slog.New(slog.NewJSONHandler(std.Err, opt))
	}
	return slog.New(slog.NewTextHandler(std.Err, opt))
}

// connectionOptions suit a process that must notice a dead server well within
// a lease, and that should not send late what it could not send in time.
func connectionOptions(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.PingInterval(time.Second),
		nats.MaxPingsOutstanding(3),
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the NATS server", "error", err)
			}
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) { log.Info("reconnected", "server", nc.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS", "error", err) }),
	}
}
