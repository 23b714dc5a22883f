package stream

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/testkit/natsdtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bus is a server with a model's streams and no learner.
type bus struct {
	*Client
	in, out jetstream.Stream
}

func newBus(t *testing.T, conn *nats.Conn, maxBytes int64) bus {
	t.Helper()
	c, err := NewClient(conn, DefaultModel)
	must(t, err)
	in, err := c.js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: c.model.InputStream(), Subjects: c.model.InputSubjects(), MaxBytes: maxBytes, Discard: jetstream.DiscardNew,
	})
	must(t, err)
	out, err := c.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: c.model.OutputStream(), Subjects: []string{c.model.Subject(TopicPredictions)}})
	must(t, err)
	return bus{c, in, out}
}

func startBus(t *testing.T, maxBytes int64) bus {
	return newBus(t, natsdtest.Connect(t, natsdtest.Start(t)), maxBytes)
}

// storedIDs lists the ids in the input stream from a message on, a label's with a star.
func (b bus) storedIDs(t *testing.T, from uint64) (ids []string, next uint64) {
	t.Helper()
	for next = from; ; next++ {
		msg, err := b.in.GetMsg(t.Context(), next)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return ids, next
		}
		must(t, err)
		points, err := new(Decoder).Points(nil, msg.Data)
		must(t, err)
		for _, p := range points {
			if msg.Subject == b.model.Subject(TopicLabels) {
				p.ID += "*"
			}
			ids = append(ids, p.ID)
		}
	}
}

func numbered(i, width int) Point {
	return Point{ID: strconv.Itoa(i), X: Vector{Bytes: make([]byte, width)}}
}

func countTo(n int) (ids []string) {
	for i := range n {
		ids = append(ids, strconv.Itoa(i))
	}
	return ids
}

func TestPublisherBatchesInOrder(t *testing.T) {
	for _, enc := range encodings {
		b := startBus(t, -1)
		p := b.NewPublisher(PublishOptions{Encoding: enc, Header: func(total int) nats.Header { return nats.Header{"Total": {strconv.Itoa(total)}} }})
		var want []string
		for i := range 4000 {
			must(t, p.Point(t.Context(), numbered(i, 784)))
			if want = append(want, strconv.Itoa(i)); i == 3000 {
				must(t, p.Label(t.Context(), Label{ID: "7", Label: "cat"}))
				want = append(want, "7*")
				if err := p.Point(t.Context(), numbered(-1, 1<<20)); !errors.Is(err, ErrTooLarge) {
					t.Errorf("a huge point gave %v", err)
				}
			}
		}
		must(t, p.Flush(t.Context()))
		if got, next := b.storedIDs(t, 1); !slices.Equal(got, want) || p.Acked() != 4001 || p.Seq() != next-1 || p.Seq() > 7 {
			t.Errorf("%s: %d stored and %d acknowledged in %d messages", enc, len(got), p.Acked(), p.Seq())
		}
		last, err := b.in.GetMsg(t.Context(), p.Seq())
		if must(t, err); last.Header.Get("Total") != "4001" {
			t.Errorf("the last header is %v", last.Header)
		}
	}
}

func TestSameKeyStoresOnce(t *testing.T) {
	b := startBus(t, -1)
	for _, n := range []int{20, 30} {
		p := b.NewPublisher(PublishOptions{Key: "file", BatchSize: 10})
		for i := range n {
			must(t, p.Point(t.Context(), numbered(i, 2)))
		}
		must(t, p.Flush(t.Context()))
	}
	if got, _ := b.storedIDs(t, 1); !slices.Equal(got, countTo(30)) {
		t.Errorf("stored %q", got)
	}
}

func TestPublisherOutlivesARestart(t *testing.T) {
	options := natsd.Options{Dir: t.TempDir(), NoSync: true}
	server, err := natsd.Start(options)
	must(t, err)
	options.Listen = strings.TrimPrefix(server.URL(), "nats://")
	conn, err := nats.Connect(server.URL(), nats.MaxReconnects(-1), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(10*time.Millisecond), nats.ReconnectJitter(0, 0), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(t, err)
	defer conn.Close()
	b := newBus(t, conn, -1)

	restarted := make(chan error, 1)
	p := b.NewPublisher(PublishOptions{BatchSize: 5})
	for i := range 3000 {
		if i == 1500 {
			must(t, server.Close())
			go func() {
				server, err = natsd.Start(options)
				restarted <- err
			}()
		}
		must(t, p.Point(t.Context(), numbered(i, 2)))
	}
	must(t, errors.Join(p.Flush(t.Context()), <-restarted))
	defer func() { must(t, server.Close()) }()
	if got, _ := b.storedIDs(t, 1); !slices.Equal(got, countTo(3000)) {
		t.Errorf("stored %d points; in order: %v", len(got), slices.Equal(got, countTo(len(got))))
	}
}

func TestFullStreamSlowsThePublisher(t *testing.T) {
	b := startBus(t, 64<<10)
	done := make(chan error, 1)
	go func() {
		p := b.NewPublisher(PublishOptions{BatchSize: 1})
		var err error
		for i := 0; i < 200 && err == nil; i++ {
			// A small message would fit where the large one before it did not.
			err = p.Point(t.Context(), numbered(i, 1+i%2*8000))
		}
		done <- errors.Join(err, p.Flush(t.Context()))
	}()
	var got []string
	for next, finished := uint64(1), false; !finished; {
		select {
		case err := <-done:
			must(t, err)
			finished = true
		case <-time.After(20 * time.Millisecond):
		}
		var ids []string
		ids, next = b.storedIDs(t, next)
		got = append(got, ids...)
		must(t, b.in.Purge(t.Context(), jetstream.WithPurgeSequence(next)))
	}
	if !slices.Equal(got, countTo(200)) {
		t.Errorf("stored %q", got)
	}
}

func TestPublisherGivesUpWithTheCause(t *testing.T) {
	b := startBus(t, 4<<10)
	p := b.NewPublisher(PublishOptions{BatchSize: 1, Patience: 30 * time.Millisecond})
	for i := range 5 {
		_ = p.Point(t.Context(), numbered(i, 1500))
	}
	wantError(t, p.Flush(t.Context()), "maximum bytes exceeded")
	if p.Acked() != 2 {
		t.Errorf("%d acknowledged, want 2", p.Acked())
	}
}

func TestNoModel(t *testing.T) {
	c, err := NewClient(natsdtest.Connect(t, natsdtest.Start(t)), "absent")
	must(t, err)
	p := c.NewPublisher(PublishOptions{})
	must(t, p.Point(t.Context(), numbered(0, 1)))
	_, statusErr := c.Status(t.Context())
	_, controlErr := c.Control(t.Context(), Control{Op: OpErase, ID: "a"})
	for _, err := range []error{p.Flush(t.Context()), statusErr, controlErr} {
		if !errors.Is(err, ErrNoModel) {
			t.Errorf("got %v", err)
		}
	}
}

func (b bus) write(t *testing.T, bodies ...string) {
	for _, body := range bodies {
		_, err := b.js.Publish(t.Context(), b.model.Subject(TopicPredictions), []byte(body))
		must(t, err)
	}
}

func TestSubscriptions(t *testing.T) {
	b := startBus(t, -1)
	b.write(t, `{"seq":1}`, `{"seq":2}`, `{"seq":3}`)
	must(t, b.out.Purge(t.Context(), jetstream.WithPurgeSequence(3)))
	opened := func(s *Subscription, err error) *Subscription {
		must(t, err)
		t.Cleanup(s.Close)
		return s
	}
	subscriptions := map[*Subscription]string{
		opened(b.Subscribe(t.Context())):                  "4",
		opened(b.SubscribeStored(t.Context(), FromNow)):   "4",
		opened(b.SubscribeStored(t.Context(), FromStart)): "3 4",
		opened(b.SubscribeStored(t.Context(), 2)):         "missed 3 4",
	}
	b.write(t, "", `{"seq":4}`)
	for s, want := range subscriptions {
		var got []string
		for f := new(Feed); f.Seq != 4; {
			if err := s.Next(t.Context(), f); errors.Is(err, ErrMissed) {
				got = append(got, "missed")
			} else {
				must(t, err)
				got = append(got, fmt.Sprint(f.Seq))
			}
		}
		if strings.Join(got, " ") != want || s.live == nil && s.Resume() != 6 {
			t.Errorf("got %q and resume at %d, want %s", got, s.Resume(), want)
		}
	}
}

// A caller that cannot learn the outcome must still be told that the message is stored.
func TestSubmitWithoutAnOutcomeIsPending(t *testing.T) {
	b := startBus(t, -1)
	_, err := b.conn.Subscribe(b.model.Subject(TopicLabels), func(*nats.Msg) {
		_ = b.conn.Publish(b.model.Subject(TopicPredictions), []byte("not a record"))
	})
	must(t, err)
	if receipt, err := b.Label(t.Context(), Label{ID: "a", Label: "cat"}); !errors.Is(err, ErrPending) || receipt.Seq != 1 {
		t.Errorf("got %+v and %v", receipt, err)
	}
}

// The plain subscription here sees only some of the records, as it would across a reconnect.
func TestSubmitCountsEachRecordOnceWhateverItMisses(t *testing.T) {
	for name, seen := range map[string][]int{"none": nil, "all": {1, 2, 3}, "a gap": {1, 3}, "the end": {3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startBus(t, -1)
			config := b.out.CachedInfo().Config
			config.Subjects = []string{"stored"}
			_, err := b.js.UpdateStream(t.Context(), config)
			must(t, err)
			_, err = b.conn.Subscribe(b.model.Subject(TopicLabels), func(*nats.Msg) {
				for number := 1; number <= 3; number++ {
					body := fmt.Appendf(nil, `{"seq":%d,"labels":[{"seq":1,"id":"%d"}]}`, number/3, number)
					if _ = b.conn.Publish("stored", body); slices.Contains(seen, number) {
						header := nats.Header{nats.JSSequence: {strconv.Itoa(number)}}
						_ = b.conn.PublishMsg(&nats.Msg{Subject: b.model.Subject(TopicPredictions), Header: header, Data: body})
					}
				}
			})
			must(t, err)
			receipt, err := b.Label(t.Context(), Label{ID: "a", Label: "cat"})
			if want := []LabelOutcome{{Seq: 1, ID: "1"}, {Seq: 1, ID: "2"}, {Seq: 1, ID: "3"}}; err != nil || !slices.Equal(receipt.Labels, want) {
				t.Errorf("got %+v and %v", receipt, err)
			}
		})
	}
}

// Otherwise the HTTP API would call it a bad request, and Predict a bad point.
func TestABusyModelIsAnErrorAndNotAReply(t *testing.T) {
	b := startBus(t, -1)
	_, err := b.conn.Subscribe(b.model.Subject(TopicPredict), func(m *nats.Msg) {
		_ = m.RespondMsg(&nats.Msg{Header: nats.Header{micro.ErrorCodeHeader: {CodeBusy}}, Data: []byte(`{"error":"try again"}`)})
	})
	must(t, err)
	_, err = b.Request(t.Context(), TopicPredict, nil)
	wantError(t, err, "try again")
}
