package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// parts lists the stored parts by their subjects. The bucket's List would read
// each one's description, and for that the server loads most of the bucket.
func (o *Objects) parts(ctx context.Context) (names map[string]string, err error) {
	subjects, err := o.count(ctx, o.metaSubject(">"))
	names = make(map[string]string, len(subjects))
	for subject := range subjects {
		if name, err := base64.URLEncoding.DecodeString(strings.TrimPrefix(subject, o.metaSubject(""))); err == nil {
			names[subject] = string(name)
		}
	}
	return names, err
}

// chunksOf returns the subject of a part's chunks, which none has if the part has gone.
func (o *Objects) chunksOf(ctx context.Context, part string) (string, error) {
	info, err := o.bucket.GetInfo(ctx, part, jetstream.GetObjectInfoShowDeleted())
	if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) {
		return o.chunkSubject("none"), nil
	} else if err != nil {
		return "", err
	}
	return o.chunkSubject(info.NUID), nil
}

// Sweep removes the objects, whole or not, that unwanted picks.
func (o *Objects) Sweep(ctx context.Context, unwanted func(Name) bool) error {
	s, err := o.stream(ctx)
	if err != nil {
		return err
	}
	parts, err := o.parts(ctx)
	if err != nil {
		return err
	}
	// In order, so that neighbours on the disk go together.
	for _, meta := range slices.SortedFunc(maps.Keys(parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(parts[a]), len(parts[b])), cmp.Compare(parts[a], parts[b]))
	}) {
		var name Name
		if name.UnmarshalText([]byte(parts[meta])) != nil || !unwanted(name) {
			continue
		}
		chunks, err := o.chunksOf(ctx, parts[meta])
		if err != nil {
			return err
		}
		// The bucket's Delete would leave a marker for ever, and needs room to write it.
		for _, subject := range []string{chunks, meta} {
			if err := s.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
				return err
			}
		}
	}
	return nil
}

// SweepOrphans removes the chunks that writers left as they died, and returns
// the size that the bucket had.
func (o *Objects) SweepOrphans(ctx context.Context) (size uint64, err error) {
	s, err := o.stream(ctx)
	if err != nil {
		return 0, err
	}
	size = s.CachedInfo().State.Bytes
	orphans, err := o.count(ctx, o.chunkSubject(">"))
	if err != nil {
		return 0, err
	}
	parts, err := o.parts(ctx)
	if err != nil || len(orphans) <= len(parts) {
		return size, err
	}
	for _, part := range parts {
		chunks, err := o.chunksOf(ctx, part)
		if err != nil {
			return 0, err
		}
		delete(orphans, chunks)
	}
	for subject := range orphans {
		// Recent chunks may be those of a part that is still being written. Both
		// times are the server's.
		last, err := s.GetLastMsgForSubject(ctx, subject)
		if err == nil && s.CachedInfo().TimeStamp.Sub(last.Time) > o.orphanAge {
			if err := s.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
				return 0, err
			}
		}
	}
	return size, nil
}

// List returns the stored objects, whole or not, the latest first.
func (o *Objects) List(ctx context.Context) ([]Object, error) {
	infos, err := o.bucket.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, err
	}
	sizes := make(map[Name]int64)
	for _, info := range infos {
		if name := new(Name); name.UnmarshalText([]byte(info.Name)) == nil {
			sizes[*name] += int64(info.Size)
		}
	}
	var list []Object
	for name, size := range sizes {
		list = append(list, Object{name, size})
	}
	slices.SortFunc(list, func(a, b Object) int { return b.Name.compare(a.Name) })
	return list, nil
}
