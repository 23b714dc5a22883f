package service

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/bus/store"
)

// postdate raises the version of the file that begins with magic.
func postdate(magic string) func([]byte) []byte {
	return func(data []byte) []byte {
		data[bytes.Index(data, []byte(magic))+len(magic)] = 99
		return data
	}
}

func TestALaterVersionStopsTheProcessAndNothingIsDeleted(t *testing.T) {
	for _, magic := range []string{checkpointFormat.Magic, "wicklrnr", "wicksnap"} {
		t.Run(magic[:7], func(t *testing.T) {
			r := newRig(t)
			r.lives(2, Options{NoRebuilds: true})
			s := r.start(Options{NoRebuilds: true, QuickStop: true})
			must(r.Rebuild(r.ctx))
			m := s.view.Load().model
			r.check(s.Close())
			later := r.checkpoints()[0].Object
			if magic == "wicksnap" {
				later = m.Snapshots[0].Object
			}
			r.spoil(later, postdate(magic))

			objects, records := r.objects(), r.store().Output.LastState().LastSeq
			for _, opt := range []Options{{}, {Replica: true}} {
				r.wantError(r.launch(opt).Wait(), later.Name.String(), "version 99", "a later release")
			}
			if !slices.Equal(r.objects(), objects) || r.store().Output.LastState().LastSeq != records || strings.Contains(r.log.String(), "damaged") {
				t.Errorf("the store has changed, or damage was reported: %v became %v", objects, r.objects())
			}
		})
	}
}

func TestALaterSampleStopsTheWorkerAndTheJobStays(t *testing.T) {
	r := newRig(t)
	st := must(store.Create(r.ctx, r.conn, name, store.Options{}))
	sample := must(st.Objects.Put(r.ctx, store.Name{Kind: store.KindSample, Epoch: 1, Serial: 1}, strings.NewReader("wicksamp\x63\x00\x00\x00")))
	stopped := make(chan error)
	go func() { stopped <- Work(r.ctx, r.conn, Options{}) }()
	r.eventually("the worker answers", func() bool { return st.HasWorker(r.ctx) })
	_, err := st.Delegate(r.ctx, store.Job{Sample: sample, Version: 1})
	r.wantError(err, "no worker")
	if err := <-stopped; !errors.Is(err, store.ErrLater) || must(r.js.Stream(r.ctx, "WICK_default_JOBS")).CachedInfo().State.Msgs != 1 {
		t.Errorf("the worker ended with %v, or the job is gone", err)
	}
}
