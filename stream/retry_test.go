package stream

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/testkit/natsdtest"
)

// The replies are those of a nats-server 2.10 cluster whose stream is full.
func TestAnAckWithoutASequenceIsNoAck(t *testing.T) {
	b := startBus(t, -1)
	config := b.in.CachedInfo().Config
	config.Subjects = []string{"elsewhere"}
	_, err := b.js.UpdateStream(t.Context(), config)
	must(t, err)
	var tries atomic.Int32
	_, err = b.conn.Subscribe(b.model.Subject(TopicPoints), func(msg *nats.Msg) {
		reply := `{"stream":"WICK_default_IN","seq":0,"duplicate":true}`
		if tries.Add(1) == 1 {
			reply = `{"error":{"code":503,"err_code":10077,"description":"maximum bytes exceeded"}}`
		}
		_ = msg.Respond([]byte(reply))
	})
	must(t, err)
	p := b.NewPublisher(PublishOptions{Patience: 500 * time.Millisecond})
	must(t, p.Point(t.Context(), numbered(0, 2)))
	if wantError(t, p.Flush(t.Context()), "without storing it"); p.Acked() != 0 {
		t.Errorf("%d acknowledged", p.Acked())
	}
}

func TestAMessageThatMayBeStoredIsNotRetriedPastTheDuplicateWindow(t *testing.T) {
	b := newBus(t, natsdtest.Connect(t, natsdtest.Start(t)), -1)
	config := b.in.CachedInfo().Config
	config.Duplicates = 100 * time.Millisecond
	_, err := b.js.UpdateStream(t.Context(), config)
	must(t, err)
	// Stored, but the ack is lost.
	p := b.newPipeline(PublishOptions{})
	must(t, p.send(t.Context(), TopicPoints, AppendPoints(nil, JSON, []Point{numbered(0, 2)}), 1, false))
	<-p.flights[0].ack.Ok()
	time.Sleep(2 * config.Duplicates)
	_, err = p.retry(t.Context(), &p.flights[0], nats.ErrDisconnected)
	wantError(t, err, "duplicate window")
	if ids, _ := b.storedIDs(t, 1); len(ids) != 1 {
		t.Errorf("stored %v", ids)
	}
}
