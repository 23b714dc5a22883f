package stream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/bus/natsx"
)

// ErrNoModel means that the server has no streams for the model, or that no
// learner is answering for it.
var ErrNoModel = errors.New("no learner is running for the model")

const (
	// requestTimeout and rebuildTimeout apply to a context that has no deadline.
	requestTimeout = 30 * time.Second
	rebuildTimeout = 10 * time.Minute

	// headerRoom is the part of max_payload that is left for headers.
	headerRoom = 512
)

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	conn  *nats.Conn
	js    jetstream.JetStream
	model Model

	gatherers *sync.Map // by model; the clients that [Client.For] makes share them
}

// NewClient returns a client of the model. The connection stays the caller's to close.
func NewClient(conn *nats.Conn, model Model) (*Client, error) {
	return NewClientInDomain(conn, model, "")
}

// NewClientInDomain is [NewClient] for a model whose streams are in a JetStream
// domain, such as a hub's when conn is to a leaf node.
func NewClientInDomain(conn *nats.Conn, model Model, domain string) (*Client, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	js, err := natsx.JetStream(conn, domain, jetstream.WithPublishAsyncTimeout(ackTimeout), jetstream.WithPublishAsyncMaxPending(1<<20))
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn, js: js, model: model, gatherers: new(sync.Map)}, nil
}

// Model returns the model's name.
func (c *Client) Model() Model { return c.model }

// MaxBody returns the size of the largest body that the server takes.
func (c *Client) MaxBody() int {
	const usual = 1 << 20
	if limit := int(c.conn.MaxPayload()); limit > 0 {
		return limit - headerRoom
	}
	return usual - headerRoom // not connected yet
}

// explain names the model in the errors that mean that it is not there.
func (c *Client) explain(err error) error {
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("%w %q", ErrNoModel, c.model)
	}
	return err
}

// stream looks up one of the model's streams.
func (c *Client) stream(ctx context.Context, name string) (jetstream.Stream, error) {
	s, err := natsx.Permitted(ctx, c.conn, ".INFO."+name, func(ctx context.Context) (jetstream.Stream, error) { return c.js.Stream(ctx, name) })
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, fmt.Errorf("%w: JetStream is not enabled, or is in another domain", c.explain(err))
	}
	return s, c.explain(err)
}

func withDefaultTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}

// Request sends an encoded request and returns the reply as it came, which may
// be a [Failure]; but a model that is too busy to read it gives an error.
// Unless ctx has a deadline, it waits 30 seconds, or 10 minutes for a rebuild.
// The typed requests are built on it.
func (c *Client) Request(ctx context.Context, topic Topic, body []byte) ([]byte, error) {
	timeout := requestTimeout
	if topic == TopicRebuild {
		timeout = rebuildTimeout
	}
	ctx, cancel := withDefaultTimeout(ctx, timeout)
	defer cancel()
	reply, err := c.request(ctx, topic, body)
	if err != nil {
		return nil, err
	}
	if reply.Header.Get(micro.ErrorCodeHeader) == CodeBusy {
		return nil, fmt.Errorf("%s: %w", topic, Check(reply.Data))
	}
	return reply.Data, nil
}

func (c *Client) request(ctx context.Context, topic Topic, body []byte) (*nats.Msg, error) {
	subject := c.model.Subject(topic)
	reply, err := natsx.Permitted(ctx, c.conn, subject, func(ctx context.Context) (*nats.Msg, error) { return c.conn.RequestWithContext(ctx, subject, body) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", topic, c.explain(err))
	}
	return reply, nil
}

func ask[Reply any](ctx context.Context, c *Client, topic Topic, body []byte) (reply Reply, err error) {
	if body, err = c.Request(ctx, topic, body); err == nil {
		err = Unmarshal(body, &reply)
	}
	return reply, err
}

// predictBatch keeps a reply well inside max_payload with ids and classes of usual lengths.
const predictBatch = 512

// Predict answers the points in order, and teaches the model nothing. A point
// that the model refuses has its Error set; if it refuses all, that is an error.
func (c *Client) Predict(ctx context.Context, points ...Point) ([]Prediction, error) {
	var (
		answers []Prediction
		reply   Feed // a PredictReply is also a feed record
		refused int
	)
	for rest := points; len(rest) > 0; {
		n := min(len(rest), predictBatch, max(1, c.MaxBody()/(4*rest[0].X.Len()+64)))
		body := AppendPoints(nil, MsgPack, rest[:n])
		for len(body) > c.MaxBody() && n > 1 {
			n /= 2
			body = AppendPoints(body[:0], MsgPack, rest[:n])
		}
		body, err := c.Request(ctx, TopicPredict, body)
		if err != nil {
			return nil, err
		}
		if err := DecodeFeed(&reply, body); err != nil {
			return nil, err
		}
		if len(reply.Predictions) != n {
			var failure *Failure
			if !errors.As(Check(body), &failure) {
				return nil, fmt.Errorf("predict: %d answers for %d points", len(reply.Predictions), n)
			}
			if refused += n; refused == len(points) {
				return nil, failure
			}
			reply.Reset()
			for _, p := range rest[:n] {
				reply.Predictions = append(reply.Predictions, Prediction{ID: p.ID, Error: failure.Message})
			}
		}
		answers, rest = append(answers, reply.Predictions...), rest[n:]
	}
	return answers, nil
}

// Explain answers a point and lists the labelled points behind the answer.
func (c *Client) Explain(ctx context.Context, p Point) (Explanation, error) {
	return ask[Explanation](ctx, c, TopicExplain, AppendPoints(nil, MsgPack, []Point{p}))
}

// LastInput returns the number of the last message in the input stream. Once the
// model's Seq has reached it, everything published before the call is learned.
func (c *Client) LastInput(ctx context.Context) (uint64, error) {
	ctx, cancel := withDefaultTimeout(ctx, requestTimeout)
	defer cancel()
	in, err := c.stream(ctx, c.model.InputStream())
	if err != nil {
		return 0, err
	}
	return in.CachedInfo().State.LastSeq, nil
}

// Status returns the state of the model.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return ask[Status](ctx, c, TopicStatus, nil)
}

// Rebuild runs a batch job, and returns once its snapshot is adopted or declined.
func (c *Client) Rebuild(ctx context.Context) (RebuildReply, error) {
	return ask[RebuildReply](ctx, c, TopicRebuild, nil)
}

// Snapshots lists the stored snapshots.
func (c *Client) Snapshots(ctx context.Context) ([]Snapshot, error) {
	reply, err := ask[SnapshotsReply](ctx, c, TopicSnapshots, nil)
	return reply.Snapshots, err
}

// Map returns the summary graph, laid out in two dimensions.
func (c *Client) Map(ctx context.Context) (Map, error) {
	return ask[Map](ctx, c, TopicMap, nil)
}

// Suspects lists the labels most likely wrong, worst first. A limit of 0 means [DefaultLimit].
func (c *Client) Suspects(ctx context.Context, limit int) ([]Diagnosis, error) {
	reply, err := ask[SuspectsReply](ctx, c, TopicSuspects, Request{Limit: limit}.encode())
	return reply.Suspects, err
}

// Queries lists the points most worth labelling, best first. A limit of 0 means [DefaultLimit].
func (c *Client) Queries(ctx context.Context, limit int) ([]Query, error) {
	return c.QueriesFor(ctx, "", limit)
}

// QueriesFor is [Client.Queries] for one of a team. For some minutes, no other source is given these points.
func (c *Client) QueriesFor(ctx context.Context, source string, limit int) ([]Query, error) {
	reply, err := ask[QueriesReply](ctx, c, TopicQueries, Request{Limit: limit, Source: source}.encode())
	return reply.Queries, err
}

// Sources counts each source's labels, and how often others agree with them.
func (c *Client) Sources(ctx context.Context) ([]Labeller, error) {
	reply, err := ask[SourcesReply](ctx, c, TopicSources, nil)
	return reply.Sources, err
}

// Lookup returns a recent or labelled point, with its answer then and now.
func (c *Client) Lookup(ctx context.Context, id string) (Record, error) {
	return ask[Record](ctx, c, TopicLookup, Request{ID: id}.encode())
}

// Export yields every source's label of every point, with its state and diagnosis, in order of id
// and then of age. It fetches them a page at a time. An error is the last thing that it yields.
func (c *Client) Export(ctx context.Context) iter.Seq2[Diagnosis, error] { return c.export(ctx, false) }

// ExportVectors is [Client.Export], with the values of the points.
func (c *Client) ExportVectors(ctx context.Context) iter.Seq2[Diagnosis, error] {
	return c.export(ctx, true)
}

func (c *Client) export(ctx context.Context, vectors bool) iter.Seq2[Diagnosis, error] {
	return func(yield func(Diagnosis, error) bool) {
		for request := (Request{Limit: MaxLimit, Vectors: vectors}); ; {
			page, err := ask[ExportReply](ctx, c, TopicExport, request.encode())
			if err != nil {
				yield(Diagnosis{}, err)
				return
			}
			for _, label := range page.Labels {
				if !yield(label, nil) {
					return
				}
			}
			if request.After = page.Next; page.Next == "" {
				return
			}
		}
	}
}
