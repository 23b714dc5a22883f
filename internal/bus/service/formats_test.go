package service

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// golden returns the service's part of a checkpoint, from a file that is never to
// be changed, and a learner's part to follow it.
func golden() (head, learner []byte) {
	var rest bytes.Buffer
	must(must(online.New(online.Config{})).Checkpoint().WriteTo(&rest))
	return must(os.ReadFile("testdata/checkpoint-head-v1.bin")), rest.Bytes()
}

func TestGoldenCheckpoint(t *testing.T) {
	head, learner := golden()
	whole := slices.Concat(head, learner)
	want := state{
		Settings: settings{"e5", online.Config{
			Summary: online.Buffer, Update: online.Gradient, Metric: "unit", Width: 2, Seed: 3, Precision: 0.9,
			Window: 10, MaxNodes: 16, MaxLabels: 11, MaxClasses: 12, MaxWaiting: 13,
		}},
		Rejected: 4, Version: 5,
		Snapshots: []storedSnapshot{{store.Object{Name: store.Name{Kind: store.KindSnapshot, Epoch: 1, Serial: 6}, Size: 2048}, stream.Snapshot{
			Version: 5, Created: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Bytes: 2048, Declined: "worse",
			Points: 900, Sampled: 800, Labels: 6, Classes: 2, Anchors: 100, Flagged: 1, Error: new(0.25), Metric: "unit", Dims: 2,
		}}},
		Marks: marks.Table{
			Marks:   []marks.Mark{{Key: "k", Value: "v", Refusals: marks.Refusals{Duplicates: 1, Rejected: 2, Example: "a: bad"}}},
			Dropped: 3, Open: marks.Refusals{Duplicates: 4},
		},
	}
	var rewritten bytes.Buffer
	must(must(readCheckpoint(bytes.NewReader(whole))).checkpoint().WriteTo(&rewritten))
	wantCheckpoint(t, whole, want)
	wantCheckpoint(t, rewritten.Bytes(), want)
}

func wantCheckpoint(t *testing.T, whole []byte, want state) {
	if m := must(readCheckpoint(bytes.NewReader(whole))); !reflect.DeepEqual(m.state, want) {
		t.Errorf("read %+v", m.state)
	}
	for i := range whole {
		if _, err := readCheckpoint(bytes.NewReader(whole[:i])); err == nil {
			t.Fatalf("the first %d bytes passed for a checkpoint", i)
		}
		whole[i] ^= 1
		if _, err := readCheckpoint(bytes.NewReader(whole)); err == nil {
			t.Fatalf("a flipped bit in byte %d went unseen", i)
		}
		whole[i] ^= 1
	}
	whole[len(checkpointFormat.Magic)] = byte(checkpointFormat.Version + 1)
	if _, err := readCheckpoint(bytes.NewReader(whole)); !errors.Is(err, store.ErrLater) {
		t.Errorf("a later format gave %v", err)
	}
}

// FuzzReadCheckpoint mends the checksum, so that it reaches what lies behind.
func FuzzReadCheckpoint(f *testing.F) {
	head, learner := golden()
	f.Add(head)
	const size = 20 // of the head of version 1
	f.Fuzz(func(t *testing.T, head []byte) {
		if head = bytes.Clone(head); len(head) >= size {
			binary.LittleEndian.PutUint32(head[size-4:], crc32.Checksum(head[size:], crc32.MakeTable(crc32.Castagnoli)))
		}
		m, err := readCheckpoint(bytes.NewReader(append(head, learner...)))
		if err != nil {
			return
		}
		if _, err := m.checkpoint().WriteTo(io.Discard); err != nil {
			t.Errorf("what was read cannot be written: %v", err)
		}
	})
}

// FuzzInput wants any message to be passed whole, with a result for each entry,
// and to leave a model that can be saved and restored.
func FuzzInput(f *testing.F) {
	f.Add(uint8(0), []byte(`[{"x":[1e30,-1e30],"label":"cat","embedder":"e"},{"id":"p1","x":"AACAPwAAAEA=","label":1.0}]`))
	f.Add(uint8(0), stream.AppendPoints(nil, stream.MsgPack, pets(100, 3)))
	f.Add(uint8(1), []byte(`[{"id":"p0","label":null},{"id":"p2","label":"dog","source":"a"},{"id":"z","label":"x"}]`))
	f.Add(uint8(2), []byte(`[{"op":"rename","from":"cat","to":"dog"},{"op":"erase","id":"p1"},{"op":"withdraw","source":"a"},{"op":"confirm","id":"p3"}]`))
	before, after := stream.AppendPoints(nil, stream.MsgPack, pets(0, 20)), stream.AppendPoints(nil, stream.MsgPack, pets(20, 10))
	f.Fuzz(func(t *testing.T, topic uint8, body []byte) {
		var b batch
		subjects := name.InputSubjects()
		b.decode(store.Message{Seq: 1, Subject: subjects[0], Data: before})
		b.decode(store.Message{Seq: 2, Subject: subjects[int(topic)%len(subjects)], Data: body})
		b.decode(store.Message{Seq: 3, Subject: subjects[0], Data: after})
		m := must(newModel(settings{}))
		var results []result
		for rest := b.entries; len(rest) > 0; {
			rest = rest[m.learn(&results, rest):]
		}
		if m.at.Position != (store.Position{Seq: 3}) || len(results) != len(b.entries) {
			t.Fatalf("%d entries gave %d results, and end at %+v", len(b.entries), len(results), m.at)
		}
		var saved bytes.Buffer
		must(m.checkpoint().WriteTo(&saved))
		if restored := must(readCheckpoint(&saved)); restored.Settings != m.Settings {
			t.Errorf("the settings %+v came back as %+v", m.Settings, restored.Settings)
		}
	})
}
