//go:build linux

package harness

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/stream"
)

// A form is a way to write points in a message.
type form struct {
	name   string
	encode func([]stream.Point) []byte
}

func asBytes(enc stream.Encoding) form {
	return form{string(enc) + "-bytes", func(points []stream.Point) []byte { return stream.AppendPoints(nil, enc, points) }}
}

// asArrays writes doubles, as Python does.
func asArrays(enc stream.Encoding) form {
	type point struct {
		X     []float64 `json:"x"`
		Label string    `json:"label,omitempty"`
	}
	return form{string(enc) + "-array", func(points []stream.Point) []byte {
		objects := make([]point, len(points))
		for i, p := range points {
			objects[i].Label = p.Label
			for _, v := range p.X.Floats {
				objects[i].X = append(objects[i].X, float64(v))
			}
		}
		return must(stream.Marshal(enc, objects))
	}}
}

// messages cuts made-up clusters, with 1% labels and no ids, into messages.
func (f form) messages(n, width, batchSize int) (bodies [][]byte) {
	data := synth.Blobs(n, synth.Centers(10, width, 1), 2, 1)
	var batch []stream.Point
	for i := range n {
		p := stream.Point{X: stream.Vector{Floats: data.X.Row(i)}}
		if i%101 == 0 {
			p.Label = data.Labels[i]
		}
		if batch = append(batch, p); len(batch) == batchSize {
			bodies, batch = append(bodies, f.encode(batch)), batch[:0]
		}
	}
	return bodies
}

// A route starts sending to a learner. The function that it returns sends one message.
type route func(u *bus) func(body []byte)

func overNATS(u *bus) func([]byte) {
	js := must(jetstream.New(connect(u.b, u.address), jetstream.WithPublishAsyncMaxPending(16)))
	return func(body []byte) {
		must(js.PublishAsync(model.Subject(stream.TopicPoints), body, jetstream.WithStallWait(patience)))
	}
}

// overHTTP waits for each message to be learned before it sends the next.
func overHTTP(u *bus) func([]byte) {
	return func(body []byte) {
		reply, err := http.Post("http://"+u.process.http+"/api/points", "", bytes.NewReader(body))
		check(u.b, err)
		receipt := must(io.ReadAll(reply.Body))
		if check(u.b, reply.Body.Close()); reply.StatusCode != http.StatusOK {
			u.b.Fatalf("%s", receipt)
		}
	}
}

// BenchmarkForms sends the same points in each form, at three widths. Rebuilds
// are off, since they cost the same whatever the form.
func BenchmarkForms(b *testing.B) {
	for _, shape := range []struct{ width, n, batchSize int }{{2, 400_000, 1000}, {384, 100_000, 100}, {4096, 8000, 10}} {
		run := func(name string, route route, f form, n, batchSize int) {
			b.Run(fmt.Sprintf("%d/%s/%s", shape.width, name, f.name), func(b *testing.B) {
				bodies := f.messages(min(n, shape.n/4), shape.width, batchSize)
				for b.Loop() {
					u := startWick(b, true, "--no-rebuild")
					send, drained, began := route(u), make(chan error, 1), time.Now()
					go func() { drained <- u.drain(n) }()
					for i := range n / batchSize {
						send(bodies[i%len(bodies)])
					}
					check(b, <-drained)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(float64(n)/time.Since(began).Seconds(), "points/s")
					b.ReportMetric(u.close()/float64(n), "cpu-µs/point")
				}
			})
		}
		for _, f := range []form{asBytes(stream.MsgPack), asArrays(stream.MsgPack), asBytes(stream.JSON), asArrays(stream.JSON)} {
			run("nats", overNATS, f, shape.n, shape.batchSize)
		}
		run("http", overHTTP, asBytes(stream.MsgPack), 200*shape.batchSize, shape.batchSize)
		run("http", overHTTP, asArrays(stream.JSON), 200*shape.batchSize, shape.batchSize)
		run("http-single", overHTTP, asArrays(stream.JSON), 1000, 1)
	}
}
