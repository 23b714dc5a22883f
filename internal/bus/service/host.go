package service

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

const (
	beatEvery = 500 * time.Millisecond
	// A host is taken for dead after maxMissed beats. That is within the usual
	// lease, so its models have been loaded elsewhere when their leases run out.
	maxMissed = 6
	// listEvery is how often the models are listed, in case word of a change was lost.
	listEvery, listTimeout = 10 * time.Second, 5 * time.Second
	// retryFailed is how long a model that has failed waits for its next try.
	retryFailed = 30 * time.Second
)

// errDeleted stops a service whose storage is going, so there is nothing to leave in order.
var errDeleted = errors.New("the model has been deleted")

// Host runs the model that its options name, and perhaps a share of the hosted
// models. It is safe for concurrent use.
type Host struct {
	own     *Service
	catalog store.Catalog
	models  atomic.Pointer[[]stream.Model] // the hosted ones, as last listed

	mu     sync.Mutex
	guests map[stream.Model]*guest // only the goroutine of host changes it

	done chan struct{}
	err  error
}

// A guest is a hosted model in this process.
type guest struct {
	*Service
	leaving  bool
	failedAt time.Time
}

// StartHost runs a host until ctx ends. Without Options.Guests it has only its own model.
// Guests take the options of the service, but not those that set up a model.
func StartHost(ctx context.Context, nc *nats.Conn, opt Options) (*Host, error) {
	_, log, err := opt.identify()
	if err != nil {
		return nil, err
	}
	h := &Host{catalog: store.Catalog{Conn: nc, Domain: opt.Store.Domain}, guests: make(map[stream.Model]*guest), done: make(chan struct{})}
	h.models.Store(new([]stream.Model))
	// This comes first, since a connection tells of only its latest denial.
	if opt.Guests {
		if err := h.list(ctx); errors.Is(err, nats.ErrPermissionViolation) {
			log.Info("running this model alone", "cause", err)
			opt.Guests = false
		}
	}
	opt.cpu = newCPU()
	ctx, stop := context.WithCancel(ctx)
	if h.own, err = Start(ctx, nc, opt); err != nil {
		stop()
		return nil, err
	}
	var hosting sync.WaitGroup
	var hostErr error
	if opt.Guests {
		hosting.Go(func() {
			hostErr = h.host(ctx)
			stop()
		})
	}
	go func() {
		defer close(h.done)
		err := h.own.Wait()
		if others := len(*h.models.Load()) > 0; others && ctx.Err() == nil && isModelsFault(err) {
			log.Error("the model has failed; the others go on", "cause", err)
			<-ctx.Done()
		}
		stop()
		hosting.Wait()
		h.err = errors.Join(err, hostErr)
	}()
	return h, nil
}

// isModelsFault tells the failure of a model from that of the process's flags or connection.
func isModelsFault(err error) bool {
	return errors.Is(err, errNeedsRecovery) || errors.Is(err, errPanicked) || errors.Is(err, store.ErrLater) || errors.Is(err, store.ErrUnusable)
}

// Wait waits for the host to end, and returns nil if it was asked to and its own model had not failed.
func (h *Host) Wait() error {
	<-h.done
	return h.err
}

// Services returns those of the models that are in this process.
func (h *Host) Services() map[stream.Model]*Service {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := map[stream.Model]*Service{h.own.name: h.own}
	for name, g := range h.guests {
		all[name] = g.Service
	}
	return all
}

func (h *Host) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	models, err := h.catalog.Hosted(ctx, *h.models.Load())
	if err == nil {
		h.models.Store(&models)
	}
	return err
}

// keepListing lists the models whenever they may have changed, and signals listed.
func (h *Host) keepListing(ctx context.Context, changed <-chan struct{}, listed chan<- struct{}) {
	for ctx.Err() == nil {
		pause := listEvery
		if err := h.list(ctx); err != nil {
			h.own.log.Debug("cannot list the models", "error", err)
			pause = time.Second
		}
		signal(listed)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// host exchanges beats with the other hosts, and runs its share, until ctx ends.
func (h *Host) host(ctx context.Context) error {
	heard := make(chan *nats.Msg, 1024)
	sub, err := h.own.conn.ChanSubscribe(store.HostsSubject, heard)
	if err != nil {
		return err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if it has ended already
	changed, listed := make(chan struct{}, 1), make(chan struct{}, 1)
	var lister sync.WaitGroup
	defer lister.Wait()
	lister.Go(func() { h.keepListing(ctx, changed, listed) })
	tick := time.NewTicker(beatEvery)
	defer tick.Stop()

	beats, echoes, ticked := make(map[string]*beat), 0, false
	for h.tell(false); ; {
		select {
		case <-ctx.Done():
			h.leave()
			return nil
		case <-tick.C:
			ticked = true
			h.tell(false)
		case <-listed:
			h.tell(false)
		case msg := <-heard:
			b := new(beat)
			if json.Unmarshal(msg.Data, b) != nil || b.Host == "" {
				signal(changed)
				continue
			}
			if beats[b.Host] == nil && b.Host != h.own.id {
				h.tell(false) // so that a newcomer need not wait for the next beat
			}
			beats[b.Host] = b
			// A host's own beats are its clock: while it is cut off or paused, it takes nobody for dead.
			if b.Host == h.own.id && ticked {
				echoes, ticked = echoes+1, false
				for _, other := range beats {
					other.missed++
				}
			}
			maps.DeleteFunc(beats, func(_ string, other *beat) bool { return other.Leaving || other.missed > maxMissed })
			if echoes > 0 && len(heard) == 0 && h.takeShare(ctx, beats, echoes == 1) {
				h.tell(false)
			}
		}
	}
}

func (h *Host) beat() *beat {
	b := &beat{Host: h.own.id, Own: h.own.name, Models: make(map[stream.Model]Role, len(h.guests))}
	for name, g := range h.guests {
		if !g.leaving {
			b.Models[name] = g.Role()
		}
	}
	return b
}

func (h *Host) tell(leaving bool) {
	b := h.beat()
	b.Leaving = leaving
	body, _ := json.Marshal(b)                       // it always encodes
	_ = h.own.conn.Publish(store.HostsSubject, body) // the next beat makes up for it
}

// leave tells the others at once, so that they load the models while these write their last checkpoints.
func (h *Host) leave() {
	h.tell(true)
	for _, g := range h.guests {
		<-g.done
	}
}

// takeShare starts and stops guests, and reports whether it did.
func (h *Host) takeShare(ctx context.Context, beats map[string]*beat, first bool) (changed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	models := *h.models.Load()
	beats[h.own.id] = h.beat()
	owners := allot(models, beats)
	for name, g := range h.guests {
		owner, role := owners[name], g.Role()
		switch {
		case role == Stopped && g.leaving:
			delete(h.guests, name)
		case g.leaving:
		case !slices.Contains(models, name):
			g.stop(errDeleted)
			g.leaving, changed = true, true
		// A leader goes on until its successor has caught up.
		case owner != h.own.id && (role != Leader || owner == "" || beats[owner].Models[name] == Standby):
			g.stop(nil)
			g.leaving, changed = true, true
		case role == Stopped && g.failedAt.IsZero():
			g.log.Error("the model has failed; the others go on", "cause", g.Wait(), "retry", retryFailed)
			g.failedAt = time.Now()
		case role == Stopped && time.Since(g.failedAt) > retryFailed:
			delete(h.guests, name)
		}
	}
	for name, owner := range owners {
		if owner == h.own.id && h.guests[name] == nil {
			h.guests[name], changed = &guest{Service: start(ctx, h.own.conn, h.guestOptions(name, first && len(beats) == 1))}, true
		}
	}
	return changed
}

func (h *Host) guestOptions(name stream.Model, alone bool) Options {
	opt := h.own.opt
	opt.Model, opt.guest, opt.Seize = string(name), true, opt.Seize && alone
	opt.Learner, opt.Embedder, opt.Store = Options{}.Learner, "", store.Options{Domain: opt.Store.Domain}
	return opt
}
