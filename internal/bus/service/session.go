package service

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

// A session is the life of one copy of the model in memory. Whatever makes that
// copy doubtful ends the session, and the next starts again from storage. One
// goroutine runs it, first as a follower and perhaps then as the leader.
type session struct {
	env
	service *Service
	copy    *follower
	tasks   *tasks
}

// tasks are a session's other goroutines.
type tasks struct {
	sync.WaitGroup
	fail context.CancelCauseFunc // ends the session
}

// spawn runs a task whose end is the session's.
func (t *tasks) spawn(task func() error) { t.Go(func() { t.fail(guard(task)) }) }

// runSession runs one to its end, and returns the cause.
func (s *Service) runSession(parent context.Context) (err error) {
	n := &session{env: s.env, service: s}
	switch {
	case s.opt.guest:
		n.store, err = store.Catalog{Conn: s.opt.Bulk, Domain: s.opt.Store.Domain}.OpenHosted(parent, s.name)
	case s.opt.Replica:
		n.store, err = store.Open(parent, s.opt.Bulk, s.name, s.opt.Store.Domain)
	default:
		n.store, err = store.Create(parent, s.opt.Bulk, s.name, s.opt.Store)
	}
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(parent)
	n.tasks = &tasks{fail: fail}
	n.copy = &follower{env: n.env, turn: turn{cpu: s.opt.cpu}}
	lease := n.store.Lease(s.id)
	n.tasks.spawn(func() error { return logProblems(ctx, n.env) })

	fail(guard(func() error {
		if err := n.copy.start(ctx, n.tasks); err != nil {
			return err
		}
		if s.opt.Replica {
			return n.replicate(ctx)
		}
		if err := n.standBy(ctx, lease); err != nil {
			return err
		}
		return n.lead(ctx, parent, lease)
	}))
	n.tasks.Wait()
	lease.Release(parent)
	if parent.Err() == nil {
		s.show(view{role: Starting})
	}
	return context.Cause(ctx)
}

func (n *session) become(role Role) { n.service.show(view{role, n.store, n.copy.model}) }

// replicate follows the leader, and answers predict whenever it is not far behind.
func (n *session) replicate(ctx context.Context) error {
	if err := n.copy.catchUp(ctx, 1); err != nil {
		return err
	}
	m, current := n.copy.model, make(chan bool)
	n.tasks.Go(func() { n.copy.watchLag(ctx, current) })
	n.tasks.spawn(func() error {
		for {
			if !await(ctx, current, true) {
				return context.Cause(ctx)
			}
			stop, err := serve(ctx, n.env, replicaEndpoints(m))
			if err != nil {
				return err
			}
			n.service.show(view{Replica, n.store, m})
			await(ctx, current, false)
			if stop(); ctx.Err() == nil {
				n.service.show(view{role: Starting, store: n.store})
			}
		}
	})
	return n.copy.catchUp(ctx, forever)
}

// await reads from c until it gives want, and reports whether that came before ctx ended.
func await(ctx context.Context, c <-chan bool, want bool) bool {
	for {
		select {
		case got := <-c:
			if got == want {
				return true
			}
		case <-ctx.Done():
			return false
		}
	}
}

// standBy follows the leader, and returns nil once this process has the lease.
func (n *session) standBy(ctx context.Context, lease *store.Lease) error {
	following, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	n.tasks.Go(func() { n.copy.watchLag(following, nil) })
	won, rivalAlive, seize := make(chan struct{}), make(chan struct{}), n.service.seize
	n.tasks.spawn(func() error { return holdLease(ctx, n.env, lease, seize, won, rivalAlive) })
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-won:
			n.service.seize = false
			return nil
		case <-rivalAlive:
			if m := n.copy.model; m != nil && n.service.Role() != Standby {
				if err := m.checkSettings(n.opt.settings()); err != nil {
					return err
				}
				n.become(Standby)
			}
		case record := <-n.copy.records:
			if err := n.copy.replay(ctx, record); err != nil {
				return err
			}
		}
	}
}

// holdLease closes won when it has the lease, and returns if it then loses it.
// Until then it signals that another learner holds it and is alive. An outage
// alone deposes nobody: no rival can have taken over through it.
func holdLease(ctx context.Context, e env, lease *store.Lease, seize bool, won, rivalAlive chan<- struct{}) error {
	for leading := false; ; {
		held, err := lease.Take(ctx, seize && !leading)
		switch e.store.Health.Note("reach the lease", err); {
		case err != nil:
		case held && !leading:
			leading = true
			close(won)
		case !held && leading:
			return store.ErrDeposed
		case !held && lease.RivalAlive():
			signal(rivalAlive)
		}
		pause := lease.Interval
		if !leading {
			pause /= 4
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
	}
}

// takeOver catches up and appends the first commit of a new epoch.
func (n *session) takeOver(ctx context.Context) (*store.Writer, error) {
	for f := n.copy; ; {
		settings, err := settingsToCommit(f.model, n.opt.settings())
		if err != nil {
			return nil, err
		}
		commit := store.Commit{At: f.last.At, Written: f.last.Written, Checkpoints: f.last.Checkpoints, Leader: n.id, Settings: settings}
		if f.model != nil {
			commit.At = f.model.at // if this copy has diverged, followers learn so before its first checkpoint
		}
		writer := n.store.NewWriter(f.record)
		seq, err := writer.Append(ctx, commit, stream.AppendFeed(nil, n.opt.Feed, &stream.Feed{Seq: commit.At.Seq}))
		if err == nil {
			f.stopReading()
			n.metrics.takeovers.Inc()
			return writer, f.apply(ctx, record{seq, commit})
		}
		if !errors.Is(err, store.ErrDeposed) {
			return nil, err
		}
		// The old leader got another commit in, unless the log has lost its end.
		if err := n.store.Output.Verify(ctx, f.record, 0); err != nil {
			return nil, err
		}
		if err := f.catchUp(ctx, n.store.Output.LastState().LastSeq); err != nil {
			return nil, err
		}
	}
}

func settingsToCommit(m *model, given settings) (_ json.RawMessage, err error) {
	if m == nil {
		if m, err = newModel(given); err != nil {
			return nil, err
		}
	}
	if err := m.checkSettings(given); err != nil {
		return nil, err
	}
	next := m.Settings
	if next.Config, err = next.WithCaps(given.Config); err != nil {
		return nil, err
	}
	return json.Marshal(next)
}

// lead answers the input until the session ends. If that is because the whole
// service is stopping, it leaves everything committed.
func (n *session) lead(ctx, service context.Context, lease *store.Lease) error {
	writer, err := n.takeOver(ctx)
	if err != nil {
		return err
	}
	l := newLeader(n.copy, writer, n.tasks)
	l.calls = newCalls(ctx, n.env, l.commits, lease)
	if writer.Epoch() > 1 {
		state, err := n.store.Input.State(ctx)
		if err != nil {
			return err
		}
		l.inherited.Seq, l.inherited.Read = state.LastSeq, l.model.at.Read+maxAhead
	}
	n.metrics.diverged.Set(0) // the others are measured against this copy now

	// The writers outlive ctx by the time it takes to stop in good order.
	writing, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	var writers sync.WaitGroup
	defer writers.Wait()
	defer abort(nil)
	for _, write := range []func(context.Context) error{l.commits.run, l.newKeeper().run} {
		writers.Go(func() {
			err := guard(func() error { return write(writing) })
			n.tasks.fail(err)
			abort(err)
		})
	}
	n.tasks.spawn(func() error { return l.commits.watchProgress(ctx) })
	n.store.Reserve(ctx, !n.opt.guest)
	n.tasks.spawn(func() error { return n.store.KeepRoom(ctx) })

	stop, err := serve(ctx, n.env, leaderAPI{n.env, view{Leader, n.store, l.model}, l.commits, l.calls, &l.resting, l.rebuilds}.endpoints())
	if err != nil {
		return err
	}
	defer stop()
	n.become(Leader)
	err = l.loop(ctx)
	n.tasks.fail(err)
	if service.Err() != nil && !errors.Is(context.Cause(service), errDeleted) {
		if err := l.handOver(writing); err != nil {
			n.log.Warn("stopping unfinished; the next learner will replay the rest", "cause", err)
		}
	}
	return err
}

// signal wakes the channel's reader if it is waiting, or can be told later.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
