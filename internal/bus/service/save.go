package service

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

const (
	// savePatience is how long a save waits for the input and for a job, and saveIdle for its client.
	savePatience, saveIdle = 20 * time.Second, 30 * time.Second
	// mostSaves may be under way, as each keeps the points of its moment in memory.
	mostSaves = 4
)

// saver answers save. It freezes the model, and hands its file out a part at a time.
type saver struct {
	env
	model   *model
	resting *atomic.Bool // the leader has nothing to do

	mu    sync.Mutex
	saves map[string]*save // by the token that gets the next part
}

type save struct {
	stream.SavePart
	file *io.PipeReader
	idle *time.Timer
}

func (s *saver) save(ctx context.Context, q request) ([]byte, error) {
	args, err := stream.DecodeRequest(q.body)
	if err != nil {
		return nil, err
	}
	var v *save
	if args.After == "" {
		v, err = s.begin(ctx)
	} else if v = s.take(args.After); v == nil {
		err = errors.New("this save has been given up, or the learner has restarted; begin again")
	}
	if err != nil {
		return nil, err
	}
	part := v.SavePart
	part.Data = make([]byte, min(q.maxReply, 1<<20)*3/4-256) // JSON has it in base64
	n, err := io.ReadFull(v.file, part.Data)
	if part.Data = part.Data[:n]; err == nil {
		part.Next, v.Offset = s.keep(v), v.Offset+int64(n)
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return stream.Marshal(q.encoding, part)
}

// keep holds a save until its client comes for the next part, and returns the token for that.
func (s *saver) keep(v *save) string {
	token := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saves[token] = v
	v.idle = time.AfterFunc(saveIdle, func() {
		if s.take(token) != nil {
			_ = v.file.Close() // it cannot fail
		}
	})
	return token
}

func (s *saver) take(token string) *save {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.saves[token]
	if delete(s.saves, token); v != nil {
		v.idle.Stop()
	}
	return v
}

// begin freezes the model once it has learned the input stored so far. If no more comes, it lets the
// labels spread and a job end too, so that the file goes on giving the model's answers.
func (s *saver) begin(ctx context.Context) (*save, error) {
	s.mu.Lock()
	underWay := len(s.saves)
	if s.mu.Unlock(); underWay >= mostSaves {
		return nil, stream.ErrBusy
	}
	input, err := s.store.Input.State(ctx)
	if err != nil {
		return nil, err
	}
	m := s.model
	for began := time.Now(); time.Since(began) < savePatience; {
		if seq := m.progress().Seq; seq > input.LastSeq || seq == input.LastSeq && s.resting.Load() {
			break
		}
		if err := sleep.For(ctx, 5*time.Millisecond); err != nil {
			return nil, err
		}
	}
	v := new(save)
	var c *checkpoint
	m.readLong(func() {
		status := m.learner.Status()
		c, v.Points, v.Labels, v.Seq = m.checkpoint(), uint64(status.Points), status.Labels+status.Resting, m.at.Seq
	})
	v.Lag = max(input.LastSeq, v.Seq) - v.Seq
	// The snapshots and the places in the logs stay behind.
	c.state.Snapshots, c.state.Recovered, c.state.PlaceOffset = nil, recovered{}, c.state.PlaceOffset+v.Seq+1
	head := modelfile.Head{Name: string(s.name), Saved: time.Now().UTC(), Embedder: c.state.Settings.Embedder}
	if head.Service, err = json.Marshal(c.state); err != nil {
		return nil, err
	}
	var w *io.PipeWriter
	v.file, w = io.Pipe()
	go func() { w.CloseWithError(modelfile.Write(w, head, c.learner)) }()
	return v, nil
}
