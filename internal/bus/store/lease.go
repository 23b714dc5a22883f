package store

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const leaseKey = "leader"

// Lease chooses which learner tries to lead. Nothing's safety rests on it: the
// output log accepts one [Writer] whoever believes that they hold the lease.
// It is for one goroutine, but for Sure.
type Lease struct {
	leases   jetstream.KeyValue
	holder   string
	revision uint64 // of the last write, if that succeeded
	rival    uint64 // the first revision seen of another holder
	renewed  bool
	until    atomic.Pointer[time.Time] // it cannot run out before then

	// Interval is how often to call Take.
	Interval time.Duration
}

// Lease returns a claim on the model's lease in the name of holder, which must
// be unique.
func (s *Store) Lease(holder string) *Lease {
	return &Lease{leases: s.leases, holder: holder, Interval: s.leaseTTL / 5}
}

// Take takes or renews the lease, and reports whether it is now held. With
// seize it takes it from another holder too. An error leaves that unknown.
func (l *Lease) Take(ctx context.Context, seize bool) (held bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer func(began time.Time) {
		if held {
			l.until.Store(new(began.Add(4 * l.Interval)))
		}
	}(time.Now())
	if l.revision != 0 {
		if l.revision, err = l.leases.Update(ctx, leaseKey, []byte(l.holder), l.revision); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return err == nil, err
		}
	}
	// The read may be stale, so it only decides which guarded write to try.
	switch entry, readErr := l.leases.Get(ctx, leaseKey); {
	case errors.Is(readErr, jetstream.ErrKeyNotFound):
		l.revision, err = l.leases.Create(ctx, leaseKey, []byte(l.holder))
	case readErr != nil:
		return false, readErr
	case seize || string(entry.Value()) == l.holder:
		l.revision, err = l.leases.Update(ctx, leaseKey, []byte(l.holder), entry.Revision())
	default:
		l.rival = cmp.Or(l.rival, entry.Revision())
		l.renewed = entry.Revision() > l.rival
		return false, nil
	}
	return err == nil, err
}

// Sure reports whether the lease was renewed too lately for a rival to have got it.
func (l *Lease) Sure() bool {
	until := l.until.Load()
	return until != nil && time.Now().Before(*until)
}

// RivalAlive reports whether Take has seen another holder renew the lease. A
// holder that has died still keeps it for a while.
func (l *Lease) RivalAlive() bool { return l.renewed }

// Release gives the lease up, if it is held, so that a standby need not wait
// for it to expire.
func (l *Lease) Release(ctx context.Context) {
	if l.revision != 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		_ = l.leases.Delete(ctx, leaseKey, jetstream.LastRevision(l.revision))
		l.revision = 0
	}
}
