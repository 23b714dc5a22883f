package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
)

// conclude waits for the model to read what was sent, and says what it made of it.
func (in *Ingester) conclude(ctx context.Context, r *run, out *sender) error {
	refused := r.refused
	var err error
	if out.total > 0 {
		var found []marks.Mark
		if found, err = in.marks(ctx, r.key(), out.Seq()); len(found) > 0 {
			refused = found[0].Refusals
		}
	}
	fresh := refused.Plus(-1, r.refused)
	labels := max(0, out.labels-fresh.Unchanged-fresh.Overruled)
	fmt.Fprintf(in.Out, "  sent %s and %s, all acknowledged\n", dataset.Count(out.points, "point"), dataset.Count(labels, "label"))
	if errors.Is(err, errNoAnswer) {
		fmt.Fprintln(in.Err, "the learner is not answering, so whatever it rejects later will show only in its feed")
		return nil
	} else if err != nil {
		return err
	}
	say := func(count int, noun, rest string) {
		if count > 0 {
			fmt.Fprintf(in.Out, "  %s %s\n", dataset.Count(count, noun), rest)
		}
	}
	say(fresh.Unchanged, "other label", "as an earlier ingest gave, and passed over")
	say(fresh.Overruled, "row", "corrected, retracted or erased since an earlier ingest, and left so; --again would undo that")
	say(fresh.Skipped, "row", "from queries left blank, and so skipped")
	if fresh.Duplicates > 0 {
		fmt.Fprintf(in.Err, "the model already had the ids of %s, and took only their new labels\n", dataset.Count(fresh.Duplicates, "point"))
	}
	if r.relabel || r.pairing != nil { // the changes may have mended what was rejected before
		refused = fresh
	}
	if refused.Rejected > 0 {
		fmt.Fprintf(in.Err, "rejected: %d, such as %s\n", refused.Rejected, cli.Printable(refused.Example))
	}
	if refused.Conflicts > 0 {
		fmt.Fprintf(in.Err, "the ids of %s stand for other points in the model; %s\n", dataset.Count(refused.Conflicts, "row"), conflictAdvice)
	}
	in.rejected, in.unapplied = in.rejected+refused.Rejected, in.unapplied+fresh.Unapplied
	return nil
}
