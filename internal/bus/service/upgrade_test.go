package service

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/stream"
)

// testdata/v0.1.0/make.sh tells what the folders hold. Their logs need not replay
// to the same answers, since the learner has changed.
func TestAReleasedDataFolderOpensWhole(t *testing.T) {
	for _, folder := range []string{"stopped", "killed", "killed-after-checkpoint"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(exec.Command("tar", "-C", dir, "-xzf", "testdata/v0.1.0/"+folder+".tar.gz").Output())
			r, _ := newRigIn(t, dir)
			_, oldEnd, err := r.store().LastCommit(r.ctx)
			r.check(err)
			opt := Options{Seize: true, NoRebuilds: true, QuickStop: true}
			replica, leader := r.start(Options{Replica: true}), r.start(opt)

			s := must(r.Status(r.ctx))
			if s.Points != 1200 || s.Labels != 121 || s.Waiting != 2 || s.Rejected != 0 || s.Snapshot != 2 || fmt.Sprint(s.Classes) != "[cat dog]" {
				t.Fatalf("status is %+v", s)
			}
			states := map[string]int{}
			for label, err := range r.Export(r.ctx) {
				if states[label.State]++; label.State == "waiting" {
					continue
				}
				var number int
				must(fmt.Sscanf(label.ID, "p%d", &number))
				if r.check(err); label.Label != petOf(number) || (label.Source == "ana") != (number == 402) || label.Flagged {
					t.Errorf("a label is %+v", label)
				}
			}
			if states["teaching"] != 121 || states["waiting"] != 2 {
				t.Errorf("the labels' states are %v", states)
			}
			var found marks.Reply
			if r.check(stream.Unmarshal(must(r.Request(r.ctx, marks.Topic, nil)), &found)); len(found.Marks) != 3 {
				t.Errorf("the marks are %+v", found)
			}
			r.eventually("the copies agree, and neither has diverged", func() bool {
				return metric(replica, "wick_diverged")+metric(leader, "wick_diverged") == 0 && replica.Fingerprint() == leader.Fingerprint()
			})
			if kept := r.checkpoints; folder != "killed" || strings.Contains(r.log.String(), "diverged") {
				r.eventually("there is a fresh checkpoint", func() bool { return len(kept()) > 0 && kept()[0].Record > oldEnd })
			}

			r.send(0, stream.Point{ID: "early1", X: at(1, 1).X}, stream.Point{ID: "early2", X: at(9, 1).X})
			must(r.Label(r.ctx, stream.Label{ID: "p305", Label: "dog"}))
			if s := must(r.Status(r.ctx)); s.Labels != 124 || s.Waiting != 0 || must(r.Lookup(r.ctx, "p305")).X[0] < 8 {
				t.Errorf("the waiting labels, or a late one, did not find their points: %+v", s)
			}
			for _, version := range []uint64{1, 3, 2} {
				must(r.Control(r.ctx, stream.Control{Op: stream.OpRollback, Snapshot: version}))
				if s := must(r.Status(r.ctx)); s.Snapshot != version || s.Labels != 124 || r.classOf(1, 1) != "cat" || r.classOf(9, 1) != "dog" {
					t.Errorf("after a rollback to %d, status is %+v", version, s)
				}
			}
			if reply := must(r.Rebuild(r.ctx)); reply.Snapshot != 4 || len(must(r.Snapshots(r.ctx))) != 4 {
				t.Errorf("a rebuild gave %+v", reply)
			}
			if f := r.feed(); len(f.Predictions) != 1202 || strings.Contains(r.log.String(), "level=ERROR") {
				t.Errorf("the feed has %d answers, or the log an error", len(f.Predictions))
			}
			r.check(leader.Close())
			r.wantSame(r.start(opt), replica)
		})
	}
}
