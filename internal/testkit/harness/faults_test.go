//go:build linux

package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/stream"
)

var (
	faultCount = flag.Int("faults", 0, "how many faults to inject (default: one of each kind)")
	seed       = flag.Uint64("seed", 1, "chooses the faults and the traffic")
)

const password = "a-password-for-no-log"

// cluster is three servers, two learners and two workers.
type cluster struct {
	t        *testing.T
	rng      *rand.Rand
	js       jetstream.JetStream
	client   *stream.Client
	servers  []*process
	learners []*process
	workers  []*process
}

// startServers runs the configuration that the operating guide gives.
func startServers(t testing.TB) (servers []*process, url string) {
	var urls, routeAddresses, routes []string
	for i := range 3 {
		urls, routeAddresses = append(urls, freeAddress()), append(routeAddresses, freeAddress())
		routes = append(routes, strconv.Quote("nats://route:"+password+"@"+routeAddresses[i]))
	}
	command := []string{must(os.Executable()), "nats-server", "../../../deploy/nats-cluster.conf"}
	for i := range 3 {
		name := fmt.Sprint("server", i)
		servers = append(servers, spawn(t, name, []string{
			"WICK_SERVER_NAME=" + name,
			"WICK_CLIENT_LISTEN=" + urls[i],
			"WICK_ROUTE_LISTEN=" + routeAddresses[i],
			"WICK_ROUTES=[" + strings.Join(routes, ",") + "]",
			"WICK_STORE_DIR=" + strconv.Quote(t.TempDir()),
			fmt.Sprintf("WICK_QUOTA=%dMB", min(100+10**faultCount, 400)), // room for the checkpoints, and quick to fill
			"WICK_PASSWORD=" + password,
			"WICK_ROUTE_PASSWORD=" + password,
		}, command...))
	}
	return servers, strings.Join(urls, ",")
}

func credentials(url string) []string {
	return []string{"NATS_URL=" + url, "NATS_USER=wick", "NATS_PASSWORD=" + password}
}

func leaderOf(t testing.TB, learners []*process) *process {
	var i int
	eventually(t, "a learner leads", func() bool {
		i = slices.IndexFunc(learners, func(p *process) bool { return p.is("leader") })
		return i >= 0
	})
	return learners[i]
}

func pick[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

// A fault breaks something, and returns what mends it.
type fault struct {
	name   string
	target string // two faults at once have different targets
	inject func(*cluster) (mend func())
}

func kill(p *process) func() {
	p.kill()
	return p.start
}

func pause(p *process) func() {
	p.signal(syscall.SIGSTOP)
	return func() { p.signal(syscall.SIGCONT) }
}

var faults = []fault{
	{"kill the leader", "learner", func(c *cluster) func() { return kill(leaderOf(c.t, c.learners)) }},
	{"pause the leader", "learner", func(c *cluster) func() { return pause(leaderOf(c.t, c.learners)) }},
	{"let a rival take the lease", "learner", (*cluster).freeTheLease},
	{"kill a busy worker", "worker", func(c *cluster) func() { return kill(c.busyWorker()) }},
	{"kill a server", "server", func(c *cluster) func() { return kill(pick(c.rng, c.servers)) }},
	{"pause a server", "server", func(c *cluster) func() { return pause(pick(c.rng, c.servers)) }},
	{"change a stream's leader", "server", (*cluster).changeStreamLeader},
	{"fill the disk quota", "server", (*cluster).fillQuota},
}

// try repeats a call of the JetStream API until it works.
func (c *cluster) try(what string, call func(context.Context) error) {
	eventually(c.t, what, func() bool {
		ctx, cancel := context.WithTimeout(c.t.Context(), 2*time.Second)
		defer cancel()
		return call(ctx) == nil
	})
}

// freeTheLease lets the standby take over while the leader is still writing.
func (c *cluster) freeTheLease() func() {
	takeovers := func() (sum float64) {
		for _, p := range c.learners {
			sum += float64(strings.Count(p.log(), "msg=leader"))
		}
		return sum
	}
	before := takeovers()
	c.try("a rival takes over", func(ctx context.Context) error {
		if takeovers() > before {
			return nil
		}
		if leases, err := c.js.KeyValue(ctx, "WICK_default_LEASE"); err == nil {
			_ = leases.Delete(ctx, "leader")
		}
		return os.ErrNotExist
	})
	return func() {}
}

// busyWorker asks for a job, and returns the worker that takes it. If another
// fault keeps the job from coming, any worker will do.
func (c *cluster) busyWorker() *process {
	count := func(p *process) int { return strings.Count(p.log(), "took a job") }
	before := []int{count(c.workers[0]), count(c.workers[1])}
	_ = c.js.Conn().PublishRequest(model.Subject(stream.TopicRebuild), nats.NewInbox(), nil)
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		for i, p := range c.workers {
			if count(p) > before[i] {
				return p
			}
		}
	}
	return c.workers[0]
}

func (c *cluster) changeStreamLeader() func() {
	name := pick(c.rng, []string{model.OutputStream(), model.OutputStream(), model.InputStream(), "OBJ_WICK_default", "KV_WICK_default_LEASE"})
	c.try("the leader of "+name+" steps down", func(ctx context.Context) error {
		reply, err := c.js.Conn().RequestWithContext(ctx, "$JS.API.STREAM.LEADER.STEPDOWN."+name, nil)
		if err == nil && !strings.Contains(string(reply.Data), `"success":true`) {
			return os.ErrInvalid
		}
		return err
	})
	return func() {}
}

// fillQuota writes ballast until the account has no room for the smallest message.
func (c *cluster) fillQuota() func() {
	c.try("there is a stream for ballast", func(ctx context.Context) error {
		_, err := c.js.CreateStream(ctx, jetstream.StreamConfig{Name: "BALLAST", Replicas: 1})
		return err
	})
	const accountLimitExceeded = 10002
	ballast := make([]byte, 1<<20-1024)
	eventually(c.t, "the quota is full", func() bool {
		for len(ballast) > 0 {
			ctx, cancel := context.WithTimeout(c.t.Context(), 2*time.Second)
			_, err := c.js.Publish(ctx, "BALLAST", ballast)
			cancel()
			if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == accountLimitExceeded {
				ballast = ballast[:len(ballast)/8]
			} else if err != nil {
				return false
			}
		}
		return true
	})
	return func() {
		c.try("the ballast is gone", func(ctx context.Context) error {
			if err := c.js.DeleteStream(ctx, "BALLAST"); !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
			return nil
		})
	}
}

// rollBack returns to a recent snapshot. It may fail: the fault before it may linger.
func (c *cluster) rollBack() {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
	defer cancel()
	if list, err := c.client.Snapshots(ctx); err == nil && len(list) > 1 {
		_, _ = c.client.Control(ctx, stream.Control{Op: stream.OpRollback, Snapshot: list[1].Version})
	}
}

func TestClusterUnderFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("runs seven processes")
	}
	t.Parallel()
	servers, url := startServers(t)
	nc := connect(t, url, nats.UserInfo("wick", password))
	c := &cluster{t: t, rng: rand.New(rand.NewPCG(*seed, 0)), js: must(jetstream.New(nc)), servers: servers}
	for i := range 2 {
		c.learners = append(c.learners, spawnLearner(t, fmt.Sprint("learner", i), credentials(url), busyModel...))
		c.workers = append(c.workers, spawn(t, fmt.Sprint("worker", i), credentials(url), learnerPath(), "worker", "--log-level=debug"))
	}
	tr := startTraffic(t, nc, *seed)
	c.client = tr.client
	tr.awaitProgress()

	var plan []fault
	for len(plan) < max(*faultCount, 1) {
		for _, i := range c.rng.Perm(len(faults)) {
			plan = append(plan, faults[i])
		}
	}
	if *faultCount > 0 {
		plan = plan[:*faultCount]
	}
	for began := time.Now(); len(plan) > 0; {
		// The short form always pairs faults, to save time.
		round := plan[:1]
		if len(plan) > 1 && plan[0].target != plan[1].target && (c.rng.IntN(2) == 0 || *faultCount == 0) {
			round = plan[:2]
		}
		plan = plan[len(round):]
		var mends []func()
		for _, f := range slices.SortedFunc(slices.Values(round), func(a, b fault) int { return strings.Compare(a.target, b.target) }) {
			t.Logf("%6.1fs, %d points: %s", time.Since(began).Seconds(), tr.acked.Load(), f.name)
			mends = append(mends, f.inject(c))
		}
		time.Sleep(time.Duration(200+c.rng.IntN(2000)) * time.Millisecond)
		for _, mend := range mends {
			mend()
		}
		tr.awaitProgress()
		if c.rng.IntN(4) == 0 {
			c.rollBack()
		}
		for _, p := range slices.Concat(c.servers, c.learners, c.workers) {
			if !p.running() {
				t.Fatalf("%s ended by itself: %v", p.name, p.cmd.ProcessState)
			}
		}
	}

	tr.finish(func() {
		leader := leaderOf(t, c.learners)
		for _, p := range slices.Concat(c.workers, c.learners) {
			if p != leader {
				p.stop()
			}
		}
		leaderOf(t, []*process{leader}).stop()
	})
	for _, p := range slices.Concat(c.learners, c.workers) {
		if log := p.log(); strings.Contains(log, password) || strings.Contains(log, "diverged") || strings.Contains(log, "is damaged\"") {
			t.Errorf("the log of %s shows the password, a divergence or damage", p.name)
		}
	}
}

// The learner and its embedded server die together, often in a checkpoint.
func TestOneMachineUnderKills(t *testing.T) {
	t.Parallel()
	address, rng := freeAddress(), rand.New(rand.NewPCG(*seed, 0))
	args := append([]string{"--listen", address, "--data", t.TempDir()}, busyModel...)
	learner := spawnLearner(t, "learner", nil, append(args, "--checkpoint-every=1s")...)
	tr := startTraffic(t, connect(t, address), *seed)
	for range max(*faultCount, 4) {
		tr.awaitProgress()
		time.Sleep(time.Duration(rng.IntN(1500)) * time.Millisecond)
		kill(learner)()
	}
	tr.awaitProgress()
	tr.finish(func() {
		learner.stop()
		learner.start()
	})
}
