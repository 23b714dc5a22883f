package main

import (
	"cmp"
	"errors"
	"log/slog"
	"os"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/cli"
)

type serverFlags struct {
	Listen string `group:"Embedded server" placeholder:"127.0.0.1:4222" help:"Where the embedded NATS server listens. Beyond loopback it needs --token."`
	Data   string `group:"Embedded server" placeholder:"DIR" help:"Where it keeps the models (default: wick-data)."`
	NoSync bool   `group:"Embedded server" help:"Acknowledge before the disk has a message: quicker, but not safe against a loss of power."`

	private bool // no client is expected, so any port will do
}

// withServer calls use with the server that the user named, or else with an embedded one.
func (f *serverFlags) withServer(bus *cli.Bus, log *slog.Logger, use func(connect connector, embedded bool) error) error {
	// A server that only the environment names gives way to the command line.
	embedded := f.Listen != "" || f.Data != "" || f.NoSync
	if embedded && (string(bus.URL) != os.Getenv("NATS_URL") && bus.URL != "" || bus.Context != os.Getenv("NATS_CONTEXT")) {
		return cli.Usagef("--listen, --data and --no-sync are for the embedded server, and do not go with --nats")
	}
	if !embedded && bus.Given() {
		return use(bus.Connect, false)
	}
	if bus.Password != "" || bus.Creds != "" || bus.NKey != "" || bus.TLSCert != "" {
		return cli.Usagef("the embedded server takes only --token; for passwords, credentials, NKeys or TLS, run nats-server and give --nats")
	}
	bus.Domain = ""
	opt := natsd.Options{Listen: f.Listen, Dir: f.dir(), NoSync: f.NoSync, Token: string(cmp.Or(bus.Token, bus.User)), Logger: log}
	if !f.private {
		opt.Listen = cmp.Or(opt.Listen, "127.0.0.1:4222")
	}
	server, err := natsd.Start(opt)
	if err != nil {
		return err
	}
	if !f.private {
		log.Info("serving NATS", "url", server.URL(), "data", opt.Dir, "sync", !opt.NoSync)
	}
	return errors.Join(use(server.Connect, true), server.Close())
}

func (f *serverFlags) dir() string { return cmp.Or(f.Data, "wick-data") }
