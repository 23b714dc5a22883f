//go:build linux

package harness

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

// post returns the answer to one point, if it gets one.
func post(ctx context.Context, address string, p stream.Point) (answer stream.Prediction, ok bool) {
	reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/api/points", bytes.NewReader(single(p)))))
	if err != nil {
		return answer, false
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	var f stream.Feed
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK || stream.DecodeFeed(&f, body) != nil {
		return answer, false
	}
	return f.Predictions[0], true
}

// Callers send a point at a time over NATS and HTTP, again until it is answered, while
// leaders and the server are killed and paused. The feed must have each answer once.
func TestCallersUnderKills(t *testing.T) {
	t.Parallel()
	address, rng := freeAddress(), rand.New(rand.NewPCG(*seed, 0))
	server := spawn(t, "server", nil, must(os.Executable()), "bare-server", address, t.TempDir())
	client := must(stream.NewClient(connect(t, address), model))
	var learners []*process
	for i := range 2 {
		learners = append(learners, spawnLearner(t, fmt.Sprint("learner", i), []string{"NATS_URL=" + address},
			"--max-nodes=128", "--input-mb=64", "--output-mb=256", "--rebuild-every=1s", "--lease=1s"))
	}
	data := synth.Blobs(10000, synth.Centers(5, 8, *seed), 4, *seed)
	var next, replies atomic.Int64
	var told sync.Map
	var quit atomic.Bool
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	for caller := range 16 {
		ask := func(p stream.Point) (stream.Prediction, bool) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if caller%2 == 0 {
				return post(ctx, learners[caller/2%2].http, p)
			}
			results, err := client.Learn(ctx, p)
			if err != nil {
				return stream.Prediction{}, false
			}
			return results[0].Prediction, true
		}
		callers.Go(func() {
			for !quit.Load() && t.Context().Err() == nil {
				n := next.Add(1)
				p := stream.Point{ID: pointID(n), X: stream.Vector{Floats: data.X.Row(int(n % 10000))}}
				if n%20 == 0 {
					p.Label = data.Labels[n%10000]
				}
				answer, ok := ask(p)
				for ; !ok && t.Context().Err() == nil; answer, ok = ask(p) {
					time.Sleep(20 * time.Millisecond)
				}
				told.Store(p.ID, answer)
				replies.Add(1)
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	progress := func() {
		target := replies.Load() + 100 + rng.Int64N(400)
		eventually(t, "callers get replies", func() bool { return replies.Load() > target })
	}
	for i := range max(*faultCount, 4) {
		progress()
		switch i % 4 {
		case 1:
			kill(server)()
		case 2:
			resume := pause(leaderOf(t, learners))
			time.Sleep(1500 * time.Millisecond)
			resume()
		default:
			kill(leaderOf(t, learners))()
		}
	}
	progress()
	quit.Store(true)
	callers.Wait()

	var status stream.Status
	eventually(t, "all is learned", func() bool {
		status, _ = client.Status(t.Context())
		return status.Points > 0 && status.Lag == 0
	})
	feed := must(client.SubscribeStored(t.Context(), stream.FromStart))
	defer feed.Close()
	for f := new(stream.Feed); f.Seq < status.Seq; {
		check(t, feed.Next(t.Context(), f))
		for _, p := range f.Predictions {
			if answer, _ := told.LoadAndDelete(p.ID); answer != p {
				t.Fatalf("the feed has %+v, and its caller got %+v", p, answer)
			}
		}
	}
	told.Range(func(id, _ any) bool {
		t.Errorf("the feed lacks %s", id)
		return false
	})
	if status.Points != uint64(replies.Load()) {
		t.Errorf("%d points got replies, and %d were learned", replies.Load(), status.Points)
	}
	t.Logf("%d points were each learned once, though %d were stored twice", status.Points, status.Rejected)
}

func TestAModelMovesToACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("runs five processes")
	}
	t.Parallel()
	_, _, url := startServers(t)
	nc := connect(t, url, nats.UserInfo("wick", password))
	var learners []*process
	for i := range 2 {
		learners = append(learners, spawnLearner(t, fmt.Sprint("learner", i), credentials(url), "--input-mb=16", "--output-mb=16", "--lease=1s"))
	}
	leaderOf(t, learners)
	file := must(modelfile.Load("../../../online/modelfile/testdata/pets-v1.wick"))
	check(t, service.Restore(t.Context(), nc, service.Options{}, file, false))
	client := must(stream.NewClient(nc, model))
	for i := range 2 {
		results := must(client.Learn(t.Context(), stream.Point{ID: pointID(int64(i)), X: stream.Vector{Floats: []float32{9, 1}}}))
		if points := must(client.Status(t.Context())).Points; results[0].Label != "dog" || points != uint64(5+i) {
			t.Fatalf("leader %d has %d points, and answers %+v", i, points, results)
		}
		leaderOf(t, learners).kill()
	}
}
