//go:build linux

package harness

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

var modelCount = flag.Int("models", 200, "how many models the benchmarks of many models make")

// fleet is small hosted models, each of which has a class that bears its name.
type fleet struct {
	t       testing.TB
	clients []*stream.Client
}

func newFleet(t testing.TB, nc *nats.Conn, env []string, n int, flags ...string) *fleet {
	f := &fleet{t: t}
	for i := range n {
		name := fmt.Sprint("m", i)
		create := exec.Command(learnerPath(), append([]string{"models", "create", name}, flags...)...)
		create.Env = append([]string{}, env...)
		if out, err := create.CombinedOutput(); err != nil {
			t.Fatalf("creating %s: %v: %s", name, err, out)
		}
		client, points := must(stream.NewClient(nc, stream.Model(name))), modeltest.Pets(10)
		for i := 0; i < 20; i += 2 {
			points[i].Label = name
		}
		must(client.Submit(t.Context(), stream.TopicPoints, stream.AppendPoints(nil, stream.MsgPack, points)))
		f.clients = append(f.clients, client)
	}
	return f
}

// awaitAnswers returns how long it takes until each model has given its own answer.
func (f *fleet) awaitAnswers() time.Duration {
	began, silent := time.Now(), slices.Clone(f.clients)
	eventually(f.t, "every model answers", func() bool {
		var asking sync.WaitGroup
		for i, c := range silent {
			asking.Go(func() {
				ctx, cancel := context.WithTimeout(f.t.Context(), time.Second)
				defer cancel()
				if got, err := c.Predict(ctx, stream.Point{X: stream.Vector{Floats: []float32{1, 1}}}); err == nil && got[0].Label == string(c.Model()) {
					silent[i] = nil
				}
			})
		}
		asking.Wait()
		silent = slices.DeleteFunc(silent, func(c *stream.Client) bool { return c == nil })
		time.Sleep(min(time.Duration(len(silent)), 100) * time.Millisecond)
		return len(silent) == 0
	})
	return time.Since(began)
}

var leadsGuest = regexp.MustCompile(`wick_role\{model="m\d+",role="leader"\} 1`)

// awaitShares waits until the hosts lead equal shares.
func (f *fleet) awaitShares(hosts []*process) {
	eventually(f.t, "the models are shared", func() bool {
		var shares []int
		total := 0
		for _, p := range hosts {
			n := len(leadsGuest.FindAllString(p.metrics(), -1))
			shares, total = append(shares, n), total+n
		}
		time.Sleep(time.Duration(len(f.clients)) * 5 * time.Millisecond)
		return total == len(f.clients) && slices.Max(shares)-slices.Min(shares) <= 1
	})
}

// peakMiB returns the most memory that a process has had.
func (p *process) peakMiB() float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))), "VmHWM:")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

// oneHost fills a learner on a small disk with models, and restarts it after a kill.
func oneHost(t testing.TB, models, diskMiB int) (host *process, peakMiB float64, restart time.Duration) {
	address := freeAddress()
	host = spawnLearner(t, "host", nil, "--listen", address, "--data", newMachine(t, diskMiB).dir)
	f := newFleet(t, connect(t, address), []string{"NATS_URL=" + address}, models)
	f.awaitAnswers()
	f.awaitShares([]*process{host})
	peakMiB = host.peakMiB()
	kill(host)()
	restart = f.awaitAnswers()
	return host, max(peakMiB, host.peakMiB()), restart
}

// threeHosts shares models among three learners, kills one, and returns how long it is until all answer.
func threeHosts(t testing.TB, url string, env []string, models int, flags ...string) time.Duration {
	var hosts []*process
	nc := connect(t, url, nats.UserInfo("wick", password))
	for i := range 3 {
		hosts = append(hosts, spawnLearner(t, fmt.Sprint("host", i), env))
	}
	leaderOf(t, hosts)
	f := newFleet(t, nc, env, models, flags...)
	f.awaitShares(hosts)
	hosts[0].kill()
	took := f.awaitAnswers()
	f.awaitShares(hosts[1:])
	hosts[0].start()
	f.awaitShares(hosts)
	hosts[1].stop()
	f.awaitAnswers()
	return took
}

func loneServer(t testing.TB) (url string, env []string) {
	url = freeAddress()
	spawn(t, "server", nil, must(os.Executable()), "bare-server", url, t.TempDir())
	connect(t, url)
	return url, []string{"NATS_URL=" + url}
}

func TestManyModelsFitASmallDisk(t *testing.T) {
	t.Parallel()
	host, _, _ := oneHost(t, 16, 1024)
	host.stop()
}

func TestHostsShareModelsAndTakeOver(t *testing.T) {
	t.Parallel()
	url, env := loneServer(t)
	threeHosts(t, url, env, 7, "--lease", "2s")
}

func BenchmarkManyModels(b *testing.B) {
	b.Run("OneHost", func(b *testing.B) {
		host, peak, restart := oneHost(b, *modelCount, 10<<10)
		const cpu, rest = "process_cpu_seconds_total", 10
		time.Sleep(rest * time.Second / 2)
		before := host.metric(cpu, "")
		time.Sleep(rest * time.Second)
		b.ReportMetric((host.metric(cpu, "")-before)/rest, "idle-cores")
		b.ReportMetric(max(peak, host.peakMiB()), "peak-MiB")
		b.ReportMetric(restart.Seconds(), "restart-s")
	})
	b.Run("ThreeHosts", func(b *testing.B) {
		url, env := loneServer(b)
		b.ReportMetric(threeHosts(b, url, env, *modelCount).Seconds(), "takeover-s")
	})
	b.Run("ThreeHostsOnACluster", func(b *testing.B) {
		_, _, url := startServersWith(b, 10<<10, 30<<10)
		b.ReportMetric(threeHosts(b, url, credentials(url), *modelCount).Seconds(), "takeover-s")
	})
}

// BenchmarkFairness starts a host on 32 equal backlogs, and times a quiet model's points beside them.
func BenchmarkFairness(b *testing.B) {
	url, env := loneServer(b)
	host := spawnLearner(b, "host", env)
	f := newFleet(b, connect(b, url), env, 33)
	host.stop()
	quiet, busy, random := f.clients[0], f.clients[1:], rand.New(rand.NewPCG(1, 2))
	point := func() stream.Point {
		return stream.Point{X: stream.Vector{Floats: []float32{10 * random.Float32(), random.Float32()}}}
	}
	for _, c := range busy {
		p := c.NewPublisher(stream.PublishOptions{})
		for range 500_000 {
			check(b, p.Point(b.Context(), point()))
		}
		check(b, p.Flush(b.Context()))
	}
	started := time.Now()
	host.start()
	f.awaitAnswers()
	var waits, learned []float64
	for began := time.Now(); time.Since(began) < 10*time.Second; time.Sleep(20 * time.Millisecond) {
		sent := time.Now()
		must(quiet.Submit(b.Context(), stream.TopicPoints, stream.AppendPoints(nil, stream.MsgPack, []stream.Point{point()})))
		waits = append(waits, time.Since(sent).Seconds()*1000)
	}
	for line := range strings.SplitSeq(host.metrics(), "\n") {
		if name, value, _ := strings.Cut(line, " "); strings.HasPrefix(name, `wick_points_total{model="m`) && !strings.Contains(name, `"m0"`) {
			learned = append(learned, must(strconv.ParseFloat(value, 64)))
		}
	}
	slices.Sort(waits)
	slices.Sort(learned)
	b.ReportMetric(time.Since(started).Seconds(), "s")
	b.ReportMetric(host.metric("process_cpu_seconds_total", ""), "cpu-s")
	b.ReportMetric(learned[len(learned)/2], "median-points")
	b.ReportMetric(slices.Min(learned), "least-points")
	b.ReportMetric(slices.Max(learned), "most-points")
	b.ReportMetric(waits[len(waits)/2], "quiet-median-ms")
	b.ReportMetric(waits[len(waits)-1], "quiet-worst-ms")
	b.ReportMetric(host.peakMiB(), "peak-MiB")
	b.ReportMetric(float64(strings.Count(host.log(), "level=WARN")), "warnings")
}
