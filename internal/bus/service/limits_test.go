package service

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

func accountLimits(limits string) string {
	return "jetstream {store_dir: $DIR}\naccounts {A {users: [{user: a}], jetstream {" + limits + "}}}\nno_auth_user: a"
}

func serverLimits(limits string) string { return "jetstream {store_dir: $DIR, " + limits + "}" }

func newLimitedRig(t *testing.T, config string) *rig {
	t.Parallel()
	return newRigOn(t, natsdtest.Configure(t, config).ClientURL())
}

func TestAModelFitsWithinTheServersLimits(t *testing.T) {
	for limit, config := range map[string]string{
		"sizes required": accountLimits("max_bytes_required: true"),
		"small streams":  accountLimits("disk_max_stream_bytes: 20MB, max_bytes_required: true"),
		"small account":  accountLimits("max_file: 100MB, max_bytes_required: true, max_streams: 5, max_ack_pending: 10"),
		"one consumer":   accountLimits("max_consumers: 1"),
		"small server":   serverLimits("max_file_store: 50MB"),
		"small pulls":    serverLimits("limits {max_request_batch: 7}"),
	} {
		t.Run(limit, func(t *testing.T) {
			r := newLimitedRig(t, config)
			worker := make(chan error, 1)
			go func() { worker <- Work(r.ctx, r.conn, Options{}) }()
			want := r.lives(2, Options{NoRebuilds: true})
			if r.start(Options{NoRebuilds: true}).Fingerprint() != want {
				t.Error("a restart gave another state")
			}
			r.eventually("the worker answers", func() bool { return len(worker) == 0 && r.store().HasWorker(r.ctx) })
			r.send(1, pets(200, 100)...)
			must(r.Rebuild(r.ctx))
			feed := must(r.SubscribeStored(r.ctx, stream.FromStart))
			defer feed.Close()
			for seen, f := 0, new(stream.Feed); seen < 300; seen += len(f.Predictions) {
				r.check(feed.Next(r.ctx, f))
			}
		})
	}
}

func TestALimitThatCannotBeMetIsNamed(t *testing.T) {
	for limit, config := range map[string]string{
		"max_streams":              accountLimits("max_streams: 3"),
		"max_file ":                accountLimits("max_file: 10MB"),
		"max_file_store":           serverLimits("max_file_store: 10MB"),
		"disk_max_stream_bytes":    accountLimits("disk_max_stream_bytes: 1MB"),
		"duplicate_window":         serverLimits("limits {duplicate_window: 30s}"),
		"JetStream is not enabled": "",
		"or account":               "jetstream {store_dir: $DIR}\naccounts {A {users: [{user: a}]}}\nno_auth_user: a",
	} {
		t.Run(limit, func(t *testing.T) {
			r := newLimitedRig(t, config)
			r.wantError(r.launch(Options{startGrace: 1}).Wait(), limit)
		})
	}
}

func TestAReplicaThatCannotReadNeverAnswers(t *testing.T) {
	r := newLimitedRig(t, accountLimits("max_consumers: 1"))
	r.start(Options{})
	r.wantError(r.launch(Options{Replica: true}).WaitReady(), "max_consumers")
}

func TestACopyThatFallsBehindIsNotReadyAndDoesNotAnswer(t *testing.T) {
	r := newRig(t)
	leader, replica := r.start(Options{NoRebuilds: true, maxLag: time.Second}), r.start(Options{Replica: true, maxLag: 2 * time.Second})
	r.send(0, pets(0, 100)...)
	r.wantSame(leader, replica)
	replica.view.Load().model.readLong(func() { // which keeps it from learning
		r.send(0, pets(100, 100)...)
		r.eventually("the replica steps back", func() bool { return !replica.Serving() })
		for range 50 {
			var reply stream.PredictReply
			if r.check(json.Unmarshal(must(r.Request(r.ctx, stream.TopicPredict, []byte(`[]`))), &reply)); reply.Seq != 2 {
				t.Fatalf("an answer is as of message %d", reply.Seq)
			}
		}
	})
	r.eventually("the replica is back", replica.Serving)

	leader.view.Load().model.readLong(func() {
		r.publish(0, pets(200, 100)...)
		r.eventually("the leader is not ready", func() bool { return !leader.Serving() })
		if status := must(r.Status(r.ctx)); !strings.Contains(status.Problem, "cannot learn") || status.Lag != 1 {
			t.Errorf("status is %+v", status)
		}
	})
	r.eventually("the leader is ready", leader.Serving)
}

func TestAModelInAHubsDomainIsRunFromALeaf(t *testing.T) {
	t.Parallel()
	hub := natsdtest.Configure(t, "server_name: hub\njetstream {store_dir: $DIR, domain: hub}\nleafnodes {listen: 127.0.0.1:-1}")
	leaf := natsdtest.Configure(t, fmt.Sprintf("server_name: leaf\njetstream {store_dir: $DIR, domain: edge}\nleafnodes {remotes: [{url: \"nats://127.0.0.1:%d\"}]}",
		must(hub.Varz(nil)).LeafNode.Port))
	r := newRigOn(t, hub.ClientURL())
	r.eventually("the leaf is linked", func() bool { return leaf.NumLeafNodes() == 1 })
	r.url, r.Client = leaf.ClientURL(), must(stream.NewClientInDomain(natsdtest.Dial(t, leaf.ClientURL()), name, "hub"))

	opt := Options{Store: store.Options{Domain: "hub"}, NoRebuilds: true}
	want := r.lives(2, opt)
	leader := r.start(opt)
	if opt.Replica = true; leader.Fingerprint() != want {
		t.Error("a restart gave another state")
	}
	replica := r.start(opt)
	must(r.Rebuild(r.ctx))
	must(r.Label(r.ctx, stream.Label{ID: "p8", Label: "cat"}))
	r.wantSame(leader, replica)
	r.wantAnswered(pets(0, 200))
	r.wantError(r.launch(Options{Store: store.Options{Domain: "hob"}, startGrace: 1}).Wait(), "--js-domain")
}

func TestErrorsReachTheServiceStatsAndRejectionsTheLog(t *testing.T) {
	r := newRig(t)
	r.start(Options{})
	r.send(0, pets(0, 100)...)
	r.classOf(1, 1)
	_, err := r.Predict(r.ctx, at(1, 2, 3))
	r.wantError(err, "takes 2")
	var stats micro.Stats
	r.check(json.Unmarshal(must(r.conn.RequestWithContext(r.ctx, "$SRV.STATS.wick", nil)).Data, &stats))
	if e := stats.Endpoints[0]; e.Name != "predict" || e.NumRequests != 2 || e.NumErrors != 1 || e.LastError == "" {
		t.Errorf("the stats are %+v", e)
	}
	for range 20 {
		r.send(0, at(1, 2, 3))
	}
	if log := r.log.String(); strings.Count(log, "rejected input") != 1 || !strings.Contains(log, "takes 2") {
		t.Error("the rejections were not logged once")
	}
}
