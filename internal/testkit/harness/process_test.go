//go:build linux

package harness

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/bus/sleep"
)

// patience bounds every wait. It is far more than anything should need.
const patience = 2 * time.Minute

var logs = flag.String("logs", "", "keep the processes' logs in this folder")

var serverPath = flag.String("server", "", "the full path of a nats-server to run in place of the embedded version")

var binDir string

// TestMain also lets the test binary stand in for nats-server.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "nats-server" {
		s := must(server.NewServer(must(server.ProcessConfigFile(os.Args[2]))))
		s.ConfigureLogger()
		s.Start()
		s.WaitForShutdown()
		return
	}
	if len(os.Args) > 1 && os.Args[1] == "bare-server" {
		must(natsd.Start(natsd.Options{Listen: os.Args[2], Dir: os.Args[3], NoSync: len(os.Args) > 4}))
		select {}
	}
	if !isolated {
		if code, ok := runIsolated(); ok {
			os.Exit(code)
		}
		fmt.Println("without user namespaces and the ip command, there are no full disks or partitions")
	}
	binDir = must(os.MkdirTemp("", "wick-harness-"))
	defer os.RemoveAll(binDir) //nolint:errcheck // it is temporary
	m.Run()
}

var natsServer = sync.OnceValue(func() string {
	path := filepath.Join(binDir, "nats-server")
	return must(path, os.Symlink(cmp.Or(*serverPath, must(os.Executable())), path))
})

var learnerPath = sync.OnceValue(func() string { return build("learner") })

func build(command string) string {
	path := filepath.Join(binDir, command)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../../../cmd/"+command).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !holds() {
		if t.Failed() || sleep.For(ctx, 20*time.Millisecond) != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

var addressesTaken sync.Map

// freeAddress stays below the ports that the system hands out, so that a killed
// process finds its port still free.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 12000+rand.IntN(20000))
		if _, taken := addressesTaken.LoadOrStore(address, true); taken {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
}

// process is a child that can be killed and started again.
type process struct {
	t         testing.TB
	name      string
	args, env []string
	http      string // its address, if it has one
	logPath   string

	cmd    *exec.Cmd
	exited chan struct{}
}

func spawn(t testing.TB, name string, env []string, args ...string) *process {
	dir := *logs
	if dir == "" {
		dir = t.TempDir()
	}
	p := &process{t: t, name: name, args: args, env: env, logPath: filepath.Join(dir, strings.ReplaceAll(t.Name()+"-"+name+".log", "/", "-"))}
	p.start()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			log := p.log()
			t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-1500):])
		}
	})
	return p
}

// spawnLearner runs the learner command with an HTTP port of its own.
func spawnLearner(t testing.TB, name string, env []string, args ...string) *process {
	address := freeAddress()
	p := spawn(t, name, env, append(append([]string{learnerPath()}, args...), "--http", address)...)
	p.http = address
	return p
}

func (p *process) start() {
	log := must(os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close() //nolint:errcheck // the child has its own copy
	cmd, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	// Nothing is inherited, so the user's own NATS_URL is never reached.
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, p.env...), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the state is in cmd
		close(exited)
	}()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// stop asks the process to end, and checks that it does so cleanly.
func (p *process) stop() {
	p.signal(syscall.SIGTERM)
	eventually(p.t, p.name+" exits", func() bool { return !p.running() })
	if !p.cmd.ProcessState.Success() {
		p.t.Fatalf("%s: %v", p.name, p.cmd.ProcessState)
	}
}

func (p *process) log() string { return string(must(os.ReadFile(p.logPath))) }

// metrics returns all of them, or "" if the process does not answer.
func (p *process) metrics() string {
	client := http.Client{Timeout: 2 * time.Second}
	reply, err := client.Get("http://" + p.http + "/metrics")
	if err != nil {
		return ""
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return ""
	}
	return string(text)
}

// metric returns the first series whose line starts with prefix and has the
// text in it, or 0 if the process does not answer.
func (p *process) metric(prefix, text string) float64 {
	for line := range strings.SplitSeq(p.metrics(), "\n") {
		if strings.HasPrefix(line, prefix) && strings.Contains(line, text) {
			return must(strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64))
		}
	}
	return 0
}

// unready returns the body of /readyz if its status is 503.
func (p *process) unready() string {
	reply, err := http.Get("http://" + p.http + "/readyz")
	if err != nil {
		return ""
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	if reply.StatusCode != http.StatusServiceUnavailable {
		return ""
	}
	return string(must(io.ReadAll(reply.Body)))
}

func (p *process) is(role string) bool { return p.metric("wick_role", role) == 1 }

// connect waits for a server that the test has started.
func connect(t testing.TB, url string, opts ...nats.Option) (nc *nats.Conn) {
	opts = append(opts, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.PingInterval(time.Second))
	eventually(t, "a server answers", func() bool {
		var err error
		nc, err = nats.Connect(url, opts...)
		return err == nil
	})
	t.Cleanup(nc.Close)
	return nc
}
