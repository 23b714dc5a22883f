//go:build linux

package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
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

const password = `12345; a "password" \ for $no, log@all`

// cluster is three servers, two learners and two workers.
type cluster struct {
	t        *testing.T
	rng      *rand.Rand
	js       jetstream.JetStream
	traffic  *traffic
	servers  []*process
	machines []*machine // the servers'
	learners []*process
	workers  []*process
}

// startServers runs the configuration that the operating guide gives.
func startServers(t testing.TB) (servers []*process, machines []*machine, url string) {
	return startServersWith(t, 768, min(100+10**faultCount, 400)) // room for the checkpoints, and quick to fill
}

func startServersWith(t testing.TB, diskMiB, quotaMiB int) (servers []*process, machines []*machine, url string) {
	var urls, peers []string
	for i := range 3 {
		machines = append(machines, newMachine(t, diskMiB))
		urls, peers = append(urls, machines[i].freeAddress()), append(peers, machines[i].freeAddress())
	}
	for i, m := range machines {
		name := fmt.Sprint("server", i)
		servers = append(servers, spawn(t, name, []string{
			"PATH=" + filepath.Dir(natsServer()) + ":" + os.Getenv("PATH"),
			"WICK_SERVER_NAME=" + name,
			"WICK_CLIENT_LISTEN=" + urls[i],
			"WICK_ROUTE_LISTEN=" + peers[i],
			"WICK_PEERS=" + strings.Join(peers, ","),
			"WICK_STORE_DIR=" + m.dir,
			fmt.Sprintf("WICK_QUOTA=%dMB", quotaMiB),
			"WICK_PASSWORD=" + password,
			"WICK_ROUTE_PASSWORD=" + password,
		}, append(m.prefix, "../../../deploy/nats-cluster.sh")...))
	}
	return servers, machines, strings.Join(urls, ",")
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
	{"damage a server's file", "server", (*cluster).damageFile},
}

// machineFaults need an isolated run.
var machineFaults = []fault{
	{"fill a server's disk", "server", (*cluster).fillDisk},
	{"part a server from the others", "server", func(c *cluster) func() { return c.partition(false) }},
	{"cut a server's link", "server", func(c *cluster) func() { return c.partition(true) }},
}

// fillDisk restarts the server afterwards, as nats-server needs.
func (c *cluster) fillDisk() func() {
	i := c.rng.IntN(len(c.servers))
	free := c.machines[i].fillDisk()
	return func() {
		free()
		kill(c.servers[i])()
	}
}

// partition lasts until the servers have had time to elect new leaders.
func (c *cluster) partition(cutLink bool) func() {
	mend := pick(c.rng, c.machines).partition(cutLink)
	time.Sleep(time.Duration(c.rng.IntN(min(1+40**faultCount, 8000))) * time.Millisecond)
	return mend
}

// damageFile flips a bit in a recent point, or in its answer, while the server is down.
func (c *cluster) damageFile() func() {
	i := c.rng.IntN(len(c.servers))
	c.servers[i].kill()
	c.machines[i].flipBit(c.rng, pick(c.rng, []string{model.InputStream(), model.OutputStream()}), pointID(c.traffic.answered.Load()-1))
	return c.servers[i].start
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
	if list, err := c.traffic.client.Snapshots(ctx); err == nil && len(list) > 1 {
		_, _ = c.traffic.client.Control(ctx, stream.Control{Op: stream.OpRollback, Snapshot: list[1].Version})
	}
}

func TestClusterUnderFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("runs seven processes")
	}
	t.Parallel()
	servers, machines, url := startServers(t)
	nc := connect(t, url, nats.UserInfo("wick", password))
	c := &cluster{t: t, rng: rand.New(rand.NewPCG(*seed, 0)), js: must(jetstream.New(nc)), servers: servers, machines: machines}
	for i := range 2 {
		c.learners = append(c.learners, spawnLearner(t, fmt.Sprint("learner", i), credentials(url), busyModel...))
		c.workers = append(c.workers, spawn(t, fmt.Sprint("worker", i), credentials(url), learnerPath(), "worker", "--log-level=debug"))
	}
	tr := startTraffic(t, nc, *seed)
	c.traffic = tr
	tr.awaitProgress()

	faults := faults
	if isolated {
		faults = slices.Concat(faults, machineFaults)
	}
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

// The learner and its embedded server die together, often in a checkpoint; their
// files are damaged; and their disk fills.
func TestOneMachineUnderFaults(t *testing.T) {
	t.Parallel()
	m, address, rng := newMachine(t, 256), freeAddress(), rand.New(rand.NewPCG(*seed, 0))
	args := append([]string{"--listen", address, "--data", m.dir}, busyModel...)
	learner := spawnLearner(t, "learner", nil, append(args, "--checkpoint-every=1s")...)
	nc := connect(t, address)
	tr := startTraffic(t, nc, *seed)
	checkpoints := func() int { return strings.Count(learner.log(), "wrote a checkpoint") }
	for i := range max(*faultCount, 4) {
		tr.awaitProgress()
		time.Sleep(time.Duration(rng.IntN(1500)) * time.Millisecond)
		switch {
		case i%4 == 1:
			old, before := pointID(tr.answered.Load()-1), checkpoints()
			eventually(t, "both checkpoints cover "+old, func() bool { return checkpoints() >= before+3 })
			learner.kill()
			m.flipBit(rng, model.InputStream(), old) // unless it has been trimmed
			if !m.flipBit(rng, model.OutputStream(), old) || !m.flipBit(rng, "OBJ_WICK_default", "wicklrnr") {
				t.Fatal("there was nothing to damage")
			}
			learner.start()
		case i%4 == 3 && isolated:
			free := m.fillDisk()
			eventually(t, "/readyz names the cause", func() bool { return strings.Contains(learner.unready(), "no space left") })
			if _, err := must(jetstream.New(nc)).Publish(t.Context(), model.Subject(stream.TopicLabels), []byte("[]")); !errors.As(err, new(*jetstream.APIError)) {
				t.Errorf("a publisher got %v", err)
			}
			free()
			eventually(t, "it is ready again", func() bool { return learner.metric("wick_ready", "") == 1 })
		default:
			kill(learner)()
		}
	}
	tr.awaitProgress()
	tr.finish(func() {
		learner.stop()
		learner.start()
	})
}

// The server takes its quota from the room that it finds at its start.
func TestAStartOnANearlyFullDiskRecoversOnceItHasRoom(t *testing.T) {
	if !isolated {
		t.Skip("needs a disk of its own")
	}
	t.Parallel()
	m, address := newMachine(t, 64), freeAddress()
	learner := spawnLearner(t, "learner", nil, "--listen", address, "--data", m.dir, "--no-rebuild")
	eventually(t, "it leads", func() bool { return learner.is("leader") })
	learner.stop()
	ballast := filepath.Join(m.dir, "ballast")
	check(t, os.WriteFile(ballast, make([]byte, 58<<20), 0o600))
	learner.start()
	eventually(t, "it leads again", func() bool { return learner.is("leader") })
	check(t, os.Remove(ballast))
	js, padding := must(jetstream.New(connect(t, address))), []byte("[]"+strings.Repeat(" ", 1<<19))
	for range 20 {
		eventually(t, "the input takes a message", func() bool {
			_, err := js.Publish(t.Context(), model.Subject(stream.TopicLabels), padding)
			return err == nil
		})
	}
}
