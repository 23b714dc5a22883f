package stream_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/stream"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// startLearner stands in for the learner command.
func startLearner(ctx context.Context) (url string, stop func()) {
	server, err := natsd.Start(natsd.Options{NoSync: true})
	check(err)
	conn, err := server.Connect()
	check(err)
	learner, err := service.Start(ctx, conn, service.Options{QuickStop: true})
	check(err)
	check(learner.WaitReady())
	return server.URL(), func() {
		check(learner.Close())
		conn.Close()
		check(server.Close())
	}
}

func Example() {
	ctx := context.Background()
	url, stop := startLearner(ctx)
	defer stop()

	conn, err := nats.Connect(url, nats.ReconnectBufSize(-1))
	check(err)
	defer conn.Close()
	client, err := stream.NewClient(conn, stream.DefaultModel)
	check(err)
	feed, err := client.SubscribeStored(ctx, stream.FromNow)
	check(err)
	defer feed.Close()

	publisher := client.NewPublisher(stream.PublishOptions{})
	for _, p := range []stream.Point{
		{ID: "a", X: stream.Vector{Floats: []float32{1, 1}}, Label: "cat"},
		{ID: "b", X: stream.Vector{Floats: []float32{9, 1}}, Label: "dog"},
		{ID: "c", X: stream.Vector{Floats: []float32{1.2, 1}}},
	} {
		check(publisher.Point(ctx, p))
	}
	check(publisher.Flush(ctx))

	answers := map[string]string{}
	for record := new(stream.Feed); record.Seq < publisher.Seq(); {
		check(feed.Next(ctx, record))
		for _, p := range record.Predictions {
			answers[p.ID] = p.Label
		}
	}
	fmt.Println("c is a", answers["c"])
	// Output: c is a cat
}

func ExampleDecoder_Points() {
	body := `[{"id": 1, "x": [0.5, 2]}, {"id": 2, "x": [null, 2]}, {"id": 3, "x": "AACAPwAAAEA="}]`
	points, err := new(stream.Decoder).Points(nil, []byte(body))
	check(err)
	for _, p := range points {
		fmt.Println(p.ID, p.X.Floats, p.Err)
	}
	// Output:
	// 1 [0.5 2] <nil>
	// 2 [] x[0] is null; x must be a flat array of numbers
	// 3 [1 2] <nil>
}
