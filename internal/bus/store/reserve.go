package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
)

// The server sets a stream's whole size aside, used or not. So a log starts at
// MinBytes, with its cap in its metadata, and the leader enlarges it ahead of its use.
// It is never made smaller, since that would drop whatever had come meanwhile.

const (
	capKey = "wick.cap"

	// mostHeadroom is the free space beyond which a log is not enlarged.
	mostHeadroom = 512 << 20
	// roomFactor times a log's new size must be free, which leaves room for checkpoints.
	roomFactor = 3

	// messageOverhead is about what the server stores with a body.
	messageOverhead = 128

	busyPoll, roomPoll = 20 * time.Millisecond, 10 * time.Second
)

// size is what a new log reserves, and what it may grow to if that is more.
type size struct{ reserved, cap int64 }

func (z size) metadata() map[string]string {
	if z.cap <= z.reserved {
		return nil
	}
	return map[string]string{capKey: strconv.FormatInt(z.cap, 10)}
}

func sizeOf(config jetstream.StreamConfig) size {
	limit, _ := strconv.ParseInt(config.Metadata[capKey], 10, 64) // without one, it does not grow
	return size{config.MaxBytes, max(limit, config.MaxBytes)}
}

// Reserved returns how many bytes the log can hold as it is.
func (l *Log) Reserved() int64 { return l.state.Load().reserved }

// Cap returns the most bytes that the log will hold, as far as the server has room.
func (l *Log) Cap() int64 {
	if l.refusedAt.Load() != nil {
		return l.Reserved()
	}
	return l.state.Load().cap
}

// grew notes that bytes were added, and wakes KeepRoom once they are many.
func (l *Log) grew(bytes int) {
	if l.added.Add(int64(bytes)) > MinBytes/64 {
		l.added.Store(0)
		select {
		case l.filling <- struct{}{}:
		default:
		}
	}
}

// KeepRoom enlarges the logs as they fill, until ctx ends. Only the leader may call it.
func (s *Store) KeepRoom(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
			s.Reserve(ctx, false)
		case <-s.filling:
			// A burst runs ahead of the reader, so only the server can tell when it is over.
			for more := true; more; {
				before := s.Input.LastState().LastSeq
				in, err := s.Input.State(ctx)
				_, _ = s.Output.State(ctx) // the last state will do
				s.Reserve(ctx, false)
				more = sleep.For(ctx, busyPoll) == nil && err == nil && in.LastSeq > before
			}
		}
	}
}

// Reserve enlarges each log that is short of headroom, if the server has room. With
// ample, even an empty log gets a sixteenth of its cap. Only the leader may call it.
func (s *Store) Reserve(ctx context.Context, ample bool) {
	for _, l := range []*Log{s.Input, s.Output} {
		o := l.state.Load()
		used := int64(o.Bytes)
		headroom := min(3*used, mostHeadroom)
		short := o.reserved < min(used+headroom, o.cap)
		if at := l.refusedAt.Load(); at != nil && time.Since(*at) < roomPoll || !short && (!ample || o.reserved >= o.cap/16) {
			continue
		}
		want := min(used+2*headroom, o.cap)
		if ample {
			want = max(want, o.cap/16)
		}
		if s.enlarge(ctx, l, want) == nil {
			l.refusedAt.Store(nil)
		} else if short {
			l.refusedAt.Store(new(time.Now()))
		}
	}
}

// enlarge gives a log the size wanted, or as much of it as leaves the server room.
func (s *Store) enlarge(ctx context.Context, l *Log, want int64) error {
	account, err := s.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	room, err := s.room(ctx, account, l.config.Replicas, roomFactor*want, roomFactor*min(want, l.Reserved()*5/4))
	if err != nil {
		return err
	}
	// The deadline keeps a leader that was paused from writing a size that is outdated.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = s.update(ctx, l.config.Name, func(info *jetstream.StreamInfo) (bool, error) {
		was := info.Config.MaxBytes
		info.Config.MaxBytes = room / roomFactor
		return info.Config.MaxBytes > was, nil
	})
	_, stateErr := l.State(ctx)
	return cmp.Or(err, stateErr)
}

func (s *Store) trialStream() string { return "WICK_" + string(s.Model) + "_TRIAL" }

// room returns how much the server could reserve: most, or less by halves, down to least. The
// account's limits are published, but the servers' own show only in refusals of a trial stream.
func (s *Store) room(ctx context.Context, account *jetstream.AccountInfo, replicas int, most, least int64) (int64, error) {
	if err := s.remove(ctx, s.trialStream()); err != nil { // one that a crash left
		return 0, err
	}
	limits, left := limitsFor(account, replicas)
	for room := max(min(most, left), least); ; room = max(room/2, least) {
		switch _, err := s.js.CreateStream(ctx, jetstream.StreamConfig{Name: s.trialStream(), Replicas: replicas, MaxBytes: min(room, largestStream(limits))}); {
		case err == nil:
			return room, s.remove(ctx, s.trialStream())
		case hasCode(err, codeMaxStreams) && room <= left: // the account's word must do
			return room, nil
		case !outOfRoom(err) || room == least:
			return 0, err
		}
	}
}

// remove deletes a stream, if it exists.
func (s *Store) remove(ctx context.Context, name string) error {
	if err := s.js.DeleteStream(ctx, name); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return nil
}
