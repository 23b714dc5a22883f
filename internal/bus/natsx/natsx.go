// Package natsx holds what wick's client and its service both add to nats.go.
package natsx

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// RetryWindow is how long a publisher retries a message by default, with the wait
// for its last ack. The server must remember a message's id for that long.
const RetryWindow = 70 * time.Second

// JetStream opens the JetStream of a domain or, if that is "", of the server itself.
func JetStream(nc *nats.Conn, domain string, opts ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	if domain == "" {
		return jetstream.New(nc, opts...)
	}
	return jetstream.NewWithDomain(nc, domain, opts...)
}

// PullOption suits both Consume and Messages.
type PullOption interface {
	jetstream.PullConsumeOpt
	jetstream.PullMessagesOpt
}

// PullBytes asks for so many bytes at a time, within the server's max_request_batch.
func PullBytes(c jetstream.Consumer, bytes int) PullOption {
	if info := c.CachedInfo(); info != nil && info.Config.MaxRequestBatch > 0 {
		return jetstream.PullMaxMessagesWithBytesLimit(info.Config.MaxRequestBatch, bytes)
	}
	return jetstream.PullMaxBytes(bytes)
}

// Poll is how often a wait should look for a denial.
const Poll = 50 * time.Millisecond

// Denial watches a connection for permissions violations. The server reports one
// to the connection and not to the call, which would wait until its deadline.
type Denial struct {
	conn   *nats.Conn
	before error
}

// Watch starts from now.
func Watch(conn *nats.Conn) Denial { return Denial{conn, conn.LastError()} }

// Of returns a violation since then on a subject that contains one of the texts.
// It also returns an earlier one on the connection's inbox, which no reply can reach.
func (d Denial) Of(texts ...string) error {
	err := d.conn.LastError()
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return nil
	}
	inbox := nats.InboxPrefix
	if prefix := d.conn.Opts.InboxPrefix; prefix != "" {
		inbox = prefix + "."
	}
	names := func(text string) bool { return strings.Contains(err.Error(), text) }
	if names(`Subscription to "`+inbox) || !errors.Is(err, d.before) && slices.ContainsFunc(texts, names) {
		return err
	}
	return nil
}

// Permitted returns call's result, but ends it with the cause as soon as the server
// denies a subject that contains text.
func Permitted[T any](ctx context.Context, conn *nats.Conn, text string, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	denial := Watch(conn)
	defer time.AfterFunc(Poll, func() {
		for ; ctx.Err() == nil; time.Sleep(Poll) {
			if err := denial.Of(text); err != nil {
				cancel(err)
			}
		}
	}).Stop()
	result, err := call(ctx)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, nats.ErrPermissionViolation) {
		err = cause
	}
	return result, err
}
