package service

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

func (r *rig) bucket() jetstream.ObjectStore { return must(r.js.ObjectStore(r.ctx, "WICK_default")) }

func (r *rig) objects() (names []string) {
	list, _ := r.bucket().List(r.ctx)
	for _, info := range list {
		names = append(names, info.Name)
	}
	return names
}

func (r *rig) checkpoints() []store.Checkpoint {
	last, _, err := r.store().LastCommit(r.ctx)
	r.check(err)
	return last.Checkpoints
}

// spoil replaces an object's first part with a changed copy that the Object Store finds sound.
func (r *rig) spoil(obj store.Object, change func([]byte) []byte) {
	part := obj.Name.String() + "/0"
	must(r.bucket().PutBytes(r.ctx, part, change(must(r.bucket().GetBytes(r.ctx, part)))))
}

func flipBit(data []byte) []byte {
	data[len(data)/2] ^= 4
	return data
}

// lives runs a learner once for each hundred points, and stops it cleanly.
func (r *rig) lives(n int, opt Options) (fingerprint string) {
	for i := range n {
		s := r.start(opt)
		r.send(25, pets(100*i, 100)...)
		fingerprint = s.Fingerprint()
		r.check(s.Close())
	}
	return fingerprint
}

func TestARestartChangesNothing(t *testing.T) {
	for _, quick := range []bool{false, true} {
		t.Run(fmt.Sprint("replay=", quick), func(t *testing.T) {
			r := newRig(t)
			opt := Options{QuickStop: quick}
			first, unbroken := r.start(opt), r.start(Options{Replica: true})
			r.send(10, pets(0, 100)...)
			r.check(first.Close())
			if kept := r.checkpoints(); len(kept) == 0 != quick {
				t.Fatalf("checkpoints are %+v", kept)
			}

			seq := r.publish(10, pets(100, 100)...)
			second := r.start(opt)
			r.await(seq)
			if late := must(r.Label(r.ctx, stream.Label{ID: "p50", Label: "cat"})); late.Labels[0].Outcome != "applied" {
				t.Errorf("a label for a point from before the restart gave %+v", late)
			}
			r.wantAnswered(pets(0, 200))
			r.wantSame(second, unbroken)
			if metric(unbroken, "wick_diverged") != 0 || metric(unbroken, "wick_recoveries_total") != 1 {
				t.Error("the replica did not follow in one piece")
			}
		})
	}
}

func TestADamagedCheckpointIsNamedAndTheOneBeforeUsed(t *testing.T) {
	for how, change := range map[string]func([]byte) []byte{
		"empty":   func([]byte) []byte { return nil },
		"halved":  func(data []byte) []byte { return data[:len(data)/2] },
		"flipped": flipBit,
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			opt := Options{NoRebuilds: true}
			want, kept := r.lives(3, opt), r.checkpoints()
			r.spoil(kept[0].Object, change)
			s := r.start(opt)
			for _, line := range []string{`damaged" model=default name=` + kept[0].Name.String(), `loaded a checkpoint" model=default name=` + kept[1].Name.String()} {
				if !strings.Contains(r.log.String(), line) {
					t.Errorf("the log lacks %s", line)
				}
			}
			if s.Fingerprint() != want || metric(s, "wick_damaged_objects_total") != 1 {
				t.Error("the state is not what it was, or the damage was not counted")
			}
			r.eventually("a sound checkpoint has replaced it", func() bool {
				now := r.checkpoints()
				return now[0].Name != kept[0].Name && now[1].Name == kept[1].Name && len(r.objects()) == 2
			})
		})
	}
}

func TestWithNoSoundCheckpointOnlyWholeLogsWillDo(t *testing.T) {
	r := newRig(t)
	opt := Options{NoRebuilds: true}
	want, kept := r.lives(2, opt), r.checkpoints()
	for _, c := range kept {
		r.spoil(c.Object, flipBit)
	}
	replica := r.start(Options{Replica: true})
	if replica.Fingerprint() != want {
		t.Error("a replay from the beginning gave another state")
	}
	r.check(r.store().Input.Trim(r.ctx, 3))
	err := r.launch(opt).WaitReady()
	r.wantError(err, "cannot be recovered", kept[0].Name.String(), kept[1].Name.String(), "messages 1 to 2")
}

func TestAnUnfinishedCheckpointIsIgnoredAndRemoved(t *testing.T) {
	r := newRig(t)
	opt := Options{NoRebuilds: true}
	want := r.lives(1, opt)
	must(r.bucket().PutString(r.ctx, "checkpoint-1-9-0/0", "the first part, and then a crash"))
	if r.start(opt).Fingerprint() != want {
		t.Error("the state is not what it was")
	}
	r.eventually("it is gone", func() bool { return len(r.objects()) == 1 })
}

func TestADamagedSnapshotIsNamedAndTheCopiesComeTogether(t *testing.T) {
	r := newRig(t)
	opt := Options{NoRebuilds: true, QuickStop: true}
	first := r.start(opt)
	for i := range 2 {
		r.publish(0, pets(100*i, 100)...)
		must(r.Rebuild(r.ctx))
	}
	r.send(0, pets(200, 100)...)
	intact, damaged := r.start(Options{Replica: true}), first.view.Load().model
	r.check(first.Close())
	r.spoil(damaged.Snapshots[1].Object, flipBit)

	second := r.start(opt)
	if status := must(r.Status(r.ctx)); status.Snapshot != 1 || status.Points != 300 || !strings.Contains(r.log.String(), "a snapshot is damaged") {
		t.Errorf("status is %+v", status)
	}
	r.send(0, pets(300, 100)...)
	r.wantSame(second, intact)
	r.wantAnswered(pets(0, 400))
	if reply := must(r.Rebuild(r.ctx)); reply.Snapshot != 3 {
		t.Errorf("the next snapshot is %+v", reply)
	}
}

func TestLostInputStopsTheLearner(t *testing.T) {
	for want, lose := range map[string]func(r *rig){
		"messages 5 to 6 of WICK_default_IN are missing": func(r *rig) {
			r.publish(1, pets(100, 3)...)
			r.check(r.store().Input.Trim(r.ctx, 7))
		},
		"ends at message 0": func(r *rig) { r.check(r.js.DeleteStream(r.ctx, name.InputStream())) },
		"is not the one that was read": func(r *rig) {
			r.check(r.js.DeleteStream(r.ctx, name.InputStream()))
			must(store.Create(r.ctx, r.conn, name, store.Options{}))
			r.publish(1, pets(0, 9)...)
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.lives(1, Options{NoRebuilds: true})
			lose(r)
			r.wantError(r.launch(Options{}).Wait(), want)
		})
	}
}

func TestStoredSettingsHold(t *testing.T) {
	for _, quick := range []bool{false, true} {
		t.Run(fmt.Sprint("replay=", quick), func(t *testing.T) {
			r := newRig(t)
			made := Options{Learner: online.Config{Summary: online.Buffer}, Embedder: "e5", NoRebuilds: true, QuickStop: quick}
			want := r.lives(1, made)
			for text, opt := range map[string]Options{
				"summary is rptree, but the model has buffer": {Learner: online.Config{Summary: online.Tree}},
				"update is gradient, but the model has solve": {Learner: online.Config{Update: online.Gradient}},
				"width is 3, but the model has 2":             {Learner: online.Config{Width: 3}},
				"embedder is bert, but the model has e5":      {Embedder: "bert"},
			} {
				err := r.launch(opt).WaitReady()
				if r.wantError(err, text); !errors.Is(err, errSettings) {
					t.Errorf("%v is not errSettings", err)
				}
			}
			if r.start(Options{Learner: online.Config{Width: 2}, NoRebuilds: true}).Fingerprint() != want {
				t.Error("a learner that was told little did not go on with the stored model")
			}
		})
	}
}

func TestAReplicaFollowsNewCapsAndOffers(t *testing.T) {
	r := newRig(t)
	first := r.start(Options{NoRebuilds: true, QuickStop: true})
	replica := r.start(Options{Replica: true})
	r.send(0, pets(0, 600)...)
	asked := must(r.QueriesFor(r.ctx, "ana", 1))[0].ID
	r.check(first.Close())
	leader := r.start(Options{Learner: online.Config{Window: 100, MaxLabels: 4}, NoRebuilds: true})
	r.send(0, pets(600, 600)...)
	r.wantSame(leader, replica)
	if s := must(r.Status(r.ctx)); s.Labels != 4 || s.Resting != 2 {
		t.Errorf("%d labels teach, and %d rest", s.Labels, s.Resting)
	}
	must(r.Lookup(r.ctx, asked))
}

func TestANewLeaderPublishesTheEventsThatTheOldOneDidNot(t *testing.T) {
	r := newRig(t)
	old := must(store.Create(r.ctx, r.conn, name, store.Options{})).NewWriter(0)
	r.publishRaw(stream.TopicLabels, `[{"id":"a","label":"cat"},{"id":"b","label":"cat"},{"id":"c","label":"cat"}]`)
	// It died after the record that said that a had expired, and before that for b.
	at := store.Progress{Position: store.Position{Seq: 1}, Events: 1}
	must(old.Append(r.ctx, store.Commit{At: at, Settings: []byte(`{"max_waiting":1}`)}, []byte(`{"seq":1}`)))

	r.check(r.start(Options{QuickStop: true}).Close())
	r.check(r.start(Options{QuickStop: true}).Close())
	if labels := r.feed().Labels; len(labels) != 1 || labels[0] != (stream.LabelOutcome{ID: "b", Outcome: "expired"}) {
		t.Errorf("the feed has %+v", labels)
	}
}

func TestAStandbyTakesOver(t *testing.T) {
	r := newRig(t)
	opt := Options{Store: store.Options{Lease: 2 * time.Second}}
	first, second := r.start(opt), r.start(opt)
	points := pets(0, 3000)
	seq := r.publish(10, points...)
	r.check(first.Close())
	r.await(seq)
	r.eventually("the standby leads", func() bool { return second.Role() == Leader })
	r.wantAnswered(points)
	if !strings.Contains(r.log.String(), "msg=standby") {
		t.Error("the second learner never stood by")
	}
}

func TestALeaderThatKeepsItsLeaseIsStillFencedOut(t *testing.T) {
	r := newRig(t)
	opt := Options{Store: store.Options{Lease: time.Hour}}
	first := r.start(opt)
	points := pets(0, 2000)
	r.publish(10, points[:1000]...)
	opt.Seize = true
	second := r.start(opt)
	r.send(10, points[1000:]...)
	r.eventually("the first learner steps down", func() bool { return first.Role() != Leader })
	r.wantAnswered(points)
	r.wantSame(second, r.start(Options{Replica: true}))
}

func TestAReplicaAnswersWithNoLeader(t *testing.T) {
	r := newRig(t)
	replica := r.launch(Options{Replica: true})
	want := r.lives(2, Options{NoRebuilds: true})
	r.eventually("the replica has caught up", func() bool { return replica.Fingerprint() == want })
	if class := r.classOf(9, 1); class != "dog" {
		t.Errorf("the replica said %q", class)
	}
}
