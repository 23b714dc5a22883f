package cli

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

func serve(t *testing.T, opts *server.Options) string {
	t.Helper()
	opts.Host, opts.Port, opts.NoSigs, opts.AuthTimeout, opts.TLSTimeout = "127.0.0.1", server.RANDOM_PORT, true, 60, 60
	s, err := server.NewServer(opts)
	must(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server is not ready")
	}
	return s.ClientURL()
}

func file(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func connect(_ context.Context, bus *Bus) error {
	_, closeClient, err := bus.Client()
	if err == nil {
		closeClient()
	}
	return err
}

// admits checks that the server refuses a stranger and takes the given variables.
func admits(t *testing.T, url string, variables ...string) {
	t.Run(variables[0], func(t *testing.T) {
		if _, err := execute(t, connect, "--nats", url); err == nil {
			t.Fatal("connected with no credentials")
		}
		t.Setenv("NATS_URL", url)
		t.Setenv("NATS_TIMEOUT", "1m")
		for i := 0; i < len(variables); i += 2 {
			t.Setenv(variables[i], variables[i+1])
		}
		_, err := execute(t, connect)
		must(t, err)
	})
}

func TestTokenAndPassword(t *testing.T) {
	url := serve(t, &server.Options{Authorization: "t0ken"})
	admits(t, url, "NATS_TOKEN", "t0ken")
	admits(t, url, "NATS_USER", "t0ken")
	admits(t, url, "NATS_URL", strings.Replace(url, "//", "//t0ken@", 1))
	admits(t, url, "NATS_CONTEXT", file(t, []byte(`{"token": "t0ken"}`)))
	admits(t, url, "NATS_CONTEXT", file(t, fmt.Appendf(nil, `{"token": "t0ken", "url": %q}`, url)), "NATS_URL", "")
	admits(t, serve(t, &server.Options{Username: "u", Password: "p"}), "NATS_USER", "u", "NATS_PASSWORD", "p")
}

func newKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, err := nkeys.CreatePair(kind)
	must(t, err)
	public, _ = pair.PublicKey()
	seed, _ = pair.Seed()
	return pair, public, seed
}

func TestNKeyAndCredentials(t *testing.T) {
	_, user, seed := newKey(t, nkeys.PrefixByteUser)
	admits(t, serve(t, &server.Options{Nkeys: []*server.NkeyUser{{Nkey: user}}}), "NATS_NKEY", file(t, seed))

	operatorKey, operator, _ := newKey(t, nkeys.PrefixByteOperator)
	accountKey, account, _ := newKey(t, nkeys.PrefixByteAccount)
	accountJWT, err := jwt.NewAccountClaims(account).Encode(operatorKey)
	must(t, err)
	userJWT, err := jwt.NewUserClaims(user).Encode(accountKey)
	must(t, err)
	creds, err := jwt.FormatUserConfig(userJWT, seed)
	must(t, err)
	accounts := new(server.MemAccResolver)
	must(t, accounts.Store(account, accountJWT))
	admits(t, serve(t, &server.Options{TrustedKeys: []string{operator}, AccountResolver: accounts}), "NATS_CREDS", file(t, creds))
}

func TestMutualTLS(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	cert := file(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))
	key := file(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true})
	must(t, err)
	admits(t, serve(t, &server.Options{TLSConfig: config}), "NATS_CA", cert, "NATS_CERT", cert, "NATS_KEY", key)
}

func TestSecretsAreNeverShown(t *testing.T) {
	const secret = "hunter2"
	url := serve(t, &server.Options{Authorization: "another"})
	host := strings.TrimPrefix(url, "nats://")
	t.Setenv("NATS_URL", url)
	t.Setenv("NATS_TOKEN", secret)
	for _, args := range [][]string{
		{"--help"},
		{},
		{"--user=u", "--password", secret},
		{"--nats", "nats://u:" + secret + "@" + host},
		{"--nats", secret + "@" + host + ", nats://u:" + secret + "@" + host},
		{"--nats", "nats://u:" + secret + "%zz@" + host},
		{"--nats", "nats://u:1/" + secret + "@" + host},
		{"--nats", "nats://u:" + secret + ",x@" + host},
		{"--nkey", secret},
		{"--nkey", file(t, []byte(secret))},
		{"--creds", secret},
		{"--tlscert", secret, "--tlskey", secret},
		{"nats://u:" + secret + "@" + host},
	} {
		var log bytes.Buffer
		out, err := execute(t, func(ctx context.Context, bus *Bus) error {
			slog.New(slog.NewJSONHandler(&log, nil)).Info("", "bus", bus, "token", bus.Token)
			fmt.Fprintf(&log, "%v %+v %#v", bus, bus, bus)
			return connect(ctx, bus)
		}, args...)
		if shown := fmt.Sprint(out, err, log.String()); strings.Contains(shown, secret) || out == "" && err == nil {
			t.Errorf("%q showed %s", args, shown)
		}
	}
}
