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

// sendLabels sends labels for points that the model has, or will get: all of the file, or those left unjoined.
// A label that is sent twice changes nothing, so there is no need to resume.
func (in *Ingester) sendLabels(ctx context.Context, wholeFile bool) error {
	r := newRun("labels")
	out := in.newSender(r)
	send := func(row *dataset.Row) error { return out.label(ctx, row.ID, row) }
	src := in.newInput(func() (*dataset.Reader, error) { return dataset.OpenLabels(in.Files) }, in.Files.Labels)
	defer src.close()
	if !wholeFile {
		fmt.Fprintf(in.Out, "%s: labels for points that are not in these files\n", in.Files.Labels)
		for i := range in.unjoined {
			src.complete(&in.unjoined[i])
			if err := send(&in.unjoined[i]); err != nil {
				return err
			}
		}
		if err := out.Flush(ctx); err != nil {
			return err
		}
		return in.conclude(ctx, r, out)
	}
	if _, err := src.read(ctx, nil); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if info := src.reader.Info(); info.IDs == "" {
		return fmt.Errorf("%s has no ids; name the file of points too, and the labels are paired with its rows", info.Name)
	}
	if err := src.rewind(); err != nil {
		return err
	}
	if err := in.readRows(ctx, src, out, send); err != nil {
		return err
	}
	fmt.Fprintln(in.Out, src.reader.Info())
	in.compareClasses(src.reader.Info())
	return in.conclude(ctx, r, out)
}
