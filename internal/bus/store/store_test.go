package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

const model stream.Model = "m"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %v with %q", err, kind, text)
	}
}

func create(t *testing.T, opt Options) *Store {
	t.Helper()
	s, err := Create(t.Context(), natsdtest.Connect(t, natsdtest.Start(t)), model, opt)
	check(t, err)
	return s
}

func (s *Store) publish(t *testing.T, n int) {
	t.Helper()
	for range n {
		must(s.js.Publish(t.Context(), model.Subject(stream.TopicPoints), []byte("{}")))
	}
}

func TestUnsafeStreamsAreRefused(t *testing.T) {
	t.Parallel()
	nc := natsdtest.Connect(t, natsdtest.Start(t))
	js := must(jetstream.New(nc))
	for want, spoil := range map[string]func(*jetstream.StreamConfig){
		"DiscardNew":       func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"not expire":       func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"asynchronously":   func(c *jetstream.StreamConfig) { c.PersistMode = jetstream.AsyncPersistMode },
		"file storage":     func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage },
		"retention":        func(c *jetstream.StreamConfig) { c.Retention = jetstream.WorkQueuePolicy },
		"number of":        func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 10 },
		"duplicate_window": func(c *jetstream.StreamConfig) { c.Duplicates = 30 * time.Second },
		"subjects":         func(c *jetstream.StreamConfig) { c.Subjects = c.Subjects[:1] },
	} {
		config := inputConfig(model, layout{replicas: 1, input: size{reserved: MinBytes}})
		spoil(&config)
		must(js.CreateStream(t.Context(), config))
		_, err := Create(t.Context(), nc, model, Options{})
		wantError(t, err, ErrUnusable, want)
		check(t, js.DeleteStream(t.Context(), config.Name))
	}
}

func TestFullInputRefusesAndIsNeverShrunkOverItsMessages(t *testing.T) {
	t.Parallel()
	s := create(t, Options{InputBytes: MinBytes + 4<<20})
	var stored uint64
	for body := make([]byte, 1<<19); ; stored++ {
		if _, err := s.js.Publish(t.Context(), model.Subject(stream.TopicPoints), body); err != nil {
			break
		}
	}
	_, err := Create(t.Context(), s.js.Conn(), model, Options{InputBytes: MinBytes})
	wantError(t, err, ErrUnusable, "more than")
	if state := must(s.Input.State(t.Context())); state.FirstSeq != 1 || state.Msgs != stored || stored != 39 {
		t.Errorf("%d were acknowledged, and the stream has %+v", stored, state)
	}
	if grown := must(Create(t.Context(), s.js.Conn(), model, Options{InputBytes: 2 * MinBytes})); grown.Input.Cap() != 2*MinBytes {
		t.Errorf("the cap is %d", grown.Input.Cap())
	}
}

func TestFollowNeverSkipsAGap(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{}), t.Context()
	s.publish(t, 3)
	must(s.js.Publish(ctx, model.Subject(stream.TopicLabels), nil))
	s.publish(t, 3)
	check(t, s.Input.stream.Purge(ctx, jetstream.WithPurgeSubject(model.Subject(stream.TopicLabels))))
	var got []uint64
	err := s.Input.Follow(ctx, Reader{After: 1}, func(m Message) { got = append(got, m.Seq) })
	wantError(t, err, ErrDamaged, "messages 4 to 4")
	if fmt.Sprint(got) != "[2 3]" {
		t.Errorf("delivered %v", got)
	}

	check(t, s.Input.Trim(ctx, 6))
	wantError(t, s.Input.Follow(ctx, Reader{After: 1}, nil), ErrDamaged, "messages 2 to 5")
	wantError(t, s.Input.Follow(ctx, Reader{After: 9}, nil), ErrDamaged, "ends at message 7")
	wantError(t, s.Input.Verify(ctx, 7, 1), ErrDamaged, "not the one that was read")
}

func TestFollowOutlivesItsConsumer(t *testing.T) {
	t.Parallel()
	s := create(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	got, ended := make(chan uint64, 16), make(chan error)
	go func() { ended <- s.Input.Follow(ctx, Reader{After: 0}, func(m Message) { got <- m.Seq }) }()
	for want := uint64(1); want <= 3; want++ {
		s.publish(t, 1)
		if seq := <-got; seq != want {
			t.Fatalf("got message %d, want %d", seq, want)
		}
		for name := range s.Input.stream.ConsumerNames(ctx).Name() {
			_ = s.Input.stream.DeleteConsumer(ctx, name)
		}
	}
	cancel()
	wantError(t, <-ended, context.Canceled, "")
}

func TestTrimToZeroKeepsEverything(t *testing.T) {
	t.Parallel()
	s := create(t, Options{})
	s.publish(t, 2)
	check(t, s.Input.Trim(t.Context(), 0))
	if state := must(s.Input.State(t.Context())); state.Msgs != 2 {
		t.Errorf("%d messages are left", state.Msgs)
	}
}

func TestOldWriterIsFencedOutOfTheLogAndTheFeed(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{}), t.Context()
	feed := must(s.js.Conn().SubscribeSync(model.Subject(stream.TopicPredictions)))
	old := s.NewWriter(0)
	must(old.Append(ctx, Commit{Leader: "old"}, []byte("1")))
	rival, next := s.NewWriter(1), s.NewWriter(1)
	must(next.Append(ctx, Commit{Leader: "next"}, []byte("2")))
	for _, w := range []*Writer{old, old, rival} {
		_, err := w.Append(ctx, Commit{Leader: "rival"}, []byte("fenced"))
		wantError(t, err, ErrDeposed, "")
	}
	must(next.Append(ctx, Commit{}, []byte("3")))
	for _, want := range []string{"1", "2", "3"} {
		msg := must(feed.NextMsgWithContext(ctx))
		if string(msg.Data) != want || msg.Header.Get(jetstream.ExpectedLastMsgIDHeader) != "" {
			t.Fatalf("a subscriber got %q with %v, want %q", msg.Data, msg.Header, want)
		}
	}
	if c, seq, err := s.LastCommit(ctx); err != nil || seq != 3 || c.Epoch != 2 {
		t.Errorf("the last commit is %+v at %d: %v", c, seq, err)
	}
}

func TestWriterKnowsItsOwnRecordAfterALostAck(t *testing.T) {
	t.Parallel()
	s, commit := create(t, Options{}), Commit{Leader: "me"}
	must(s.NewWriter(0).Append(t.Context(), commit, nil))
	if seq, err := s.NewWriter(0).Append(t.Context(), commit, nil); seq != 1 || err != nil {
		t.Errorf("the retry gave %d, %v", seq, err)
	}
	if state := must(s.Output.State(t.Context())); state.Msgs != 1 {
		t.Errorf("%d records", state.Msgs)
	}
}

func TestLargestCommitFitsItsRoom(t *testing.T) {
	t.Parallel()
	const most = 1<<63 - 1
	object := Object{Name{KindCheckpoint, most, most, most}, most}
	at := Progress{Position{most, most}, most, most, most, 1<<32 - 1}
	c := Commit{At: at, Written: most}
	for range MaxSteps {
		c.Steps = append(c.Steps, Step{Rollback, at.Position, object, time.Now()})
	}
	for range 2 {
		c.Checkpoints = append(c.Checkpoints, Checkpoint{object, most, at, most, time.Now(), object.Name})
	}
	s := create(t, Options{})
	w := s.NewWriter(0)
	w.Retrying = func() { t.Fatal(s.Health.failing) }
	must(w.Append(t.Context(), c, make([]byte, w.MaxBody())))
}

// Later releases must read testdata/commit-v1.json, which is never to be changed.
func TestGoldenCommit(t *testing.T) {
	golden := strings.TrimSpace(string(must(os.ReadFile("testdata/commit-v1.json"))))
	when := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	want := Commit{
		Version: 1, Epoch: 7, Written: 90000, Leader: "K4WQ", Settings: json.RawMessage(`{"summary":"rptree"}`),
		At: Progress{Position{41, 300}, when.UnixNano(), 5000, 2, 12345},
		Steps: []Step{
			{Kind: Settle, At: Position{Seq: 40}},
			{Adopt, Position{41, 12}, Object{Name{KindSnapshot, 7, 3, 1}, 2048}, when},
			{Kind: Rollback, At: Position{41, 300}, Snapshot: Object{Name{KindSnapshot, 1, 2, 0}, 1024}},
		},
		Checkpoints: []Checkpoint{{Object{Name{KindCheckpoint, 7, 1, 0}, 4096}, 9, Progress{Position: Position{Seq: 30}, Read: 4000, Digest: 99}, 80000, when, Name{KindSnapshot, 1, 1, 0}}},
	}
	if got := must(ParseCommit(1, nats.Header{commitHeader: {golden}})); !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v", got)
	}
	_, err := ParseCommit(1, nats.Header{commitHeader: {`{"v":2,"at":"later"}`}})
	wantError(t, err, ErrLater, "format 2")
	_, err = ParseCommit(1, nil)
	wantError(t, err, ErrDamaged, "not a commit")
}

func FuzzParseCommit(f *testing.F) {
	f.Add(string(must(os.ReadFile("testdata/commit-v1.json"))))
	f.Add(`{"v":2,"at":"later"}`)
	f.Fuzz(func(t *testing.T, header string) {
		c, err := ParseCommit(1, nats.Header{commitHeader: {header}})
		if err == nil && c.Version != commitVersion || err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrLater) {
			t.Errorf("got %+v, %v", c, err)
		}
	})
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestObjectsOfAnySizeComeBack(t *testing.T) {
	t.Parallel()
	s := create(t, Options{})
	for i, size := range []int{0, 1, 3 << 20, partSize, partSize + 1} {
		want := randomBytes(size)
		obj := must(s.Objects.Put(t.Context(), Name{KindSnapshot, 1, uint64(i), 0}, bytes.NewReader(want)))
		var got bytes.Buffer
		check(t, s.Objects.Get(t.Context(), obj, func(r io.Reader) error { return second(got.ReadFrom(r)) }))
		if !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%d bytes came back as %d others", size, got.Len())
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestDamageToAnObjectIsNamed(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{}), t.Context()
	bucket := must(s.Objects.stream(ctx))
	var serial uint64
	for want, damage := range map[string]func(part *jetstream.ObjectInfo){
		"is missing":  func(part *jetstream.ObjectInfo) { check(t, s.Objects.bucket.Delete(ctx, part.Name)) },
		"has 5 bytes": func(part *jetstream.ObjectInfo) { must(s.Objects.bucket.PutString(ctx, part.Name, "short")) },
		"has lost chunks": func(part *jetstream.ObjectInfo) {
			check(t, bucket.Purge(ctx, jetstream.WithPurgeSubject(s.Objects.chunkSubject(part.NUID))))
		},
		"fails its checksum": func(part *jetstream.ObjectInfo) {
			check(t, bucket.Purge(ctx, jetstream.WithPurgeSubject(s.Objects.chunkSubject(part.NUID))))
			must(s.js.Publish(ctx, s.Objects.chunkSubject(part.NUID), make([]byte, part.Size)))
		},
	} {
		serial++
		obj := must(s.Objects.Put(ctx, Name{KindCheckpoint, 1, serial, 0}, bytes.NewReader(randomBytes(100))))
		damage(must(s.Objects.bucket.GetInfo(ctx, obj.Name.part(0))))
		err := s.Objects.Get(ctx, obj, func(r io.Reader) error { return second(io.ReadAll(r)) })
		wantError(t, err, ErrDamaged, fmt.Sprintf("%v: %v: part 0 %s", obj.Name, ErrDamaged, want))
	}
}

func TestSweepLeavesNothingOfWhatItRemoves(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{}), t.Context()
	kept := must(s.Objects.Put(ctx, Name{KindSnapshot, 1, 1, 0}, strings.NewReader("kept")))
	must(s.Objects.Put(ctx, Name{KindSnapshot, 1, 2, 0}, bytes.NewReader(randomBytes(partSize+1))))
	must(s.js.Publish(ctx, s.Objects.chunkSubject("unfinished"), []byte("a chunk of a part still being written")))
	check(t, s.Objects.Sweep(ctx, kept.Name.Before))
	for _, want := range []uint64{3, 2} { // the kept part's two messages, and the chunk while it is recent
		must(s.Objects.SweepOrphans(ctx))
		if state := must(s.Objects.stream(ctx)).CachedInfo().State; state.Msgs != want {
			t.Errorf("%d messages are left, want %d", state.Msgs, want)
		}
		s.Objects.orphanAge = -time.Hour
	}
	check(t, s.Objects.Get(ctx, kept, func(r io.Reader) error { return second(io.ReadAll(r)) }))
}

func TestRenewedLeaseStillExpires(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{Lease: 500 * time.Millisecond}), t.Context()
	first, rival := s.Lease("first"), s.Lease("rival")
	for range 2 {
		if !must(first.Take(ctx, false)) {
			t.Fatal("a free lease was not taken and renewed")
		}
	}
	for !must(rival.Take(ctx, false)) {
		if rival.RivalAlive() {
			t.Fatal("a silent holder counts as alive")
		}
		check(t, sleep.For(ctx, rival.Interval))
	}
}

func TestLeaseHasOneHolder(t *testing.T) {
	t.Parallel()
	s, ctx := create(t, Options{Lease: time.Hour}), t.Context()
	a, b := s.Lease("a"), s.Lease("b")
	for i, step := range []struct {
		lease       *Lease
		seize, held bool
	}{{a, false, true}, {b, false, false}, {a, false, true}, {b, false, false}, {b, true, true}, {a, false, false}} {
		if held := must(step.lease.Take(ctx, step.seize)); held != step.held {
			t.Fatalf("step %d: held is %v", i, held)
		}
	}
	if !b.RivalAlive() {
		t.Error("the renewal went unseen")
	}
	a.Release(ctx)
	if must(a.Take(ctx, false)) {
		t.Error("a former holder released the lease")
	}
	b.Release(ctx)
	if !must(a.Take(ctx, false)) {
		t.Error("a released lease is not free")
	}
}

func TestJobOfADeadWorkerIsRunAgain(t *testing.T) {
	t.Parallel()
	server := natsdtest.Start(t)
	ctx := t.Context()
	s := must(Create(ctx, natsdtest.Connect(t, server), model, Options{Lease: time.Second}))
	if s.HasWorker(ctx) {
		t.Fatal("a worker from nowhere")
	}
	for range 2 {
		nc := natsdtest.Connect(t, server)
		worker := must(Open(ctx, nc, model, ""))
		go worker.Work(ctx, func() {}, func(_ context.Context, job Job, try uint64) (Object, error) { //nolint:errcheck // it ends with the test
			if try == 1 {
				nc.Close()
			}
			return Object{Name: Name{Kind: KindSnapshot, Serial: job.Version, Try: try}}, nil
		})
		for nc.NumSubscriptions() < 3 { // replies, pings and a pull
			check(t, sleep.For(ctx, time.Millisecond))
		}
	}
	got, err := s.Delegate(ctx, Job{Sample: Object{Name: Name{Kind: KindSample}}, Version: 7})
	if err != nil || got.Name.Serial != 7 || got.Name.Try != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAModelThatIsOpenedAsItIsMadeCanReadObjects(t *testing.T) {
	t.Parallel()
	nc := natsdtest.Connect(t, natsdtest.Start(t))
	js := must(jetstream.New(nc))
	calls := must(nc.SubscribeSync("$JS.API.STREAM.*.*"))
	must(Create(t.Context(), nc, model, Options{}))
	var order []string
	for msg, err := calls.NextMsg(time.Second); err == nil; msg, err = calls.NextMsg(10 * time.Millisecond) {
		order = append(order, strings.TrimPrefix(msg.Subject, "$JS.API.STREAM."))
	}
	changed, opened := slices.Index(order, "UPDATE.OBJ_WICK_m"), slices.Index(order, "CREATE.WICK_m_IN")
	if changed < 0 || opened < changed || must(js.Stream(t.Context(), "OBJ_WICK_m")).CachedInfo().Config.AllowDirect {
		t.Errorf("direct reads were not turned off before the input was made: %v", order)
	}
}
