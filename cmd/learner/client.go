package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

// call connects to the model, and makes one request of it within --timeout.
func call[Reply any](ctx context.Context, root *commands, request func(*stream.Client, context.Context) (Reply, error)) (reply Reply, err error) {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return reply, err
	}
	defer closeClient()
	if root.Bus.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, root.Bus.Timeout)
		defer cancel()
	}
	return request(client, ctx)
}

// jsonFlag is for commands that otherwise print for people.
type jsonFlag struct {
	JSON bool `xor:"format" help:"Print JSON."`
}

// listFlags are for commands that print one table.
type listFlags struct {
	jsonFlag
	CSV bool `xor:"format" help:"Print CSV."`
}

func printJSON[Message any](w io.Writer, message Message) error {
	body, err := stream.Marshal(stream.JSON, message)
	if err == nil {
		_, err = w.Write(append(body, '\n'))
	}
	return err
}

// report prints a reply as JSON, or else one sentence.
func report[Reply any](w io.Writer, flag jsonFlag, reply Reply, sentence string) error {
	if flag.JSON {
		return printJSON(w, reply)
	}
	_, err := fmt.Fprintln(w, cli.Printable(sentence))
	return err
}

func share(value float32) string { return strconv.FormatFloat(float64(value), 'f', 3, 32) }

func percent(fraction *float64) string {
	if fraction == nil {
		return ""
	}
	return strconv.FormatFloat(100**fraction, 'f', 1, 64) + "%"
}

func number[N int | uint64](n N) string { return strconv.FormatUint(uint64(n), 10) }

// answer puts a prediction in words.
func answer(p stream.Prediction) string {
	if p.Label == "" {
		return "unknown (" + p.Reason + ")"
	}
	return p.Label + " (" + share(p.Confidence) + ")"
}
