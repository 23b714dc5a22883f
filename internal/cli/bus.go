package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/natscontext"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/stream"
)

// Secret is a flag's value that prints as a mask, so that no log can show it.
type Secret string

func (Secret) String() string { return "[secret]" }

// GoString masks the secret under %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText masks the secret in JSON and in structured logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Bus is the flags that reach a model on a NATS server. Their names and
// variables are those of the nats command. Embed it with `embed:""`.
type Bus struct {
	Model stream.Model `default:"default" placeholder:"NAME" help:"The model's name: a-z, 0-9, _ and - (default: default)."`
	URL   Secret       `name:"nats" env:"NATS_URL" placeholder:"URL" help:"The NATS server, or several with commas between."`

	Context     string        `group:"NATS connection" env:"NATS_CONTEXT" placeholder:"NAME" help:"Connect by a context saved with the nats command."`
	User        Secret        `group:"NATS connection" env:"NATS_USER" placeholder:"NAME" help:"User name; a token if there is no password."`
	Password    Secret        `group:"NATS connection" env:"NATS_PASSWORD" placeholder:"TEXT" help:"Password."`
	Token       Secret        `group:"NATS connection" env:"NATS_TOKEN" placeholder:"TEXT" help:"Token."`
	Creds       Secret        `group:"NATS connection" env:"NATS_CREDS" placeholder:"FILE" help:"Credentials file."`
	NKey        Secret        `group:"NATS connection" env:"NATS_NKEY" name:"nkey" placeholder:"FILE" help:"File that holds an NKey seed."`
	TLSCert     Secret        `group:"NATS connection" env:"NATS_CERT" name:"tlscert" placeholder:"FILE" help:"TLS client certificate."`
	TLSKey      Secret        `group:"NATS connection" env:"NATS_KEY" name:"tlskey" placeholder:"FILE" help:"TLS client key."`
	TLSCA       Secret        `group:"NATS connection" env:"NATS_CA" name:"tlsca" placeholder:"FILE" help:"TLS certificate authority."`
	TLSFirst    bool          `group:"NATS connection" env:"NATS_TLS_FIRST" name:"tlsfirst" help:"Start TLS before the server's greeting."`
	Domain      string        `group:"NATS connection" env:"NATS_JS_DOMAIN" name:"js-domain" placeholder:"NAME" help:"The JetStream domain that holds the model, such as a hub's from a leaf node."`
	InboxPrefix string        `group:"NATS connection" placeholder:"PREFIX" help:"Prefix of reply subjects, in place of _INBOX."`
	Timeout     time.Duration `group:"NATS connection" env:"NATS_TIMEOUT" placeholder:"5s" help:"How long to wait for a connection, or for a reply."`
}

// Given reports whether the user named a server, by --nats or by a context.
func (b *Bus) Given() bool { return b.URL != "" || b.Context != "" }

func (b *Bus) timeout() time.Duration { return cmp.Or(b.Timeout, 5*time.Second) }

// Server names the server for messages, without credentials.
func (b *Bus) Server() string {
	if b.URL == "" && b.Context != "" {
		return "context " + b.Context
	}
	servers, err := b.servers()
	if err != nil {
		return "a malformed URL"
	}
	return redact(strings.Join(servers, ", "))
}

var userInfo = regexp.MustCompile(`(\w+://)?\S*@`)

// redact removes the user, password or token from each URL in a text.
func redact(text string) string { return userInfo.ReplaceAllString(text, "$1") }

// servers splits --nats. It refuses a URL in which part of a password would be
// taken for a host, and so be shown in errors and sent to the DNS.
func (b *Bus) servers() ([]string, error) {
	all := cmp.Or(string(b.URL), nats.DefaultURL)
	var servers []string
	for server := range strings.SplitSeq(all, ",") {
		server = strings.TrimSpace(server)
		bare := !strings.Contains(server, "://")
		full := server
		if bare {
			full = "nats://" + server
		}
		u, err := url.Parse(full)
		if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") ||
			bare && len(servers) > 0 && u.User != nil && !strings.Contains(servers[len(servers)-1], "@") {
			return nil, Usagef("--nats is not a URL such as nats://host:4222; in a password, write , / ? # and %% as %%2C and so on")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// options turns the flags into connection options.
func (b *Bus) options() ([]nats.Option, error) {
	// People paste the secret where its file belongs, so errors name the flag and not the path.
	for flag, path := range map[string]Secret{"creds": b.Creds, "nkey": b.NKey, "tlscert": b.TLSCert, "tlskey": b.TLSKey, "tlsca": b.TLSCA} {
		var cause *fs.PathError
		if _, err := os.Stat(string(path)); path != "" && errors.As(err, &cause) {
			return nil, Usagef("--%s must name a file: %v", flag, cause.Err)
		}
	}
	switch {
	case (b.TLSCert == "") != (b.TLSKey == ""):
		return nil, Usagef("--tlscert and --tlskey go together")
	case b.Password != "" && b.User == "":
		return nil, Usagef("--password needs --user")
	}

	opts := []nats.Option{
		nats.Name("wick " + string(b.Model)),
		nats.Timeout(b.timeout()),
		nats.MaxReconnects(-1),
		nats.ReconnectBufSize(-1), // a buffered message would overtake those that must be retried
		nats.ReconnectWait(250 * time.Millisecond),
		nats.PingInterval(5 * time.Second),
	}
	add := func(given bool, opt nats.Option) {
		if given {
			opts = append(opts, opt)
		}
	}
	token := b.Token
	if b.Password == "" {
		token = cmp.Or(token, b.User)
	}
	add(token != "", nats.Token(string(token)))
	add(b.Password != "", nats.UserInfo(string(b.User), string(b.Password)))
	add(b.Creds != "", nats.UserCredentials(string(b.Creds)))
	add(b.TLSCert != "", nats.ClientCert(string(b.TLSCert), string(b.TLSKey)))
	add(b.TLSCA != "", nats.RootCAs(string(b.TLSCA)))
	add(b.TLSFirst, nats.TLSHandshakeFirst())
	add(b.InboxPrefix != "", nats.CustomInboxPrefix(b.InboxPrefix))
	if b.NKey != "" {
		nkey, err := nats.NkeyOptionFromSeed(string(b.NKey))
		if err != nil {
			return nil, fmt.Errorf("--nkey: %w", err)
		}
		opts = append(opts, nkey)
	}
	return opts, nil
}

var errNoServer = errors.New("no NATS server")

// Connect connects to the server, by default the one on this machine. It fails
// at once if it cannot; later it reconnects for ever. extra overrides the flags.
// It fills in Domain from the context.
func (b *Bus) Connect(extra ...nats.Option) (*nats.Conn, error) {
	servers, err := b.servers()
	if err != nil {
		return nil, err
	}
	opts, err := b.options()
	if err != nil {
		return nil, err
	}
	opts = append(opts, extra...)

	var conn *nats.Conn
	if b.Context == "" {
		conn, err = nats.Connect(strings.Join(servers, ","), opts...)
	} else {
		if b.URL != "" {
			opts = append(opts, func(o *nats.Options) error { o.Servers = servers; return nil })
		}
		var saved natscontext.Settings
		conn, saved, err = natscontext.Connect(b.Context, opts...)
		b.Domain = cmp.Or(b.Domain, saved.JSDomain)
	}
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("%w at %s: start learner, or name another server with --nats", errNoServer, b.Server())
	case errors.As(err, new(*url.Error)):
		return nil, fmt.Errorf("connecting to %s: its URL is malformed", b.Server())
	case err != nil:
		return nil, fmt.Errorf("connecting to %s: %w", b.Server(), err)
	}
	return conn, nil
}

// Client connects and returns a client of the model, and a function that closes it.
func (b *Bus) Client(extra ...nats.Option) (client *stream.Client, closer func(), err error) {
	conn, err := b.Connect(extra...)
	if err != nil {
		return nil, nil, err
	}
	if client, err = stream.NewClientInDomain(conn, b.Model, b.Domain); err != nil {
		conn.Close()
		return nil, nil, err
	}
	return client, conn.Close, nil
}

// AwaitModel is Client for a command that may be started together with its
// learner. It waits up to --timeout for the server and the model's streams.
func (b *Bus) AwaitModel(ctx context.Context) (client *stream.Client, closer func(), err error) {
	for deadline := time.Now().Add(b.timeout()); ; {
		if client, closer, err = b.Client(); err == nil {
			if _, err = client.LastInput(ctx); err == nil {
				return client, closer, nil
			}
			closer()
		}
		if starting := errors.Is(err, errNoServer) || errors.Is(err, stream.ErrNoModel); !starting || time.Now().After(deadline) {
			return nil, nil, err
		}
		if err := sleep.For(ctx, 50*time.Millisecond); err != nil {
			return nil, nil, err
		}
	}
}
