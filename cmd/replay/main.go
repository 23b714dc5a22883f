// Replay streams a labelled data set to a wick learner with most labels hidden, and scores the answers.
// Its subcommands run the batch methods on a file.
package main

import (
	"os"
	"slices"

	"github.com/wickml/wick/internal/cli"
)

const description = `Stream a labelled data set to a learner with most labels hidden, and score each answer as it was given.

By default it starts a private NATS server and learner, and streams the 10,000 MNIST digits that are built in.

Examples:

	replay
	replay --serve
	replay tickets.parquet --label-rate 0.05 --predictions answers.csv
	replay mnist/ --offline --label-noise 0.2 --json

For the batch methods, see replay batch --help, replay compare --help and replay rerank --help.`

// subcommands work on a file, with no stream.
type subcommands struct {
	Model string `hidden:""` // which every command takes, though these have no use for it

	Batch   batchCommand   `cmd:"" help:"Run one batch method on a partly labelled file."`
	Compare compareCommand `cmd:"" help:"Run every batch method on the same label draws."`
	Rerank  rerankCommand  `cmd:"" help:"Reorder a ranked list, taking its head as noisy positives."`
}

// app gives streaming a grammar of its own, so that its argument and flags are replay's.
func app(args []string) cli.App {
	if len(args) > 0 && slices.Contains([]string{"batch", "compare", "rerank"}, args[0]) {
		return cli.App{Name: "replay", Grammar: new(subcommands)}
	}
	return cli.App{Name: "replay", Description: description, Grammar: new(streamCommand)}
}

func main() { app(os.Args[1:]).Main() }
