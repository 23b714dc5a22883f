// Package modeltest gives a test a running model to be a client of.
package modeltest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

// Model is a real service on a server of its own. Its embedder is minilm,
// and it rebuilds only on request.
type Model struct {
	*stream.Client
	URL     string
	Service *service.Service
}

// Start runs an empty model until the test ends.
func Start(t testing.TB) Model {
	t.Helper()
	server := natsdtest.Start(t)
	svc, err := service.Start(t.Context(), natsdtest.Connect(t, server), service.Options{Embedder: "minilm", NoRebuilds: true, QuickStop: true})
	check(t, err)
	t.Cleanup(func() { check(t, svc.Close()) })
	check(t, svc.WaitReady())
	client, err := stream.NewClient(natsdtest.Connect(t, server), stream.DefaultModel)
	check(t, err)
	return Model{Client: client, URL: server.URL(), Service: svc}
}

// Learn sends points in one message, and waits until they are learned.
func (m Model) Learn(t testing.TB, points []stream.Point) {
	t.Helper()
	receipt, err := m.Submit(t.Context(), stream.TopicPoints, stream.AppendPoints(nil, stream.MsgPack, points))
	if check(t, err); len(receipt.Rejected) > 0 {
		t.Fatal(receipt.Rejected)
	}
}

// Pets returns a0 to a99 around (1, 1) and b0 to b99 around (9, 1), interleaved.
// The first few of each are labelled: the a's cat and the b's dog.
func Pets(labelled int) []stream.Point {
	random := rand.New(rand.NewPCG(1, 2))
	near := func(v int) float32 { return float32(v) + 0.3*float32(random.NormFloat64()) }
	points := make([]stream.Point, 200)
	for i := range points {
		id := fmt.Sprintf("%c%d", 'a'+i%2, i/2)
		points[i] = stream.Point{ID: id, Note: "note of " + id, X: stream.Vector{Floats: []float32{near(1 + i%2*8), near(1)}}}
		if i/2 < labelled {
			points[i].Label, points[i].Source = []string{"cat", "dog"}[i%2], "seed"
		}
	}
	return points
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
