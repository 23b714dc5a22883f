//go:build linux

package harness

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/stream"
)

// digits are the bundled images, each also moved by a pixel in eight directions, shuffled.
var digits = sync.OnceValue(func() (points []stream.Point) {
	const side = 28
	set := must(dataset.Sample())
	for i := range set.Len() {
		for shift := range 9 {
			moved, offset := make([]byte, side*side), (shift/3-1)*side+shift%3-1
			copy(moved[max(0, offset):], set.X(i).Bytes[max(0, -offset):])
			points = append(points, stream.Point{X: stream.Vector{Bytes: moved}, Label: set.Label(i)})
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	return points
})

// digit returns point n of an endless stream with 1% labels.
func digit(n int) stream.Point {
	p := digits()[n%len(digits())]
	if p.ID = strconv.Itoa(n); n%101 != 0 {
		p.Label = ""
	}
	return p
}

// bus is a server, with the learner in it or bare, and a client of it.
type bus struct {
	*stream.Client
	b       *testing.B
	process *process
	address string
	dir     string
	sent    int
	point   func(n int) stream.Point // of an endless stream
	// drain returns when the subscriber has all that comes of the first n points.
	drain func(n int) error
}

func newBus(b *testing.B, start func(address, dir string, flags []string) *process, sync bool) *bus {
	u := &bus{b: b, address: freeAddress(), dir: b.TempDir(), point: digit}
	var flags []string
	if !sync {
		flags = []string{"--no-sync"}
	}
	u.process = start(u.address, u.dir, flags)
	u.Client = must(stream.NewClient(connect(b, u.address), model))
	return u
}

// close returns the CPU time that the server's process used, in microseconds.
func (u *bus) close() float64 {
	u.process.kill()
	check(u.b, os.RemoveAll(u.dir))
	used := u.process.cmd.ProcessState
	return float64((used.UserTime() + used.SystemTime()).Microseconds())
}

func startWick(b *testing.B, sync bool, more ...string) *bus {
	u := newBus(b, func(address, dir string, flags []string) *process {
		return spawnLearner(b, "learner", nil, slices.Concat(flags, more, []string{"--listen", address, "--data", dir})...)
	}, sync)
	eventually(b, "the learner leads", func() bool { return u.process.is("leader") })
	feed := must(must(stream.NewClient(connect(b, u.address), model)).Subscribe(b.Context()))
	var f stream.Feed
	var got int
	u.drain = func(n int) error {
		for ; got < n; got += len(f.Predictions) {
			if err := feed.Next(b.Context(), &f); err != nil || len(f.Rejected) > 0 {
				return fmt.Errorf("error %w, rejections %+v", err, f.Rejected)
			}
		}
		return nil
	}
	return u
}

// startBare stores the points as the learner's server does, and has the
// subscriber read them back without looking inside.
func startBare(b *testing.B, sync bool, batchSize int) *bus {
	u := newBus(b, func(address, dir string, flags []string) *process {
		return spawn(b, "server", nil, append([]string{must(os.Executable()), "bare-server", address, dir}, flags...)...)
	}, sync)
	js := must(jetstream.New(connect(b, u.address)))
	in := must(js.CreateStream(b.Context(), jetstream.StreamConfig{Name: model.InputStream(), Subjects: model.InputSubjects()}))
	messages := must(must(in.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})).Messages(jetstream.PullMaxBytes(8 << 20)))
	b.Cleanup(messages.Stop)
	var got int
	u.drain = func(n int) error {
		for ; got < n; got += batchSize {
			if _, err := messages.Next(); err != nil {
				return err
			}
		}
		return nil
	}
	return u
}

// flow sends n points, at most perSecond if that is not 0, and returns the
// points a second from the first sent to the last received.
func (u *bus) flow(ctx context.Context, n, batchSize int, perSecond float64) (float64, error) {
	digits()
	began, drained := time.Now(), make(chan error, 1)
	first := u.sent
	u.sent += n
	go func() { drained <- u.drain(first + n) }()
	p := u.NewPublisher(stream.PublishOptions{BatchSize: batchSize})
	for i := range n {
		if perSecond > 0 && i%batchSize == 0 {
			time.Sleep(time.Until(began.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))))
		}
		if err := p.Point(ctx, u.point(first+i)); err != nil {
			return 0, err
		}
	}
	if err := p.Flush(ctx); err != nil {
		return 0, err
	}
	err := <-drained
	return float64(n) / time.Since(began).Seconds(), err
}

const fullBatch = 1000

func withAndWithoutSync(b *testing.B, run func(b *testing.B, sync bool)) {
	b.Run("sync", func(b *testing.B) { run(b, true) })
	b.Run("nosync", func(b *testing.B) { run(b, false) })
}

// compareRates also reports the CPU time of the server's process, which a busy
// machine disturbs far less than the rates.
func compareRates(b *testing.B, sync bool, n, batchSize int) {
	sums := map[string]float64{}
	measure := func(name string, u *bus) {
		sums[name+"-points/s"] += must(u.flow(b.Context(), n, batchSize, 0))
		sums[name+"-cpu-µs/point"] += u.close() / float64(n)
	}
	for b.Loop() {
		measure("bare", startBare(b, sync, batchSize))
		measure("wick", startWick(b, sync))
	}
	b.ReportMetric(0, "ns/op")
	for unit, sum := range sums {
		b.ReportMetric(sum/float64(b.N), unit)
	}
	b.ReportMetric(sums["wick-points/s"]/sums["bare-points/s"], "ratio")
}

func BenchmarkBatches(b *testing.B) {
	withAndWithoutSync(b, func(b *testing.B, sync bool) { compareRates(b, sync, 630_000, fullBatch) })
}

func BenchmarkOnePointAMessage(b *testing.B) {
	b.Run("sync", func(b *testing.B) { compareRates(b, true, 20_000, 1) })
	b.Run("nosync", func(b *testing.B) { compareRates(b, false, 300_000, 1) })
}

// latencies asks again and again, with a gap between, while more says so.
func latencies(b *testing.B, nc *nats.Conn, subject string, gap time.Duration, more func(asked int) bool) (median, p99 float64) {
	var took []float64
	for ; more(len(took)); time.Sleep(gap) {
		body := stream.AppendPoints(nil, stream.MsgPack, []stream.Point{{X: digit(len(took)).X}})
		began := time.Now()
		reply := must(nc.Request(subject, body, patience))
		took = append(took, float64(time.Since(began))/float64(time.Microsecond))
		if len(reply.Header) > 0 {
			b.Fatalf("%s", reply.Data)
		}
	}
	slices.Sort(took)
	return took[len(took)/2], took[len(took)*99/100]
}

// BenchmarkPredict compares predict with an echo from another client of the
// same server, and then times it while points flow at half the top rate.
func BenchmarkPredict(b *testing.B) {
	withAndWithoutSync(b, func(b *testing.B, sync bool) {
		for b.Loop() {
			u := startWick(b, sync)
			top := must(u.flow(b.Context(), 630_000, fullBatch, 0))
			time.Sleep(3 * time.Second) // for a job or a checkpoint to end
			echo := connect(b, u.address)
			must(echo.Subscribe("echo", func(m *nats.Msg) { _ = m.Respond(m.Data[:64]) }))
			check(b, echo.Flush())
			nc, predict := connect(b, u.address), model.Subject(stream.TopicPredict)
			some := func(asked int) bool { return asked < 5000 }
			echoMedian, _ := latencies(b, nc, "echo", 0, some)
			median, _ := latencies(b, nc, predict, 0, some)

			jobs, checkpoints := u.process.metric("wick_job_seconds_count", ""), u.process.metric("wick_checkpoints_total", "written")
			flowed := make(chan error, 1)
			go func() {
				_, err := u.flow(b.Context(), 2_000_000, fullBatch, top/2)
				flowed <- err
			}()
			loadedMedian, p99 := latencies(b, nc, predict, time.Millisecond, func(int) bool { return len(flowed) == 0 })
			check(b, <-flowed)

			b.ReportMetric(0, "ns/op")
			b.ReportMetric(echoMedian, "echo-µs")
			b.ReportMetric(median, "idle-µs")
			b.ReportMetric(top/2, "load-points/s")
			b.ReportMetric(loadedMedian, "loaded-µs")
			b.ReportMetric(p99, "loaded-p99-µs")
			b.ReportMetric(u.process.metric("wick_job_seconds_count", "")-jobs, "jobs")
			b.ReportMetric(u.process.metric("wick_checkpoints_total", "written")-checkpoints, "checkpoints")
			u.close()
		}
	})
}

// BenchmarkSoak sends 6.3 million points to a learner on its defaults, and then
// kills and restarts it.
func BenchmarkSoak(b *testing.B) {
	const laps, lap = 9, 700_000
	for b.Loop() {
		u := startWick(b, true)
		var rates []float64
		var mostDisk float64
		for i := range laps {
			done := make(chan struct{})
			var resident, disk float64
			var watcher sync.WaitGroup
			watcher.Go(func() {
				for tick := time.Tick(100 * time.Millisecond); ; {
					resident, disk = max(resident, u.process.memory("VmRSS")), max(disk, folderSize(u.dir))
					select {
					case <-tick:
					case <-done:
						return
					}
				}
			})
			rates = append(rates, must(u.flow(b.Context(), lap, fullBatch, 0)))
			close(done)
			watcher.Wait()
			mostDisk = max(mostDisk, disk)
			b.Logf("%7d points: %6.0f points/s, at most %4.0f MiB resident and %4.0f MiB on disk", (i+1)*lap, rates[i], resident, disk)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(u.process.memory("VmHWM"), "peak-MiB")
		b.ReportMetric(mostDisk, "disk-MiB")
		// Two laps each, so that both hold a checkpoint.
		b.ReportMetric((rates[laps-2]+rates[laps-1])/(rates[1]+rates[2]), "late/early-rate")

		kill(u.process)()
		began := time.Now()
		eventually(b, "the learner is back", func() bool { return u.process.metric("wick_points_total", "") == laps*lap })
		b.ReportMetric(time.Since(began).Seconds(), "restart-s")
		b.ReportMetric(u.process.memory("VmHWM"), "restart-peak-MiB")
		u.close()
	}
}

// BenchmarkWide sends floats to a learner on its defaults, until its window has been full for long.
func BenchmarkWide(b *testing.B) {
	for _, width := range []int{1536, 3072, 16384} {
		b.Run(fmt.Sprint("width=", width), func(b *testing.B) {
			d, n := synth.Blobs(1<<26/width, synth.Centers(10, width, 1), 1.5, 1), min(900_000, 2<<30/width)
			xs := d.Vectors()
			for b.Loop() {
				u := startWick(b, true)
				u.point = func(n int) stream.Point {
					p := stream.Point{ID: strconv.Itoa(n), X: xs[n%len(xs)]}
					if n%101 == 0 {
						p.Label = d.Labels[n%len(xs)]
					}
					return p
				}
				b.ReportMetric(must(u.flow(b.Context(), n, fullBatch, 0)), "points/s")
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(u.process.memory("VmHWM"), "peak-MiB")
				// In the long run, each stretch of input between checkpoints costs one of the last size.
				var sizes, seqs []float64
				for _, match := range wroteCheckpoint.FindAllStringSubmatch(u.process.log(), -1) {
					seqs, sizes = append(seqs, must(strconv.ParseFloat(match[1], 64))), append(sizes, must(strconv.ParseFloat(match[2], 64)))
				}
				if last := len(seqs) - 1; last > 0 {
					perMessage := float64(4*width*n) / float64(must(u.Status(b.Context())).Seq)
					b.ReportMetric(sizes[last]/(seqs[last]-seqs[last-1])/perMessage, "checkpoint-bytes/input-byte")
				}
				u.close()
			}
		})
	}
}

var wroteCheckpoint = regexp.MustCompile(`wrote a checkpoint.* seq=(\d+) bytes=(\d+)`)

// memory returns a field of the process's status, in MiB.
func (p *process) memory(field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

func folderSize(dir string) (mib float64) {
	// Files come and go as it walks.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			mib += float64(info.Size()) / (1 << 20)
		}
		return nil
	})
	return mib
}

// BenchmarkTakeover kills the leader of a cluster, on the default lease, and
// times the wait until the standby has answered a new point.
func BenchmarkTakeover(b *testing.B) {
	_, _, url := startServers(b)
	client := must(stream.NewClient(connect(b, url, nats.UserInfo("wick", password)), model))
	var learners []*process
	for i := range 2 {
		learners = append(learners, spawnLearner(b, fmt.Sprint("learner", i), credentials(url), "--input-mb=16", "--output-mb=16"))
	}
	var waits []float64
	for b.Loop() {
		eventually(b, "one stands by", func() bool { return learners[0].is("standby") || learners[1].is("standby") })
		restart := kill(leaderOf(b, learners))
		began := time.Now()
		must(client.Submit(b.Context(), stream.TopicPoints, []byte(`{"x":[1,2]}`)))
		waits = append(waits, time.Since(began).Seconds())
		restart()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(waits), "longest-s")
}
