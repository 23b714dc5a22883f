package ingest

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/wickml/wick/internal/files/dataset"
)

// quiet is how long a pipe may pause before the rows that it has given are sent.
const quiet = 10 * time.Millisecond

// input reads a file one block ahead, and can go back to its start once.
type input struct {
	open     func() (*dataset.Reader, error)
	complete func(*dataset.Row) // called on each row as it is first read
	reader   *dataset.Reader
	pipe     bool       // it cannot be opened again
	ahead    chan block // nil unless a read is under way

	first  []dataset.Row // the first block, until rewind
	blocks int           // read so far

	// The later blocks of a pipe, until rewind; then those that are still to be read again.
	spool   *os.File
	writer  *gob.Encoder
	rereads *gob.Decoder
	rewound bool
}

type block struct {
	rows []dataset.Row
	err  error
}

func isPipe(path string) bool {
	stat, err := os.Stat(path)
	return path == dataset.Stdin || err == nil && !stat.Mode().IsRegular() && !stat.IsDir()
}

// await runs f, which may block on a pipe for ever, and gives up on it when ctx ends.
func await[T any](ctx context.Context, f func() (T, error)) (result T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = f()
		done <- err
	}()
	select {
	case err = <-done:
		return value, err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// start returns the first rows, and what they show of the file.
func (in *input) start(ctx context.Context) ([]dataset.Row, dataset.Info, error) {
	rows, err := in.read(ctx, nil)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s: no row can be read", in.reader.Info().Name)
	}
	if err != nil {
		return nil, dataset.Info{}, err
	}
	return rows, in.reader.Info(), nil
}

// read returns the next rows. It calls idle, if that is set, when they are slow in coming.
func (in *input) read(ctx context.Context, idle func() error) (rows []dataset.Row, err error) {
	if in.rewound && in.first != nil {
		rows, in.first = in.first, nil
		return rows, nil
	}
	if in.rereads != nil {
		if err := in.rereads.Decode(&rows); !errors.Is(err, io.EOF) {
			return rows, err
		}
		in.rereads = nil
	}
	if rows, err = in.next(ctx, idle); err != nil || in.rewound {
		return rows, err
	}
	if in.blocks++; in.blocks == 1 {
		in.first = rows
	} else if in.pipe {
		err = in.keep(rows)
	}
	return rows, err
}

func (in *input) next(ctx context.Context, idle func() error) (_ []dataset.Row, err error) {
	if in.reader == nil {
		if in.reader, err = await(ctx, in.open); err != nil {
			return nil, err
		}
	}
	if in.ahead == nil {
		in.readAhead()
	}
	var paused <-chan time.Time
	if idle != nil && in.pipe {
		paused = time.After(quiet)
	}
	for {
		select {
		case b := <-in.ahead:
			// Until the rewind, the caller looks at the reader between blocks.
			if in.ahead = nil; b.err == nil && in.rewound {
				in.readAhead()
			}
			return b.rows, b.err
		case <-paused:
			if err := idle(); err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (in *input) readAhead() {
	in.ahead = make(chan block, 1)
	go func(ahead chan<- block, reader *dataset.Reader) {
		rows, err := reader.Read()
		for i := range rows {
			in.complete(&rows[i])
		}
		ahead <- block{rows, err}
	}(in.ahead, in.reader)
}

func (in *input) keep(rows []dataset.Row) (err error) {
	if in.spool == nil {
		if in.spool, err = os.CreateTemp("", "wick-*"); err != nil {
			return err
		}
		_ = os.Remove(in.spool.Name()) // Windows refuses, and close tries again
		in.writer = gob.NewEncoder(in.spool)
	}
	return in.writer.Encode(rows)
}

// rewind makes read start again from the first row.
func (in *input) rewind() (err error) {
	in.rewound = true
	switch {
	case in.spool != nil:
		_, err = in.spool.Seek(0, io.SeekStart)
		in.rereads = gob.NewDecoder(in.spool)
	case !in.pipe && in.blocks > 1:
		err = in.reader.Close()
		in.reader, in.first = nil, nil
	}
	return err
}

func (in *input) close() {
	if in.spool != nil {
		_, _ = in.spool.Close(), os.Remove(in.spool.Name())
	}
	if in.ahead != nil && !in.pipe {
		<-in.ahead
		in.ahead = nil
	}
	if in.ahead == nil && in.reader != nil { // a read of a pipe may never end
		_ = in.reader.Close() // it was only read from
	}
}
