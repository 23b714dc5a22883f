package service

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

// crashed returns a data folder whose 16 input messages have 25 points each. Two
// checkpoints cover 4 and 8 of them, 12 are answered, and the rest wait.
func crashed(t *testing.T) string {
	dir := t.TempDir()
	r, stop := newRigIn(t, dir)
	r.lives(2, Options{NoRebuilds: true})
	s := r.start(Options{NoRebuilds: true, QuickStop: true})
	for first := 200; first < 300; first += 25 {
		r.send(0, pets(first, 25)...)
	}
	r.check(s.Close())
	r.publish(25, pets(300, 100)...)
	stop()
	for _, index := range must(filepath.Glob(dir + "/jetstream/*/streams/*/msgs/index.db")) {
		r.check(os.Remove(index)) // as after a kill
	}
	return dir
}

// harm changes a stream's file at the first place that holds text.
func harm(dir, stream, text string, change func(data []byte, at int) []byte) {
	path := filepath.Join(dir, "jetstream/$G/streams", stream, "msgs/1.blk")
	data := must(os.ReadFile(path))
	must(0, os.WriteFile(path, change(data, bytes.Index(data, []byte(text))), 0o600))
}

func flip(data []byte, at int) []byte {
	data[at] ^= 1
	return data
}

// cutOff is what nats-server does to a damaged file.
func cutOff(data []byte, at int) []byte { return data[:at] }

func TestDamageThatCostsNoInputIsMendedAtTheStart(t *testing.T) {
	in, out := name.InputStream(), name.OutputStream()
	for what, damage := range map[string]func(dir string){
		"old input":        func(dir string) { harm(dir, in, "p30", flip) },
		"an old record":    func(dir string) { harm(dir, out, `"p30"`, flip) },
		"a recent record":  func(dir string) { harm(dir, out, `"p230"`, flip) },
		"the last record":  func(dir string) { harm(dir, out, `"p290"`, flip) },
		"the feed cut off": func(dir string) { harm(dir, out, `"p30"`, cutOff) },
		"a checkpoint":     func(dir string) { harm(dir, "OBJ_WICK_default", "wicklrnr", flip) },
		"the input's name": func(dir string) {
			must(0, os.WriteFile(filepath.Join(dir, "jetstream/$G/streams", in, "meta.inf"), []byte("?"), 0o600))
		},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			dir := crashed(t)
			damage(dir)
			r, _ := newRigIn(t, dir)
			r.wantToGoOn(400)
		})
	}
}

// wantToGoOn checks that the model starts with so many points, and outlives restarts.
func (r *rig) wantToGoOn(points uint64) {
	r.Helper()
	for life := range uint64(3) {
		s := r.start(Options{Seize: true, NoRebuilds: true})
		r.send(0, pets(1000+10*int(life), 10)...)
		must(r.Rebuild(r.ctx))
		if status := must(r.Status(r.ctx)); status.Points != points+10*life+10 || status.Labels != 6 || status.Lag != 0 || r.classOf(9, 1) != "dog" {
			r.Fatalf("status is %+v", status)
		}
		replica := r.start(Options{Replica: true})
		r.wantSame(s, replica)
		r.check(replica.Close())
		r.check(s.Close())
	}
	seen := map[string]bool{}
	for msg, err := r.store().Output.Next(r.ctx, 0); err == nil; msg, err = r.store().Output.Next(r.ctx, msg.Seq) {
		var f stream.Feed
		r.check(stream.DecodeFeed(&f, msg.Data))
		for _, p := range f.Predictions {
			if seen[p.ID] || len(f.Rejected) > 0 {
				r.Fatalf("%s was answered twice, or points were rejected: %+v", p.ID, f.Rejected)
			}
			seen[p.ID] = true
		}
	}
}

func TestRecoverSaysWhatIsLostAndGoesOn(t *testing.T) {
	for _, c := range []struct {
		what, text string
		change     func([]byte, int) []byte
		lost       string
		points     uint64
	}{
		{"answered input", "p230", flip, "[{10 10}] false", 375},
		{"waiting input", "p330", flip, "[{14 14}] false", 375},
		{"the last input", "p390", flip, "[{16 16}] false", 375},
		{"cut off after the checkpoint", "p260", cutOff, "[{11 12}] true", 250},
		{"cut off before it", "p30", cutOff, "[{9 12}] true", 200},
	} {
		t.Run(c.what, func(t *testing.T) {
			t.Parallel()
			dir := crashed(t)
			harm(dir, name.InputStream(), c.text, c.change)
			r, _ := newRigIn(t, dir)
			r.wantError(r.launch(Options{Seize: true, NoRebuilds: true, QuickStop: true}).Wait(), "learner recover")
			if c.points < 300 { // These reuse the numbers of lost messages.
				r.publish(1, pets(2000, 15)...)
				c.points += 15
			}
			var reports []string
			for _, accept := range []bool{false, true, true} {
				r.check(Recover(r.ctx, r.conn, Options{}, func(d *Damage) bool {
					reports = append(reports, fmt.Sprint(d.Missing, d.CutShort))
					return accept
				}))
			}
			if len(reports) != 2 || reports[0] != c.lost || reports[1] != c.lost {
				t.Errorf("the reports are %q", reports)
			}
			r.wantToGoOn(c.points)
		})
	}
}

func TestRecoverLeavesARunningModelAlone(t *testing.T) {
	r := newRig(t)
	r.start(Options{Store: store.Options{Lease: 500e6}})
	r.wantError(Recover(r.ctx, r.conn, Options{}, nil), "stop it first")
}
