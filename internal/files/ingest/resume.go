package ingest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/files/dataset"
)

// A run is one input's way into a model, over as many attempts as that takes. Its mark's key is
// the digest of its first row, by which it is found again, and a random name.
type run struct {
	family, name string
	stored       progress       // by earlier attempts
	refused      marks.Refusals // likewise
	relabel      bool           // the stored rows have other labels now
	pairing      *pairing       // not nil if the input is an edited version of the run's
}

func (r *run) key() string { return r.family + r.name }

func newRun(family string) *run {
	return &run{family: family + ".", name: strings.ToLower(rand.Text()[:10])}
}

// findRun returns the earlier run that stored the longest start of this very input, or else one
// of which it is an edited version, or else a new one.
// It reads on from the first rows only as far as it must.
func (in *Ingester) findRun(ctx context.Context, src *input, rows []dataset.Row, info dataset.Info) (*run, error) {
	d := newDigester(info, in.prefix())
	d.add(&rows[0])
	found := newRun(fmt.Sprintf("%016x", d.points))
	earlier, err := in.earlierRuns(ctx, found.family)
	if err != nil {
		return nil, err
	}
	seenBefore := slices.ContainsFunc(earlier, func(r *run) bool { return r.stored.rows > r.refused.Rejected })
	earlier = slices.DeleteFunc(earlier, func(r *run) bool { return r.stored.paired })
	for d = newDigester(info, in.prefix()); len(earlier) > 0; rows = rows[1:] {
		if len(rows) == 0 {
			if rows, err = src.read(ctx, nil); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			}
		}
		d.add(&rows[0])
		earlier = slices.DeleteFunc(earlier, func(r *run) bool {
			if r.stored.rows == d.rows && r.stored.points == d.points && found.stored.rows < d.rows {
				found, r.relabel = r, r.stored.labels != d.labels || d.deferred
			}
			return r.stored.rows <= d.rows || !strings.HasPrefix(r.stored.ladder, d.ladder)
		})
	}
	switch {
	case in.Again || found.stored.rows > 0:
		return found, nil
	case info.IDs != "" || in.IDPrefix != nil:
		return found, in.probeIDs(ctx, src.first, info, seenBefore)
	}
	edited, err := in.findEdited(ctx, src, info)
	return cmp.Or(edited, found), err
}

func (in *Ingester) earlierRuns(ctx context.Context, family string) (runs []*run, err error) {
	if in.Again {
		return nil, nil
	}
	// What an interrupted attempt left in the input stream may not have been read yet.
	last, err := in.Client.LastInput(ctx)
	if err != nil {
		return nil, err
	}
	found, err := in.marks(ctx, family, last)
	if err != nil {
		return nil, fmt.Errorf("%w\nnothing was sent, since only the learner knows what it has had of this input; --again sends it regardless", err)
	}
	for _, mark := range found {
		if stored, ok := parseProgress(mark.Value); ok {
			family, name, _ := strings.Cut(mark.Key, ".")
			runs = append(runs, &run{family: family + ".", name: name, stored: stored, refused: mark.Refusals})
		}
	}
	return runs, nil
}
