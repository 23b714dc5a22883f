//go:build linux

package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/stream"
)

// A way gives each caller a connection of its own, and a function that sends one point and waits.
type way struct {
	name string
	dial func(u *bus) func(stream.Point) error
}

func single(p stream.Point) []byte { return stream.AppendPoints(nil, stream.JSON, []stream.Point{p}) }

func answered(reply []byte) error {
	if !bytes.Contains(reply, []byte(`"predictions":[{"id"`)) || bytes.Contains(reply, []byte(`"error"`)) {
		return fmt.Errorf("%s", reply)
	}
	return nil
}

var ways = []way{
	{"direct", func(u *bus) func(stream.Point) error {
		js := must(jetstream.New(connect(u.b, u.address)))
		return func(p stream.Point) error {
			_, err := js.Publish(u.b.Context(), model.Subject(stream.TopicPoints), single(p))
			return err
		}
	}},
	{"nats", func(u *bus) func(stream.Point) error {
		nc := connect(u.b, u.address)
		return func(p stream.Point) error {
			reply, err := nc.Request(model.Subject(stream.TopicLearn), single(p), patience)
			if err != nil {
				return err
			}
			return answered(reply.Data)
		}
	}},
	// The callers share the cores with the learner, and http.Client would take more of them than it does.
	{"http", func(u *bus) func(stream.Point) error {
		conn := must(net.Dial("tcp", u.process.http))
		u.b.Cleanup(func() { _ = conn.Close() })
		replies := bufio.NewReader(conn)
		return func(p stream.Point) error {
			body := single(p)
			must(fmt.Fprintf(conn, "POST /api/points HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body))
			reply := must(http.ReadResponse(replies, nil))
			return cmp.Or(answered(must(io.ReadAll(reply.Body))), reply.Body.Close())
		}
	}},
	// These callers share one client.
	{"go", func(u *bus) func(stream.Point) error {
		return func(p stream.Point) error {
			results, err := u.Learn(u.b.Context(), p)
			return cmp.Or(err, stream.Refusal(results))
		}
	}},
}

// BenchmarkCalls has 64 callers, and then one, send a point at a time with sync on. One point in a
// hundred has a label. The ways take turns, so that the disk's moods fall on all of them.
func BenchmarkCalls(b *testing.B) {
	const turn, warm = 500 * time.Millisecond, 20_000
	data := synth.Blobs(warm, synth.Centers(10, 32, 1), 2, 1)
	var sent atomic.Int64
	next := func() stream.Point {
		n := sent.Add(1)
		p := stream.Point{ID: pointID(n), X: stream.Vector{Floats: data.X.Row(int(n % warm))}}
		if n%101 == 0 {
			p.Label = data.Labels[n%warm]
		}
		return p
	}
	for _, callers := range []int{64, 1} {
		b.Run(fmt.Sprint(callers), func(b *testing.B) {
			u := startWick(b, true)
			first := make([]stream.Point, warm)
			for i := range first {
				first[i] = next()
			}
			must(u.Learn(b.Context(), first...))
			senders, waits := make([][]func(stream.Point) error, len(ways)), make([][]time.Duration, len(ways))
			for i, w := range ways {
				for range callers {
					senders[i] = append(senders[i], w.dial(u))
				}
			}
			for b.Loop() {
				for i := range ways {
					var mu sync.Mutex
					var all sync.WaitGroup
					end := time.Now().Add(turn)
					for _, send := range senders[i] {
						all.Go(func() {
							var own []time.Duration
							for began := time.Now(); began.Before(end); began = time.Now() {
								if err := send(next()); err != nil {
									b.Error(err)
									return
								}
								own = append(own, time.Since(began))
							}
							mu.Lock()
							defer mu.Unlock()
							waits[i] = append(waits[i], own...)
						})
					}
					all.Wait()
				}
			}
			b.ReportMetric(0, "ns/op")
			median := func(i int) float64 {
				return float64(slices.Sorted(slices.Values(waits[i]))[len(waits[i])/2].Microseconds())
			}
			for i, w := range ways {
				figure, unit := func(i int) float64 { return float64(len(waits[i])) / float64(b.N) / turn.Seconds() }, "-points/s"
				if callers == 1 {
					figure, unit = median, "-µs"
				}
				if b.ReportMetric(figure(i), w.name+unit); i > 0 {
					b.ReportMetric(figure(i)/figure(0), w.name+"/direct")
				}
			}
			u.close()
		})
	}
}
