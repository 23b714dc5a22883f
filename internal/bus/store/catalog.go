package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/stream"
)

// State says who may run a model. It is kept in the metadata of the lease's bucket,
// whose configuration nothing else changes.
type State string

// The states.
const (
	Named    State = ""         // only a learner that names it
	Hosted   State = "hosted"   // any host too
	Deleting State = "deleting" // nobody
)

const stateKey = "wick.state"

// HostsSubject is where hosts tell each other what they run. An empty message
// there says that the models have changed.
const HostsSubject = "wick.hosts"

var errDeleting = errors.New("the model is being deleted; if that was interrupted, run learner models delete again")

func stateOf(info *jetstream.StreamInfo) State { return State(info.Config.Metadata[stateKey]) }

func (s *Store) state(ctx context.Context) (State, error) {
	lease, err := s.js.Stream(ctx, leaseStream(s.Model))
	if err != nil {
		return "", err
	}
	return stateOf(lease.CachedInfo()), nil
}

func (s *Store) setState(ctx context.Context, state State) error {
	err := s.update(ctx, leaseStream(s.Model), func(info *jetstream.StreamInfo) (bool, error) {
		info.Config.Metadata = map[string]string{stateKey: string(state)}
		return true, nil
	})
	if err != nil {
		return err
	}
	return errors.Join(s.js.Conn().Publish(HostsSubject, nil), s.js.Conn().Flush())
}

// Host lets any host run the model from now on.
func (s *Store) Host(ctx context.Context) error { return s.setState(ctx, Hosted) }

// Catalog is the models of one account.
type Catalog struct {
	Conn   *nats.Conn
	Domain string
}

// Entry is a model in a [Catalog].
type Entry struct {
	Model stream.Model
	State State
	Bytes uint64 // that one copy takes
}

// streams names all that a model stores, the lease's bucket last.
func (s *Store) streams() []string {
	return []string{s.Model.InputStream(), s.Model.OutputStream(), "OBJ_" + objectBucket(s.Model), s.jobStream(), s.trialStream(), leaseStream(s.Model)}
}

func (c Catalog) infos(ctx context.Context, opts ...jetstream.StreamListOpt) (map[string]*jetstream.StreamInfo, error) {
	js, err := natsx.JetStream(c.Conn, c.Domain)
	if err != nil {
		return nil, err
	}
	infos, err := natsx.Permitted(ctx, c.Conn, ".STREAM.LIST", func(ctx context.Context) (map[string]*jetstream.StreamInfo, error) {
		infos, list := make(map[string]*jetstream.StreamInfo), js.ListStreams(ctx, opts...)
		for info := range list.Info() {
			infos[info.Config.Name] = info
		}
		return infos, list.Err()
	})
	return infos, explain(err)
}

func entries(infos map[string]*jetstream.StreamInfo) (list []Entry) {
	for name := range infos {
		s := Store{Model: stream.Model(strings.TrimSuffix(strings.TrimPrefix(name, "KV_WICK_"), "_LEASE"))}
		if leaseStream(s.Model) != name || s.Model.Validate() != nil {
			continue
		}
		e := Entry{Model: s.Model, State: stateOf(infos[name])}
		for _, part := range s.streams() {
			if info := infos[part]; info != nil {
				e.Bytes += info.State.Bytes
			}
		}
		list = append(list, e)
	}
	slices.SortFunc(list, func(a, b Entry) int { return strings.Compare(string(a.Model), string(b.Model)) })
	return list
}

// List returns the models in order of name.
func (c Catalog) List(ctx context.Context) ([]Entry, error) {
	infos, err := c.infos(ctx)
	return entries(infos), err
}

// Hosted returns the hosted models in order of name. A cluster leaves a stream that is
// between leaders out of its list, so a model that was known stays until it is seen to be gone.
func (c Catalog) Hosted(ctx context.Context, known []stream.Model) (models []stream.Model, err error) {
	infos, err := c.infos(ctx, jetstream.WithStreamListSubject("$KV.*."+leaseKey))
	if err != nil {
		return nil, err
	}
	for _, e := range entries(infos) {
		if e.State == Hosted {
			models = append(models, e.Model)
		}
	}
	for _, m := range known {
		if infos[leaseStream(m)] != nil {
			continue
		}
		if state, err := c.State(ctx, m); state == Hosted {
			models = append(models, m)
		} else if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, err
		}
	}
	slices.Sort(models)
	return models, nil
}

// State returns a model's state, or [jetstream.ErrStreamNotFound] if there is no such model.
func (c Catalog) State(ctx context.Context, m stream.Model) (State, error) {
	s, err := newStore(c.Conn, m, c.Domain)
	if err != nil {
		return "", err
	}
	state, err := natsx.Permitted(ctx, c.Conn, leaseStream(m), s.state)
	return state, explain(err)
}

// OpenHosted is [Open] for a model that must be a hosted one.
func (c Catalog) OpenHosted(ctx context.Context, m stream.Model) (*Store, error) {
	if state, err := c.State(ctx, m); err != nil || state != Hosted {
		return nil, cmp.Or(err, errors.New("the model is no longer hosted"))
	}
	return Open(ctx, c.Conn, m, c.Domain)
}

// Delete removes all that a model stores. Until it has finished, no learner can make the model anew.
func (c Catalog) Delete(ctx context.Context, m stream.Model) error {
	s, err := newStore(c.Conn, m, c.Domain)
	if err != nil {
		return err
	}
	_, err = natsx.Permitted(ctx, c.Conn, "WICK_"+string(m), func(ctx context.Context) (_ any, err error) {
		err = s.setState(ctx, Deleting)
		for _, name := range s.streams() {
			if err == nil {
				err = s.remove(ctx, name)
			}
		}
		return nil, err
	})
	return err
}
