package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type rebuildCommand struct{ jsonFlag }

func (rebuildCommand) Help() string {
	return "Returns once the new snapshot is in use, or is declined as worse than the model that it would replace.\n\n\tlearner rebuild"
}

func (c *rebuildCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	reply, err := call(ctx, root, (*stream.Client).Rebuild)
	if err != nil {
		return err
	}
	verdict := "is in use"
	if !reply.Adopted {
		verdict = "was declined: " + reply.Reason
	}
	return report(std.Out, c.jsonFlag, reply, fmt.Sprintf("snapshot %d %s", reply.Snapshot, verdict))
}

type snapshotsCommand struct{ listFlags }

func (snapshotsCommand) Help() string {
	return "The newest comes first. Its error is on held-out labels, and is left out if they were too few.\n\n\tlearner snapshots"
}

func (c *snapshotsCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	snapshots, err := call(ctx, root, (*stream.Client).Snapshots)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, stream.SnapshotsReply{Snapshots: snapshots})
	}
	t := cli.NewTable(std.Out, c.CSV, "version", "in_use", "created", "points", "labels", "classes", "flagged", "error", "anchors", "metric", "dims", "declined")
	for _, s := range snapshots {
		t.Row(number(s.Version), strconv.FormatBool(s.InUse), s.Created.Local().Format(time.DateTime), number(s.Points), number(s.Labels),
			number(s.Classes), number(s.Flagged), percent(s.Error), number(s.Anchors), s.Metric, number(s.Dims), s.Declined)
	}
	return t.Flush()
}
