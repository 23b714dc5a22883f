// Package ingest publishes files of points and labels to a model, each row once, or only has them answered.
//
// Every message carries a mark: the number of rows sent so far, and a digest of them. Before sending
// anything, ingest fetches the marks of inputs that began with the same row. If one's digest is that of
// this input's start, those rows are stored already, and it goes on from there under the same ids.
// Failing that, the model tells rows apart by their ids; those of a file without ids are first paired with
// the rows of an earlier version, if a mark's sketch shows one.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/stream"
)

// Options are ingest's flags.
type Options struct {
	Files      dataset.Options `embed:"" group:"Reading files"`
	IDPrefix   *string         `name:"id-prefix" placeholder:"TEXT" help:"Put this before each id, to keep them apart from another file's; or before the row numbers of a file without ids."`
	Source     string          `placeholder:"NAME" help:"Who gave the labels, where the file does not say."`
	Embedder   string          `placeholder:"NAME" help:"What made the vectors, for the model to check."`
	LearnNote  bool            `help:"Have the model learn from the notes as text, even where points have other values."`
	NewColumns bool            `help:"Send a file whose columns are not those of the model."`
	Again      bool            `help:"Send every row and label, whether or not an earlier ingest did."`
	BatchSize  int             `placeholder:"N" help:"The most rows in a message (default: what fits in 1 MiB)."`
	Patience   time.Duration   `default:"30s" help:"How long to wait for a learner that does not answer."`
}

// Ingester sends files to one model.
type Ingester struct {
	Options
	Client *stream.Client
	Out    io.Writer // what was understood and sent
	Err    io.Writer // bad rows and warnings

	bad                 dataset.BadRows
	target              target
	unjoined            []dataset.Row // labels whose ids no file has had
	rejected, unapplied int
}

// Run sends the points at paths with their labels or, if there are no paths, Files.Labels alone.
// It returns nil only if every row could be read, was stored, and was not rejected.
func (in *Ingester) Run(ctx context.Context, paths []string) error {
	if status, err := in.status(ctx); err == nil {
		in.setTarget(status)
	}
	in.bad.Log, in.Files.OnBadRow = in.Err, in.bad.Report
	in.Files.NoExports = true
	if err := in.send(ctx, paths); err != nil {
		return err
	}
	if status, err := in.status(ctx); err == nil {
		fmt.Fprintf(in.Out, "model %s has %s and %s", in.Client.Model(), dataset.Count(int(status.Points), "point"), dataset.Count(status.Labels+status.Resting, "label"))
		if status.Waiting > 0 {
			fmt.Fprintf(in.Out, ", and %s waiting for points with those ids", dataset.Count(status.Waiting, "label"))
		}
		fmt.Fprintln(in.Out)
	}
	errs := []error{in.bad.Err()}
	if in.rejected > 0 {
		errs = append(errs, fmt.Errorf("the model rejected %s", dataset.Count(in.rejected, "row")))
	}
	if in.unapplied > 0 {
		errs = append(errs, fmt.Errorf("%s kept but not applied, since the points have left the window; name their file too, which has their values",
			dataset.Count(in.unapplied, "label")))
	}
	return errors.Join(errs...)
}

func (in *Ingester) send(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return in.sendLabels(ctx)
	}
	for i, path := range paths {
		err := in.sendFile(ctx, path, i == 0, len(paths) > 1)
		if errors.Is(err, dataset.ErrExport) && in.Files.Labels == "" && !isPipe(path) {
			in.Files.Labels = path
			err = in.sendLabels(ctx)
			in.Files.Labels = ""
		}
		if err != nil {
			return err
		}
	}
	if len(in.unjoined) > 0 {
		return in.sendUnjoined(ctx)
	}
	return nil
}

func (in *Ingester) prefix() string {
	if in.IDPrefix == nil {
		return ""
	}
	return *in.IDPrefix
}

// status does not wait long: what it tells is a convenience.
func (in *Ingester) status(ctx context.Context) (stream.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return in.Client.Status(ctx)
}

// readRows calls take on each row that is left of src, and waits for the acknowledgements.
func (in *Ingester) readRows(ctx context.Context, src *input, out *sender, take func(*dataset.Row) error) error {
	for {
		rows, err := src.read(ctx, func() error { return out.Send(ctx) })
		for i := 0; err == nil && i < len(rows); i++ {
			err = take(&rows[i])
		}
		if err == nil {
			err = out.sendLater(ctx)
		}
		if errors.Is(err, io.EOF) {
			return out.Flush(ctx)
		}
		if err != nil {
			if out.Flush(ctx) == nil || out.Acked() > 0 {
				err = fmt.Errorf("%w\n%s stored so far; the same command, run again, will not learn them twice", err, dataset.Count(out.Acked(), "row"))
			}
			return err
		}
	}
}

func (in *Ingester) newInput(open func() (*dataset.Reader, error), path string) *input {
	return &input{open: open, pipe: isPipe(path) || isPipe(in.Files.Labels), complete: in.complete}
}

// complete fills in what the flags say of every row.
func (in *Ingester) complete(row *dataset.Row) {
	if row.Embedder = cmp.Or(row.Embedder, in.Embedder); row.Label != "" {
		row.Source = cmp.Or(row.Source, in.Source)
	}
	for i := range row.Given {
		row.Given[i].Source = cmp.Or(row.Given[i].Source, in.Source)
	}
	if in.LearnNote && row.Note != "" && row.Exported == nil {
		row.Fields, row.Note = append(row.Fields, field.String(field.Note, row.Note)), field.Clip(row.Note, dataset.MaxNote)
	}
}

func (in *Ingester) sendFile(ctx context.Context, path string, first, several bool) error {
	in.adapt()
	src := in.newInput(func() (*dataset.Reader, error) { return dataset.Open(path, in.Files) }, path)
	defer src.close()
	r, info, err := in.prepare(ctx, src, several)
	if err != nil {
		return err
	}
	prefix := in.prefix()
	if info.IDs == "" && in.IDPrefix == nil {
		prefix = r.name + ":"
	}
	out := in.newSender(r)
	out.columns = in.columns(info)
	d := newDigester(info, in.prefix())
	d.deferred = r.relabel
	err = in.readRows(ctx, src, out, func(row *dataset.Row) error {
		d.add(row)
		id, stored, to := row.ID, d.rows <= r.stored.rows, d.progress
		if p := r.pairing; p != nil && d.rows > len(p.numbers) {
			return fmt.Errorf("%s has changed while it was being read", info.Name)
		} else if p != nil {
			id, stored, to = strconv.Itoa(p.numbers[d.rows-1]), p.stored[d.rows-1], r.stored
		}
		if !stored {
			return out.point(ctx, prefix+id, row, to)
		}
		if r.relabel || r.pairing != nil {
			out.labelLater(prefix+id, row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if info = src.reader.Info(); info.IDs == "" {
		info.IDs = fmt.Sprintf("none in the file, so %s0, %[1]s1, ... by row", prefix)
	} else {
		in.noteUnjoined(src.reader.Unjoined(), first)
	}
	fmt.Fprintln(in.Out, info)
	in.compareClasses(info)
	if p := r.pairing; p != nil {
		fmt.Fprintf(in.Out, "  an earlier ingest stored %s of it; --again would send them anew\n", dataset.Count(p.kept, "point"))
		if p.moved > 0 {
			fmt.Fprintf(in.Out, "  %s in another place now, and each keeps the id that it had\n", dataset.Count(p.moved, "row"))
		}
		if p.left > 0 {
			fmt.Fprintf(in.Out, "  %s changed or no longer in it, and still in the model\n", dataset.Count(p.left, "earlier row"))
		}
	} else if r.stored.rows > 0 {
		fmt.Fprintf(in.Out, "  an earlier ingest stored the first %s; --again would send them anew\n", dataset.Count(r.stored.rows, "point"))
	}
	return in.conclude(ctx, r, out)
}

// prepare does all that can be done before anything is sent, and leaves src at its start.
func (in *Ingester) prepare(ctx context.Context, src *input, several bool) (*run, dataset.Info, error) {
	rows, info, err := src.start(ctx)
	if err != nil {
		return nil, info, err
	}
	if err := in.check(info, several); err != nil {
		return nil, info, err
	}
	r, err := in.findRun(ctx, src, rows, info)
	// Labels that go row by row are all wrong if one is missing, and only the count can show that.
	for err == nil && src.reader.MayMispair() {
		_, err = src.read(ctx, nil)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, info, err
	}
	return r, info, src.rewind()
}

// check refuses a file that cannot go with the model, the flags or the files before it.
func (in *Ingester) check(info dataset.Info, several bool) error {
	if several && info.IDs == "" && (in.Files.Labels != "" || in.IDPrefix != nil) {
		return fmt.Errorf("%s has no ids, so with --labels or --id-prefix it must be the only file", info.Name)
	}
	return in.match(info)
}
