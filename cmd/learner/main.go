// Learner runs a wick model on NATS, and talks to one that is running.
package main

import "github.com/wickml/wick/internal/cli"

const description = `Run a model that learns from a stream of points and a few labels, or talk to one that is running.

Examples:

	learner --data ./wick-data
	learner --listen 127.0.0.1:4333 --http 127.0.0.1:9000 --feed msgpack
	learner --nats nats://bus:4222 --summary buffer --update gradient
	learner run --help
	learner status
	learner queries --limit 5
	learner label 8812 billing`

// commands is the command line. A Run method reaches the bus flags through it.
type commands struct {
	Bus cli.Bus `embed:""`

	Serve   runCommand     `cmd:"" name:"run" default:"withargs" group:"Run" help:"Run the model. This is the default; see learner run --help."`
	Replica replicaCommand `cmd:"" group:"Run" help:"Follow the model and answer predict."`
	Worker  workerCommand  `cmd:"" group:"Run" help:"Run the model's batch jobs."`

	Status  statusCommand  `cmd:"" group:"Ask" help:"Show the state of the model."`
	Watch   watchCommand   `cmd:"" group:"Ask" help:"Print the feed of answers."`
	Points  pointsCommand  `cmd:"" group:"Ask" help:"List recent points by their present answers."`
	Predict predictCommand `cmd:"" group:"Ask" help:"Answer the points of a file, and learn nothing."`
	Explain explainCommand `cmd:"" group:"Ask" help:"Show the labelled neighbours behind an answer."`
	Lookup  lookupCommand  `cmd:"" group:"Ask" help:"Show a point's answer then and now."`

	Queries  queriesCommand  `cmd:"" group:"Label" help:"List the points most worth labelling."`
	Suspects suspectsCommand `cmd:"" group:"Label" help:"List the labels most likely wrong."`
	Label    labelCommand    `cmd:"" group:"Label" help:"Label a point, or retract its label."`
	Confirm  confirmCommand  `cmd:"" group:"Label" help:"Say that a doubted label is right."`
	Skip     skipCommand     `cmd:"" group:"Label" help:"Keep a point out of queries."`
	Sources  sourcesCommand  `cmd:"" group:"Label" help:"Count each source's labels, and how often others agree."`
	Withdraw withdrawCommand `cmd:"" group:"Label" help:"Retract every label from one source."`
	Rename   renameCommand   `cmd:"" group:"Label" help:"Rename a class, or merge it into another."`
	Export   exportCommand   `cmd:"" group:"Label" help:"Write every label with its state and diagnosis."`

	Models    modelsCommand    `cmd:"" group:"Maintain" help:"List, create and delete models."`
	Set       setCommand       `cmd:"" group:"Maintain" help:"Change the precision that answers must have."`
	Rebuild   rebuildCommand   `cmd:"" group:"Maintain" help:"Run a batch job now."`
	Snapshots snapshotsCommand `cmd:"" group:"Maintain" help:"List the stored snapshots."`
	Rollback  rollbackCommand  `cmd:"" group:"Maintain" help:"Return to a snapshot."`
	Save      saveCommand      `cmd:"" group:"Maintain" help:"Write the whole model to a file, while it runs."`
	Restore   restoreCommand   `cmd:"" group:"Maintain" help:"Make a model from a saved one."`
	Recover   recoverCommand   `cmd:"" group:"Maintain" help:"Go on from what is sound of a damaged model."`
	Erase     eraseCommand     `cmd:"" group:"Maintain" help:"Forget a point, its note and its label."`
}

func app() cli.App {
	return cli.App{Name: "learner", Description: description, Grammar: new(commands)}
}

func main() { app().Main() }
