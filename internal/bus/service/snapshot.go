package service

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/summary"
)

// makeSnapshot runs the batch job and stores its result.
func makeSnapshot(ctx context.Context, st *store.Store, sample *summary.Sample, version uint64, name store.Name) (m made) {
	// The model is unharmed by a fault in the job, which a restart would only meet again.
	defer func() {
		if fault := recover(); fault != nil {
			m = made{err: fmt.Errorf("the job panicked: %v\n%s", fault, debug.Stack())}
		}
	}()
	if m.snapshot, m.err = job.Run(ctx, sample); m.err == nil {
		m.snapshot.Version = version
		m.object, m.err = putBinary(ctx, st, name, m.snapshot)
	}
	return m
}

// loadSnapshot reads a snapshot, waiting out any outage.
func (n *session) loadSnapshot(ctx context.Context, obj store.Object) (*summary.Snapshot, error) {
	for {
		snapshot := new(summary.Snapshot)
		err := getBinary(ctx, n.store, obj, snapshot)
		if errors.Is(err, store.ErrDamaged) {
			n.log.Error("a snapshot is damaged", "name", obj.Name, "error", err)
			n.metrics.damaged.Inc()
		}
		if err == nil || errors.Is(err, store.ErrDamaged) {
			return snapshot, err
		}
		if err := sleep.For(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func putBinary(ctx context.Context, st *store.Store, name store.Name, value encoding.BinaryMarshaler) (store.Object, error) {
	data, err := value.MarshalBinary()
	if err != nil {
		return store.Object{}, err
	}
	return st.Objects.Put(ctx, name, bytes.NewReader(data))
}

func getBinary(ctx context.Context, st *store.Store, obj store.Object, value encoding.BinaryUnmarshaler) error {
	return st.Objects.Get(ctx, obj, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		return value.UnmarshalBinary(data)
	})
}
