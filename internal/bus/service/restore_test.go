package service

import (
	"bytes"
	"sync"
	"testing"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

func (r *rig) saved() *modelfile.Model {
	var file bytes.Buffer
	saved := must(r.Save(r.ctx, &file))
	m := must(modelfile.Read(&file))
	if m.Learner.Points() != int(saved.Points) {
		r.Fatalf("a file of %d points is said to have %d", m.Learner.Points(), saved.Points)
	}
	return m
}

func TestEveryCopyTakesUpARestoredModel(t *testing.T) {
	r := newRig(t)
	copies := []*Service{r.start(Options{}), r.start(Options{}), r.start(Options{Replica: true})}
	points := pets(0, 5000)
	for i := range points {
		points[i].Note = string(bytes.Repeat([]byte("n"), 500)) // so that the file has several parts
	}
	r.publish(100, points...)
	var callers sync.WaitGroup
	callers.Go(func() { must(r.Learn(r.ctx, pets(5000, 5000)...)) })
	file := r.saved()
	callers.Wait()
	want := file.Learner.Points()
	if want < 5000 {
		t.Fatalf("%d points were saved, of the 5,000 that were stored", want)
	}
	must(r.Control(r.ctx, stream.Control{Op: stream.OpRename, From: "cat", To: "lion"}))

	r.check(Restore(r.ctx, r.conn, Options{}, file, true))
	must(r.Learn(r.ctx, pets(20_000, 100)...))
	must(r.Rebuild(r.ctx))
	r.wantSame(copies[0], copies[1])
	r.wantSame(copies[0], copies[2])
	if got := must(r.Status(r.ctx)).Points; got != uint64(want+100) || r.classOf(1, 1) != "cat" {
		t.Errorf("it has %d points, not %d, or the class %q", got, want+100, r.classOf(1, 1))
	}
}

// Replaying the logs would give a model without the file's points.
func TestARestoredModelIsNotLostInSilence(t *testing.T) {
	r := newRig(t)
	learner := must(online.New(online.Config{}))
	learner.Learn(nil, convert(pets(0, 50), func(p stream.Point) online.Point { return point(&p) }))
	r.check(Restore(r.ctx, r.conn, Options{}, &modelfile.Model{Learner: learner}, false))
	r.check(must(r.js.Stream(r.ctx, "OBJ_WICK_default")).Purge(r.ctx))
	r.wantError(r.launch(Options{}).Wait(), "learner recover")
	r.check(Restore(r.ctx, r.conn, Options{}, &modelfile.Model{Learner: learner}, true))
	if r.start(Options{}); r.classOf(9, 1) != "dog" {
		t.Error("a restore did not mend it")
	}
}

func TestARestoreDoesNotStopALearnerWithOtherSettings(t *testing.T) {
	r := newRig(t)
	r.start(Options{Learner: online.Config{Width: 5}})
	file := &modelfile.Model{Learner: must(online.New(online.Config{Width: 2}))}
	r.wantError(Restore(r.ctx, r.conn, Options{}, file, false), "other settings", "width")
}
