package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/stream"
)

const (
	// partSize bounds what is in flight and in memory at once. The Object Store
	// sends a whole object without waiting, and checks its digest only at the end.
	partSize    = 4 << 20
	partTimeout = 10 * time.Second
)

// Kind is what an object holds.
type Kind string

// The kinds of object.
const (
	KindCheckpoint Kind = "checkpoint"
	KindSnapshot   Kind = "snapshot"
	KindSample     Kind = "sample" // on its way to a worker
)

// Name names an object. No name is written twice, because a failed overwrite
// can destroy what was there.
type Name struct {
	Kind   Kind
	Epoch  uint64 // of the leader that asked for it
	Serial uint64 // counts within the epoch
	Try    uint64 // which delivery of a job made it; 0 for the leader's own
}

func (n Name) String() string { return fmt.Sprintf("%s-%d-%d-%d", n.Kind, n.Epoch, n.Serial, n.Try) }

// Before reports whether n was asked for before m.
func (n Name) Before(m Name) bool { return n.compare(m) < 0 }

func (n Name) compare(m Name) int {
	return cmp.Or(cmp.Compare(n.Epoch, m.Epoch), cmp.Compare(n.Serial, m.Serial))
}

// MarshalText returns the name as it is stored.
func (n Name) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads a stored name.
func (n *Name) UnmarshalText(text []byte) error {
	kind, numbers, _ := strings.Cut(string(text), "-")
	n.Kind = Kind(kind)
	if _, err := fmt.Sscanf(numbers, "%d-%d-%d", &n.Epoch, &n.Serial, &n.Try); err != nil {
		return fmt.Errorf("object name %q: %w", text, err)
	}
	return nil
}

func (n Name) part(i int64) string { return fmt.Sprintf("%v/%d", n, i) }

// Object is a wholly stored object.
type Object struct {
	Name Name  `json:"name"`
	Size int64 `json:"size"`
}

// Objects holds large values in an Object Store bucket, each as a row of parts.
type Objects struct {
	js        jetstream.JetStream
	name      string
	bucket    jetstream.ObjectStore
	orphanAge time.Duration // after which a part cannot still be in the writing
}

func objectBucket(m stream.Model) string { return "WICK_" + string(m) }

func openObjects(ctx context.Context, js jetstream.JetStream, m stream.Model) (*Objects, error) {
	bucket, err := js.ObjectStore(ctx, objectBucket(m))
	return &Objects{js: js, name: objectBucket(m), bucket: bucket, orphanAge: 6 * partTimeout}, err
}

// stream returns a handle of the caller's own on the stream behind the bucket.
func (o *Objects) stream(ctx context.Context) (jetstream.Stream, error) {
	return o.js.Stream(ctx, "OBJ_"+o.name)
}

func (o *Objects) chunkSubject(id string) string { return "$O." + o.name + ".C." + id }

func (o *Objects) metaSubject(id string) string { return "$O." + o.name + ".M." + id }

// Put stores what src writes under a new name. After an error, Sweep removes
// what is left of it.
func (o *Objects) Put(ctx context.Context, name Name, src io.WriterTo) (Object, error) {
	w := &partWriter{ctx: ctx, objects: o, stored: Object{Name: name}}
	_, err := src.WriteTo(w)
	if err == nil && w.part.Len() > 0 {
		err = w.flush()
	}
	if err != nil {
		return Object{}, fmt.Errorf("storing %v: %w", name, err)
	}
	return w.stored, nil
}

type partWriter struct {
	ctx     context.Context
	objects *Objects
	stored  Object
	part    bytes.Buffer
}

func (w *partWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n, _ := w.part.Write(rest[:min(len(rest), partSize-w.part.Len())])
		if rest = rest[n:]; w.part.Len() == partSize {
			if err := w.flush(); err != nil {
				return len(p) - len(rest), err
			}
		}
	}
	return len(p), nil
}

func (w *partWriter) flush() error {
	ctx, cancel := context.WithTimeout(w.ctx, partTimeout)
	defer cancel()
	// Each chunk costs a sync, so they are large.
	chunk := min(w.objects.js.Conn().MaxPayload(), 512<<10, int64(w.part.Len()))
	meta := jetstream.ObjectMeta{Name: w.stored.Name.part(w.stored.Size / partSize), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}
	from, began := w.stored.Size, time.Now()
	w.stored.Size += int64(w.part.Len())
	if _, err := w.objects.bucket.Put(ctx, meta, &w.part); err != nil || time.Since(began) < jetstream.DefaultPubRetryWait {
		return err
	}
	// While a stream has no leader, the library sends chunks again after that wait, and
	// they may land out of order. So a part that took as long is read back.
	return (&partReader{ctx: w.ctx, objects: w.objects, object: w.stored, fetched: from}).fetch()
}

// Get passes an object's bytes to read, each part only once its digest has been
// checked. An error of read's own counts as damage, unless it is [ErrLater].
func (o *Objects) Get(ctx context.Context, obj Object, read func(io.Reader) error) error {
	r := &partReader{ctx: ctx, objects: o, object: obj}
	switch err := read(r); {
	case r.err != nil:
		return fmt.Errorf("%v: %w", obj.Name, r.err)
	case errors.Is(err, ErrLater):
		return fmt.Errorf("%v: %w", obj.Name, err)
	case err != nil:
		return fmt.Errorf("%v: %w: %w", obj.Name, ErrDamaged, err)
	}
	return nil
}

type partReader struct {
	ctx     context.Context
	objects *Objects
	object  Object
	fetched int64
	part    bytes.Buffer
	err     error
}

func (r *partReader) Read(p []byte) (int, error) {
	if r.err == nil && r.part.Len() == 0 && r.fetched < r.object.Size {
		r.err = r.fetch()
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.part.Read(p)
}

func (r *partReader) fetch() error {
	ctx, cancel := context.WithTimeout(r.ctx, partTimeout)
	defer cancel()
	index, size := r.fetched/partSize, min(partSize, r.object.Size-r.fetched)
	damaged := func(how string) error { return fmt.Errorf("%w: part %d %s", ErrDamaged, index, how) }

	part, err := r.objects.bucket.Get(ctx, r.object.Name.part(index))
	// Under max_consumers, the last part's consumer or another process's may be in the way.
	for errors.Is(err, &nats.APIError{ErrorCode: nats.ErrorCode(codeMaxConsumers)}) && sleep.For(ctx, retryPause) == nil {
		part, err = r.objects.bucket.Get(ctx, r.object.Name.part(index))
	}
	if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) {
		return damaged("is missing")
	} else if err != nil {
		return err
	}
	defer part.Close() //nolint:errcheck // it was only read
	info, err := part.Info()
	if err != nil {
		return err
	}
	if int64(info.Size) != size {
		return damaged(fmt.Sprintf("has %d bytes, not %d", info.Size, size))
	}
	// Reading an object that has no chunks would wait for them until the deadline.
	chunks, err := r.objects.count(ctx, r.objects.chunkSubject(info.NUID))
	if err != nil {
		return err
	}
	if chunks[r.objects.chunkSubject(info.NUID)] != uint64(info.Chunks) {
		return damaged("has lost chunks")
	}
	r.part.Grow(int(size) + bytes.MinRead)
	n, err := r.part.ReadFrom(part)
	if errors.Is(err, jetstream.ErrDigestMismatch) && n == size {
		return damaged("fails its checksum")
	}
	if err == nil && n != size {
		err = io.ErrUnexpectedEOF
	}
	r.fetched += size
	return err
}

// count returns the number of messages on each of the bucket's subjects that match a filter.
func (o *Objects) count(ctx context.Context, filter string) (map[string]uint64, error) {
	s, err := o.stream(ctx)
	if err != nil {
		return nil, err
	}
	info, err := s.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}
