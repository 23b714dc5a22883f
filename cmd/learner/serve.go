package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/web"
	"github.com/wickml/wick/stream"
)

type httpFlags struct {
	HTTP      string     `group:"HTTP" name:"http" placeholder:"127.0.0.1:9425" help:"Where to serve the page, the API, /readyz and /metrics; or off."`
	HTTPToken cli.Secret `group:"HTTP" name:"http-token" env:"WICK_HTTP_TOKEN" placeholder:"TEXT" help:"Bearer token for the API and /metrics. Required beyond loopback."`
	Image     web.Image  `group:"HTTP" placeholder:"28x28" help:"Show vectors on the page as pictures of this shape."`
}

type connector func(...nats.Option) (*nats.Conn, error)

// serve runs the service and its HTTP server until ctx ends or either fails.
func (f *httpFlags) serve(ctx context.Context, bus *cli.Bus, connect connector, opt service.Options) error {
	listener, err := f.listen(opt.Logger)
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close() //nolint:errcheck // the server may have closed it
	}
	nc, err := connect(connectionOptions(opt.Logger)...)
	if err != nil {
		return err
	}
	defer nc.Close()
	if opt.Bulk, err = connect(connectionOptions(opt.Logger)...); err != nil {
		return err
	}
	defer opt.Bulk.Close()

	opt.Store.Domain = bus.Domain
	client, err := stream.NewClientInDomain(nc, bus.Model, bus.Domain)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cli.PaceCollector()
	if os.Getenv("GOMAXPROCS") == "" {
		vec.SpareThreads()
	}
	host, err := service.StartHost(ctx, nc, opt)
	if err != nil {
		return err
	}
	if listener == nil {
		return host.Wait()
	}
	server := &http.Server{Handler: f.handler(host, client, opt.Guests), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()
	err = errors.Join(host.Wait(), server.Close())
	if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
		return errors.Join(err, failure)
	}
	return err
}

// listen returns nil if HTTP is off.
func (f *httpFlags) listen(log *slog.Logger) (net.Listener, error) {
	if f.HTTP == "off" {
		return nil, nil
	}
	listener, err := web.Listen(f.HTTP, string(f.HTTPToken))
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	log.Info("serving HTTP", "url", "http://"+listener.Addr().String())
	return listener, nil
}

func (f *httpFlags) handler(host *service.Host, client *stream.Client, guests bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", web.Handler(client, web.Options{Image: f.Image, Token: string(f.HTTPToken), Only: !guests}))
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /metrics":             func(w http.ResponseWriter, r *http.Request) { serveMetrics(w, r, host) },
		"GET /debug/pprof/":        pprof.Index,
		"GET /debug/pprof/profile": pprof.Profile,
	} {
		mux.Handle(pattern, web.Guard(string(f.HTTPToken), handler))
	}
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		svc := host.Services()[cmp.Or(stream.Model(r.URL.Query().Get("model")), client.Model())]
		if svc == nil {
			http.Error(w, notHere, http.StatusNotFound)
		} else if problem := svc.Problem(); problem != nil {
			cause, _, _ := strings.Cut(problem.Error(), "\n") // the log has the rest
			http.Error(w, fmt.Sprintf("%s\n%s", svc.Role(), cause), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, svc.Role())
		}
	})
	return mux
}

const notHere = "this process does not run that model"

// serveMetrics gives those of the process, and of its models or the one that is named.
func serveMetrics(w http.ResponseWriter, r *http.Request, host *service.Host) {
	services, wanted := host.Services(), stream.Model(r.URL.Query().Get("model"))
	if wanted != "" && services[wanted] == nil {
		http.Error(w, notHere, http.StatusNotFound)
		return
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for name, svc := range services {
		if wanted == "" || name == wanted {
			registry.MustRegister(svc.Collector())
		}
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
