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
// copy doubtful ends the session, and the next starts again from storage.
type session struct {
	*Service
	follower
	tasks    sync.WaitGroup
	fail     context.CancelCauseFunc
	stopping func() bool // the whole service is
}

// runSession runs one to its end, and returns the cause.
func (s *Service) runSession(parent context.Context) error {
	open := func() (*store.Store, error) { return store.Create(parent, s.opt.Bulk, s.name, s.opt.Store) }
	if s.opt.Replica {
		open = func() (*store.Store, error) { return store.Open(parent, s.opt.Bulk, s.name) }
	}
	st, err := open()
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(parent)
	n := &session{Service: s, follower: follower{store: st}, fail: fail, stopping: func() bool { return parent.Err() != nil }}
	lease := st.Lease(s.id)

	fail(n.run(ctx, lease))
	n.tasks.Wait()
	lease.Release(parent)
	if !n.stopping() {
		s.show(view{role: Starting})
	}
	return context.Cause(ctx)
}

// spawn runs a task whose end is the session's.
func (n *session) spawn(task func() error) { n.tasks.Go(func() { n.fail(task()) }) }

func (n *session) become(role Role) { n.show(view{role: role, store: n.store, model: n.model}) }

func (n *session) run(ctx context.Context, lease *store.Lease) error {
	if err := n.recover(ctx); err != nil {
		return err
	}
	if n.opt.Replica {
		return n.replicate(ctx)
	}
	won, rivalAlive := make(chan struct{}), make(chan struct{})
	n.spawn(func() error { return n.holdLease(ctx, lease, won, rivalAlive) })
	for waiting := true; waiting; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-won:
			waiting = false
		case <-rivalAlive:
			if n.model != nil && n.Role() != Standby {
				if err := n.model.checkSettings(n.opt.settings()); err != nil {
					return err
				}
				n.become(Standby)
			}
		case record := <-n.records:
			if err := n.replay(ctx, record); err != nil {
				return err
			}
		}
	}
	writer, err := n.takeOver(ctx)
	if err != nil {
		return err
	}
	return n.lead(ctx, writer)
}

func (n *session) replicate(ctx context.Context) error {
	if err := n.catchUp(ctx, 1); err != nil {
		return err
	}
	stop, err := n.serve(ctx, n.answering())
	if err != nil {
		return err
	}
	defer stop()
	n.become(Replica)
	return n.catchUp(ctx, forever)
}

// holdLease closes won when it has the lease, and returns if it then loses it.
// Until then it signals that another learner holds it and is alive. An outage
// alone deposes nobody: no rival can have taken over through it.
func (n *session) holdLease(ctx context.Context, lease *store.Lease, won, rivalAlive chan<- struct{}) error {
	for leading := false; ; {
		held, err := lease.Take(ctx, n.opt.Seize)
		switch {
		case err != nil:
			n.log.Debug("the lease is out of reach", "error", err)
		case held && !leading:
			leading, n.opt.Seize = true, false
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
	for {
		settings, err := n.settingsToCommit()
		if err != nil {
			return nil, err
		}
		commit := store.Commit{At: n.last.At, Written: n.last.Written, Checkpoints: n.last.Checkpoints, Leader: n.id, Settings: settings}
		if n.model != nil {
			commit.At = n.model.at // if this copy has diverged, followers learn so before its first checkpoint
		}
		writer := n.store.NewWriter(n.record)
		seq, err := writer.Append(ctx, commit, stream.AppendFeed(nil, n.opt.Feed, &stream.Feed{Seq: commit.At.Seq}))
		if err == nil {
			n.stopReading()
			n.metrics.takeovers.Inc()
			return writer, n.apply(ctx, record{seq, commit})
		}
		if !errors.Is(err, store.ErrDeposed) {
			return nil, err
		}
		// The old leader got another commit in, unless the log has lost its end.
		if err := n.store.Output.Verify(ctx, n.record, 0); err != nil {
			return nil, err
		}
		if err := n.catchUp(ctx, n.store.Output.LastState().LastSeq); err != nil {
			return nil, err
		}
	}
}

func (n *session) settingsToCommit() (json.RawMessage, error) {
	m := n.model
	if m == nil {
		var err error
		if m, err = newModel(n.opt.settings()); err != nil {
			return nil, err
		}
	}
	if err := m.checkSettings(n.opt.settings()); err != nil {
		return nil, err
	}
	return json.Marshal(m.Settings)
}

// signal wakes the channel's reader if it is waiting, or can be told later.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
