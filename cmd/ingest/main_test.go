package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// window is far shorter than the files, so that ids alone cannot keep a point from being learned twice.
const window = 1024

// rig is a server and a learner.
type rig struct {
	*testing.T
	server  *natsd.Server
	service *service.Service
	client  *stream.Client
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, server: natsdtest.Start(t)}
	var err error
	if r.client, err = stream.NewClient(natsdtest.Connect(t, r.server), stream.DefaultModel); err != nil {
		t.Fatal(err)
	}
	r.start()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) start() {
	opt := service.Options{Learner: online.Config{Window: window, MaxNodes: 64}, Embedder: "e5", NoRebuilds: true, Seize: true}
	var err error
	if r.service, err = service.Start(context.Background(), natsdtest.Connect(r, r.server), opt); err == nil {
		err = r.service.WaitReady()
	}
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) stop() { _ = r.service.Close() }

func (r *rig) file(contents string) string {
	path := filepath.Join(r.TempDir(), "data")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		r.Fatal(err)
	}
	return path
}

func (r *rig) run(ctx context.Context, in io.Reader, args ...string) (string, error) {
	var out, log strings.Builder
	err := app().Run(ctx, append(args, "--nats", r.server.URL()), cli.IO{In: in, Out: &out, Err: &log})
	return out.String() + log.String(), err
}

func (r *rig) ingest(args ...string) string {
	r.Helper()
	out, err := r.run(r.Context(), nil, args...)
	if err != nil {
		r.Fatalf("%v\n%s", err, out)
	}
	return out
}

func (r *rig) fails(want string, args ...string) {
	r.Helper()
	if out, err := r.run(r.Context(), nil, args...); err == nil || !strings.Contains(out+err.Error(), want) {
		r.Fatalf("error = %v, want %q\n%s", err, want, out)
	}
}

func (r *rig) status() stream.Status {
	r.Helper()
	status, err := r.client.Status(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return status
}

func (r *rig) has(points, labels int) {
	r.Helper()
	if s := r.status(); int(s.Points) != points || s.Labels != labels {
		r.Fatalf("the model has %d points and %d labels, want %d and %d", s.Points, s.Labels, points, labels)
	}
}

func (r *rig) waitFor(points int) {
	for int(r.status().Points) < points {
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *rig) label(id string) string {
	r.Helper()
	record, err := r.client.Lookup(r.Context(), id)
	if err != nil {
		r.Fatal(err)
	}
	return record.Label
}

// lines returns points without ids, padded so that a few thousand fill several blocks.
func lines(from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, "{\"x\": [%d.5, %d]}%400s\n", i%97, i, "")
	}
	return b.String()
}

func TestPointsAndLabelsArrive(t *testing.T) {
	r := newRig(t)
	out := r.ingest(r.file("id,a,b,label,text\np,1,2,cat,hello\nq,3,4,,bye\n"), r.file(`{"id":"r","x":[5,6]}`), "--source", "ana")
	r.has(3, 1)
	if record, err := r.client.Lookup(t.Context(), "p"); err != nil || record.Label != "cat" || record.Note != "hello" || fmt.Sprint(record.X) != "[1 2]" {
		t.Errorf("p = %+v, %v", record, err)
	}
	if !strings.Contains(out, "2 rows of width 2") || !strings.Contains(out, `ids: column "id"`) {
		t.Errorf("it does not say what it understood:\n%s", out)
	}
	if outcome, err := r.client.Control(t.Context(), stream.Control{Op: stream.OpWithdraw, Source: "ana"}); err != nil || outcome.Count != 1 {
		t.Errorf("the label is not ana's: %+v, %v", outcome, err)
	}
}

func TestInterruptedIngestLearnsNothingTwice(t *testing.T) {
	for _, again := range []string{"file", "pipe"} {
		t.Run(again, func(t *testing.T) {
			r := newRig(t)
			const cut, n = 3 * window, 6 * window
			in, feed := io.Pipe()
			ctx, interrupt := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() {
				_, err := r.run(ctx, in, "--batch-size", "100")
				ended <- err
			}()
			fmt.Fprint(feed, lines(0, cut))
			r.waitFor(cut) // so a quiet pipe's rows are sent at once
			if interrupt(); !errors.Is(<-ended, context.Canceled) {
				t.Fatal("the interruption is not reported")
			}
			_ = feed.Close()

			// Other points fill the window, and the marks must come back from a checkpoint.
			r.ingest(r.file(lines(n, n+2*window)))
			r.stop()
			r.start()
			for range 2 {
				path := "-"
				if again == "file" {
					path = r.file(lines(0, n))
				}
				if out, err := r.run(t.Context(), strings.NewReader(lines(0, n)), path); err != nil || !strings.Contains(out, "an earlier ingest stored") {
					t.Fatalf("%v\n%s", err, out)
				}
				r.has(n+2*window, 0)
			}
			if s := r.status(); s.Rejected != 0 {
				t.Errorf("%d rows were sent twice", s.Rejected)
			}
		})
	}
}

func TestBrokenInputKeepsWhatCameBefore(t *testing.T) {
	r := newRig(t)
	broken := io.MultiReader(strings.NewReader(lines(0, 500)), iotest.ErrReader(errors.New("disk on fire")))
	if _, err := r.run(t.Context(), broken); err == nil || !strings.Contains(err.Error(), "disk on fire") {
		t.Fatalf("error = %v", err)
	}
	r.ingest(r.file(lines(0, 600)))
	r.has(600, 0)
}

func TestDifferentFilesDoNotCollide(t *testing.T) {
	r := newRig(t)
	const n = 4000
	r.ingest(r.file(lines(0, n)))
	lastDiffers := lines(0, n-1) + lines(n, n+1)
	if out, err := r.run(t.Context(), strings.NewReader(lastDiffers)); err == nil || !strings.Contains(err.Error(), "--again") {
		t.Fatalf("a pipe that begins like an earlier file: %v\n%s", err, out)
	}
	r.ingest(r.file(lines(0, 1) + lines(n+5, n+20)))
	r.has(n+16, 0)
	r.ingest(r.file(",a,b\n0,1.5,2\n1,3,4\n"), r.file(",a,b\n0,5.5,6\n1,7,8\n"), r.file(lastDiffers))
	r.has(n+21, 0)
	r.ingest(r.file(lines(0, 1)+lines(n+5, n+20)), "--again")
	r.has(n+37, 0)
}

func TestFilesWithFewKindsOfRowAreNotTakenForOne(t *testing.T) {
	r := newRig(t)
	for day := range uint64(3) {
		random, table := rand.New(rand.NewPCG(day, 1)), "a,b\n"
		for range 300 {
			table += fmt.Sprintf("%d.5,%d\n", random.IntN(6), random.IntN(6))
		}
		r.ingest(r.file(table))
	}
	r.has(900, 0)
}

func TestEachSourceInAFileOfLabelsIsKept(t *testing.T) {
	r := newRig(t)
	r.ingest(r.file("id,a,b\np,1,2\n"), "--labels", r.file("id,label,source\np,cat,ana\np,ant,bob\np,dog,bob\n"))
	if record, err := r.client.Lookup(t.Context(), "p"); err != nil || record.Label != "dog" || len(record.Sources) != 2 || record.Sources[0].Label != "cat" {
		t.Errorf("p = %+v, %v", record, err)
	}
}

func TestAnExportSavedByAnotherProgramIsReadWhole(t *testing.T) {
	r := newRig(t)
	r.ingest(r.file("ID;Label;Source;Given At;Confirmed;X\r\np;cat;ana;2026-03-01 09:30:00+01:00;TRUE;[1.5,2]\r\n"))
	want := stream.Vote{Source: "ana", Label: "cat", Time: "2026-03-01T08:30:00Z", Confirmed: true}
	if record, err := r.client.Lookup(t.Context(), "p"); err != nil || len(record.Sources) != 1 || record.Sources[0] != want || fmt.Sprint(record.X) != "[1.5 2]" {
		t.Errorf("p = %+v, %v", record, err)
	}
	r.fails(`given_at "Monday"`, r.file("id,label,given_at,confirmed\np,dog,Monday,false\n"))
}

func TestLabelsFromTheirOwnFile(t *testing.T) {
	r := newRig(t)
	out := r.ingest("--labels", r.file("id,label\nearly,cat\nblank,\n"))
	if r.status().Waiting != 1 || !strings.Contains(out, "1 label waiting") {
		t.Errorf("a label does not wait for its point:\n%s", out)
	}
	r.ingest(r.file("id,a,b\nearly,1,2\nold,2,3\n"))
	r.ingest(r.file("id,a,b\np,3,4\n"), r.file("id,a,b\nq,5,6\n"), "--labels", r.file("id,label\nq,dog\nold,ant\np,cat\n"))
	r.has(4, 4)
	if got := r.label("early") + r.label("old") + r.label("p") + r.label("q"); got != "catantcatdog" {
		t.Errorf("labels = %s", got)
	}
	r.fails("has no ids", "--labels", r.file("cat\ndog\n"))
}

func TestLabelsAddedOrChangedLater(t *testing.T) {
	r := newRig(t)
	points := r.file(lines(0, 3))
	prefix := regexp.MustCompile(`so (\w+:)0`).FindStringSubmatch(r.ingest(points))[1]
	for _, last := range []string{"dog", "ant", "dog"} {
		r.ingest(points, "--labels", r.file("label\ncat\n\n"+last+"\n"))
		if r.has(3, 2); r.label(prefix+"2") != last {
			t.Errorf("the label is not %s", last)
		}
	}
}

func TestMispairedLabelsAreNeverSent(t *testing.T) {
	r := newRig(t)
	r.fails("4000 points, but", r.file(lines(0, 4000)), "--labels", r.file(strings.Repeat("cat\n", 3999)))
	r.has(0, 0)
	r.ingest(r.file(lines(0, 4000)), "--labels", r.file(strings.Repeat("\n", 3999)+"cat\n"), "--id-prefix", "n")
	if r.has(4000, 1); r.label("n3999") != "cat" {
		t.Error("the label went to another row")
	}
}

func TestTroubleShowsInTheExitStatus(t *testing.T) {
	r := newRig(t)
	r.fails(`data:3: column "b"`, r.file("id,a,b\np,1,2\nq,3,x\nr,5,6\n"))
	r.has(2, 0)
	r.fails("this model takes 2", r.file("a,b,c\n1,2,3\n"))
	r.fails(`this model takes "e5"`, r.file(lines(0, 5)), "--embedder", "bge")
	rejected := r.file("id,a,b,label\ns,1,2," + strings.Repeat("x", 1+online.MaxLabelLength) + "\nt,3,4,\n")
	r.fails("rejected 1 row", rejected)
	r.fails("rejected 1 row", rejected) // and not forgotten the second time
	r.fails(`not seen before: "d"`, r.file("b,a\n1,2\n"), r.file("a,d\n3,4\n"))
	r.has(5, 0)
	r.fails("no such file", r.file(lines(0, 5)), "missing.csv")
	r.fails("no learner is running", r.file(lines(0, 5)), "--model", "other", "--timeout", "1s")
	if out := r.ingest(r.file("id,a,b,label\np,1,2,cat\n")); !strings.Contains(out, "already had the ids of 1 point") {
		t.Errorf("a duplicate goes unmentioned:\n%s", out)
	}
	r.has(5, 1)
}

func TestWaitsForALearnerThatIsStarting(t *testing.T) {
	r := newRig(t)
	points, done := r.file(lines(0, 10)), make(chan error)
	go func() {
		_, err := r.run(t.Context(), nil, points, "--model", "late", "--timeout", "1m")
		done <- err
	}()
	select {
	case err := <-done:
		t.Fatalf("ingest ended before there was a model: %v", err)
	case <-time.After(200 * time.Millisecond):
	}
	late, err := service.Start(t.Context(), natsdtest.Connect(t, r.server), service.Options{Model: "late", NoRebuilds: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(<-done, late.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestLearnerDown(t *testing.T) {
	r := newRig(t)
	r.stop()
	points := r.file(lines(0, 10))
	r.fails("nothing was sent", points, "--patience", "50ms")
	r.ingest(points, "--patience", "50ms", "--again")
	r.start()
	r.ingest(points)
	r.has(10, 0)
}

func TestAFileDisplacesAStrayFirstPoint(t *testing.T) {
	r := newRig(t)
	if _, err := r.client.Submit(t.Context(), stream.TopicPoints, []byte(`{"x":[1,2,3]}`)); err != nil {
		t.Fatal(err)
	}
	if out := r.ingest(r.file("a,b\n" + strings.Repeat("1,2\n", 50))); !strings.Contains(out, "has 50 points") {
		t.Error(out)
	}
}

func TestFilesAreMatchedToTheModelByName(t *testing.T) {
	r := newRig(t)
	r.ingest(r.file("id,a,b,job,label\np,1,2,cook,Cat\n"))
	out := r.ingest(r.file("id,B,a,label\nq,4,3,cat\nr,,5,\ns,8,7,\n"), "--batch-size", "2")
	if !strings.Contains(out, `missing, though the model has them: "job"`) || !strings.Contains(out, "differ only in letter case") {
		t.Error(out)
	}
	for id, want := range map[string]string{"q": "[3 4] map[]", "r": "[] map[a:5 b:<nil>]", "s": "[7 8] map[]"} {
		if got, err := r.client.Lookup(r.Context(), id); err != nil || fmt.Sprint(got.X, got.Fields) != want {
			t.Errorf("%s is %+v: %v", id, got, err)
		}
	}
	short := r.file("id,a,job\nt,1,cook\n")
	r.fails(`missing: "b"`, short)
	r.ingest(short, "--new-columns")
	if f := r.status().Features; len(f) != 3 || f[1].Name != "b" || f[1].Missing != 0.4 || f[2].Kind != "category" {
		t.Errorf("the features are %+v", f)
	}
}

func TestAModelWithoutNamesGoesByOrder(t *testing.T) {
	r := newRig(t)
	r.ingest(r.file(strings.Repeat("[1, 2]\n", 10)))
	r.ingest(r.file("a,b,job\n1,2,cook\n"))
	r.ingest(r.file("c,d\n3,4\n"))
	r.fails("another order", r.file("a,b\n5,6\n"), r.file("b,a\n7,8\n"))
	if s := r.status(); s.Points != 13 || s.Features != nil {
		t.Errorf("the model has %d points, and the features %+v", s.Points, s.Features)
	}
}
