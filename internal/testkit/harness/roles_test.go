//go:build linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/stream"
)

// Each role does its work with the permissions that the operating guide gives it.
func TestTheLeastPermissionsDo(t *testing.T) {
	t.Parallel()
	dir, address := t.TempDir(), freeAddress()
	config := fmt.Sprintf("%s\nlisten: %s\njetstream {store_dir: %q}\nauthorization {users: [\n", must(os.ReadFile("../../../deploy/nats-permissions.conf")), address, dir)
	for role := range strings.FieldsSeq("PRODUCER INGEST READER STAFF REPLICA WORKER LEARNER") {
		config += fmt.Sprintf("{user: %s, password: secret, permissions: $%[1]s}\n", role)
	}
	rows := "id,a,b,label\n"
	for i := range 300 {
		rows += fmt.Sprintf("p%d,%d.%d,1,%s\n", i, 1+i%2*8, i, []string{"cat", "dog"}[i%2])
	}
	points := filepath.Join(dir, "points.csv")
	check(t, os.WriteFile(points, []byte(rows), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "conf"), []byte(config+"]}"), 0o600))
	server := spawn(t, "server", nil, natsServer(), "-c", filepath.Join(dir, "conf"))
	as := func(role string) []string {
		return []string{"NATS_URL=" + address, "NATS_USER=" + role, "NATS_PASSWORD=secret"}
	}
	run := func(role string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Env = as(role)
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%v as %s: %w: %s", args, role, err, out)
		}
		return string(out), err
	}
	client := func(role string) *stream.Client {
		return must(stream.NewClient(connect(t, address, nats.UserInfo(role, "secret"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})), model))
	}
	producer, reader, ingest := client("PRODUCER"), client("READER"), build("ingest")

	leader := spawnLearner(t, "learner", as("LEARNER"), "--no-rebuild")
	worker := spawn(t, "worker", as("WORKER"), learnerPath(), "worker")
	must(run("INGEST", ingest, points))
	eventually(t, "the worker has made a snapshot", func() bool {
		must(run("STAFF", learnerPath(), "rebuild"))
		return strings.Contains(worker.log(), "made a snapshot")
	})
	for _, command := range []string{"status", "label p2 cat", "confirm p2", "rollback 1", "export", "queries"} {
		must(run("STAFF", append([]string{learnerPath()}, strings.Fields(command)...)...))
	}
	saved := filepath.Join(dir, "saved.wick")
	must(run("STAFF", learnerPath(), "save", saved))
	must(run("LEARNER", learnerPath(), "restore", saved, "--replace"))
	must(producer.Learn(t.Context(), stream.Point{X: stream.Vector{Floats: []float32{1, 1}}}))
	leader.stop()
	must(run("LEARNER", learnerPath(), "recover"))
	replica := spawnLearner(t, "replica", as("REPLICA"), "replica")
	eventually(t, "the replica is ready", func() bool { return replica.is("replica") })
	must(reader.Predict(t.Context(), stream.Point{X: stream.Vector{Floats: []float32{1, 1}}}))
	must(reader.Subscribe(t.Context())).Close()
	feed := must(reader.SubscribeStored(t.Context(), stream.FromStart))
	check(t, feed.Next(t.Context(), new(stream.Feed)))
	feed.Close()
	if log := server.log(); strings.Contains(log, "Violation") {
		t.Errorf("a role lacks a permission:\n%s", log)
	}

	publish := func(c *stream.Client) error {
		p := c.NewPublisher(stream.PublishOptions{})
		check(t, p.Label(t.Context(), stream.Label{ID: "p4", Label: "cat"}))
		return p.Flush(t.Context())
	}
	check(t, publish(producer))
	second := func(_ any, err error) error { return err }
	for subject, err := range map[string]error{
		"wick.default.labels":         publish(reader),
		"wick.default.predictions":    second(producer.Subscribe(t.Context())),
		"wick.default.status":         second(run("PRODUCER", learnerPath(), "status")),
		"STREAM.INFO.WICK_default_IN": second(run("PRODUCER", ingest, points)),
		"$JS.API.INFO":                second(run("REPLICA", learnerPath(), "--http=off")),
	} {
		if text := fmt.Sprint(err); !strings.Contains(text, "Permissions Violation") || !strings.Contains(text, subject) || strings.Contains(text, "deadline") {
			t.Errorf("a denial of %s gave: %v", subject, err)
		}
	}
}
