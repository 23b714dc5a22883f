//go:build linux

package harness

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// isolated is true in a run that has mounts and a network of its own, where it can
// make small disks and cut links without privileges and without harm.
var isolated = os.Getenv("WICK_HARNESS_ISOLATED") != ""

// runIsolated runs this test binary again in new namespaces. It returns false if the
// machine does not allow them, or lacks the ip command.
func runIsolated() (code int, ok bool) {
	const setUp = "mount -t tmpfs run /run && ip link set lo up && echo 1 >/proc/sys/net/ipv4/ip_forward"
	unshare := func(script string, args ...string) *exec.Cmd {
		return exec.Command("unshare", append([]string{"--map-root-user", "--mount", "--net", "sh", "-c", setUp + " && " + script}, args...)...)
	}
	if unshare("ip netns add m0 && ip link add m0 type veth peer name eth0 netns m0").Run() != nil {
		return 0, false
	}
	cmd := unshare(`WICK_HARNESS_ISOLATED=1 exec "$0" "$@"`, os.Args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	_ = cmd.Run() // the state is in cmd
	return cmd.ProcessState.ExitCode(), true
}

func ip(t testing.TB, format string, args ...any) {
	t.Helper()
	for command := range strings.SplitSeq(fmt.Sprintf(format, args...), "; ") {
		if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", command, err, out)
		}
	}
}

// machine is where a server runs. In an isolated run it has a disk and a network stack of its own.
type machine struct {
	t             testing.TB
	name, address string
	dir           string
	prefix        []string // of a command that runs on it
}

var machines atomic.Int32

func newMachine(t testing.TB, diskMiB int) *machine {
	n := machines.Add(1)
	m := &machine{t: t, name: fmt.Sprint("m", n), address: "127.0.0.1", dir: t.TempDir()}
	if !isolated {
		return m
	}
	check(t, syscall.Mount("disk", m.dir, "tmpfs", 0, fmt.Sprintf("size=%dm", diskMiB)))
	t.Cleanup(func() { check(t, syscall.Unmount(m.dir, syscall.MNT_DETACH)) })
	m.address, m.prefix = fmt.Sprintf("10.0.%d.2", n), []string{must(exec.LookPath("ip")), "netns", "exec", m.name}
	ip(t, "netns add %[1]s; link add %[1]s type veth peer name eth0 netns %[1]s; addr add 10.0.%[2]d.1/24 dev %[1]s; link set %[1]s up; "+
		"-n %[1]s addr add 10.0.%[2]d.2/24 dev eth0; -n %[1]s link set eth0 up; -n %[1]s link set lo up; -n %[1]s route add default via 10.0.%[2]d.1", m.name, n)
	return m
}

func (m *machine) freeAddress() string {
	return strings.Replace(freeAddress(), "127.0.0.1", m.address, 1)
}

// partition drops, in silence, every packet between m and the other machines. The
// clients still reach them all, unless the link is cut as well.
func (m *machine) partition(cutLink bool) (mend func()) {
	link := func(state string) { ip(m.t, "link set %s %s", m.name, state) }
	if cutLink {
		link("down")
		return func() { link("up") }
	}
	forward := func(value string) {
		check(m.t, os.WriteFile("/proc/sys/net/ipv4/conf/"+m.name+"/forwarding", []byte(value), 0o600))
	}
	forward("0")
	return func() { forward("1") }
}

// fillDisk takes every free byte.
func (m *machine) fillDisk() (mend func()) {
	ballast := must(os.Create(filepath.Join(m.dir, "ballast")))
	defer ballast.Close() //nolint:errcheck // nothing was written
	var disk syscall.Statfs_t
	check(m.t, syscall.Statfs(m.dir, &disk))
	for size, step := int64(0), int64(disk.Bavail)*disk.Bsize; step > 0; {
		if err := syscall.Fallocate(int(ballast.Fd()), 0, size, step); errors.Is(err, syscall.ENOSPC) {
			step /= 2
		} else {
			check(m.t, err)
			size += step
		}
	}
	return func() { check(m.t, os.Remove(ballast.Name())) }
}

// flipBit flips one in a stream's files, within the first place that holds text. It reports whether any does.
func (m *machine) flipBit(rng *rand.Rand, stream, text string) bool {
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "jetstream/*/streams", stream, "msgs/*.blk"))) {
		data := must(os.ReadFile(path))
		if at := bytes.Index(data, []byte(text)); at >= 0 {
			data[at+rng.IntN(len(text))] ^= 1 << rng.IntN(8)
			check(m.t, os.WriteFile(path, data, 0o600))
			return true
		}
	}
	return false
}
