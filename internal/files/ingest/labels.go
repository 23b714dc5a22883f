package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wickml/wick/internal/files/dataset"
)

// noteUnjoined keeps the labels that this file too has had no point for.
func (in *Ingester) noteUnjoined(labels []dataset.Row, first bool) {
	if first {
		in.unjoined = labels
		return
	}
	ids := make(map[string]bool, len(labels))
	for _, label := range labels {
		ids[label.ID] = true
	}
	in.unjoined = slices.DeleteFunc(in.unjoined, func(label dataset.Row) bool { return !ids[label.ID] })
}

// sendUnjoined sends the labels whose points were in none of the files.
func (in *Ingester) sendUnjoined(ctx context.Context) error {
	fmt.Fprintf(in.Out, "%s: labels for points that are not in these files\n", in.Files.Labels)
	r := newRun("labels")
	out := in.newSender(r)
	for i := range in.unjoined {
		row := &in.unjoined[i]
		in.complete(row)
		if err := out.label(ctx, in.prefix()+row.ID, row); err != nil {
			return err
		}
	}
	if err := out.Flush(ctx); err != nil {
		return err
	}
	return in.conclude(ctx, r, out)
}

// sendLabels sends a file of labels for points that the model has, or will get. The model passes
// over those that the file has given before, so there is no need to resume.
func (in *Ingester) sendLabels(ctx context.Context) error {
	src := in.newInput(func() (*dataset.Reader, error) { return dataset.OpenLabels(in.Files) }, in.Files.Labels)
	defer src.close()
	left, err := countLabels(ctx, src)
	if err != nil {
		return err
	}
	r := newRun("labels")
	out := in.newSender(r)
	err = in.readRows(ctx, src, out, func(row *dataset.Row) error {
		id := in.prefix() + row.ID
		if row.Label == "" {
			return out.skip(ctx, id)
		}
		// Only a source's last label of a point is sent, or the file would seem to change each time.
		if key := (vote{row.ID, row.Source}); left[key] > 1 {
			left[key]--
			return nil
		}
		return out.label(ctx, id, row)
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(in.Out, src.reader.Info())
	in.compareClasses(src.reader.Info())
	return in.conclude(ctx, r, out)
}

type vote struct{ id, source string }

// countLabels counts each source's labels of each point, and leaves src at its start.
// A pipe may never end, so of that it reads only what has come.
func countLabels(ctx context.Context, src *input) (map[vote]int, error) {
	counts := make(map[vote]int)
	for more := true; more; {
		rows, err := src.read(ctx, nil)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if info := src.reader.Info(); info.IDs == "" {
			return nil, fmt.Errorf("%s has no ids; name the file of points too, and the labels are paired with its rows", info.Name)
		}
		for _, row := range rows {
			if row.Label != "" && row.Exported == nil {
				counts[vote{row.ID, row.Source}]++
			}
		}
		more = err == nil && !src.pipe && rows[0].Exported == nil
	}
	return counts, src.rewind()
}
