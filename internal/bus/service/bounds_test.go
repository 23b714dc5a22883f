package service

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// flood sends n points with new ids, of which only the first few have labels.
func (r *rig) flood(p *stream.Publisher, n int) {
	few := pets(0, 1000)
	for i := range n {
		point := few[i%len(few)]
		if i >= len(few) {
			point.ID, point.Label = fmt.Sprint("p", i), ""
		}
		r.check(p.Point(r.ctx, point))
	}
	r.check(p.Flush(r.ctx))
}

// Far more goes through than either log can hold, under small caps on the model.
func TestStorageAndStateStayBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 100 MB")
	}
	r := newRig(t)
	opt := Options{
		Learner: online.Config{Window: 2000, MaxNodes: 32, MaxWaiting: 100}, NoRebuilds: true,
		Store: store.Options{InputBytes: store.MinBytes, OutputBytes: store.MinBytes},
	}
	s := r.start(opt)
	const points, strays = 1_000_000, 100_000
	p := r.NewPublisher(stream.PublishOptions{})
	r.flood(p, points)
	for i := range strays {
		r.check(p.Label(r.ctx, stream.Label{ID: fmt.Sprint("stray", i), Label: "cat"}))
	}
	r.check(p.Flush(r.ctx))
	r.await(p.Seq())
	want := s.Fingerprint()
	r.check(s.Close())

	if r.start(opt).Fingerprint() != want {
		t.Error("a restart gave another state")
	}
	status := must(r.Status(r.ctx))
	if status.Points != points || status.Waiting != 100 || !slices.ContainsFunc(status.Limits, func(l stream.Limit) bool { return l.Dropped == strays-100 }) {
		t.Errorf("status is %+v", status)
	}
	// The ids that have left the window have 2 MiB, as has a full block, and the ledger keeps each stray label.
	if kept := r.checkpoints(); kept[0].Size > 4<<20+32*strays || r.store().Input.LastState().FirstSeq == 1 {
		t.Errorf("the checkpoints are %+v, or the input was never trimmed", kept)
	}
	r.eventually("only two checkpoints are stored", func() bool { return len(must(r.store().Objects.List(r.ctx))) == 2 })
}

func TestLearningWaitsForACheckpointRatherThanLoseCommits(t *testing.T) {
	if testing.Short() {
		t.Skip("fills the output log")
	}
	r := newRig(t)
	s := r.start(Options{Learner: online.Config{Window: 2000, MaxNodes: 32}, NoRebuilds: true, Store: store.Options{OutputBytes: store.MinBytes}})
	bucket := must(r.js.Stream(r.ctx, "OBJ_WICK_default")).CachedInfo().Config
	bucket.MaxBytes = 1024
	must(r.js.UpdateStream(r.ctx, bucket))
	const points = 300_000
	p := r.NewPublisher(stream.PublishOptions{})
	r.flood(p, points)
	r.eventually("checkpoints keep failing", func() bool { return metric(s, "wick_checkpoints_total", "failed") >= 2 })
	if learned, out := must(r.Status(r.ctx)).Points, r.store().Output.LastState(); learned == points || out.FirstSeq != 1 || r.classOf(1, 1) != "cat" {
		t.Errorf("%d points are learned, and the output starts at record %d", learned, out.FirstSeq)
	}
	r.eventually("it is not ready", func() bool { return strings.Contains(fmt.Sprint(s.Problem()), "cannot write a checkpoint") })

	bucket.MaxBytes = -1
	must(r.js.UpdateStream(r.ctx, bucket))
	r.await(p.Seq())
	r.wantSame(s, r.start(Options{Replica: true}))
}

// The input log holds less than a third of what is sent, so the publisher must wait.
func TestAFloodDuringARebuildSlowsThePublisherAndLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 70,000 images")
	}
	r := newRig(t)
	r.start(Options{Learner: online.Config{Window: 2000, MaxNodes: 256}, NoRebuilds: true, Store: store.Options{InputBytes: store.MinBytes}})
	digits := must(dataset.Sample())
	points := make([]stream.Point, 70_000)
	for i := range points {
		if points[i] = (stream.Point{ID: fmt.Sprint(i), X: digits.X(i % digits.Len())}); i < 100 {
			points[i].Label = digits.Label(i)
		}
	}
	r.send(0, points[:5000]...)
	rebuilt := make(chan error)
	go func() {
		_, err := r.Rebuild(r.ctx)
		rebuilt <- err
	}()
	r.send(0, points[5000:]...)
	r.check(<-rebuilt)
	r.wantAnswered(points)
}
