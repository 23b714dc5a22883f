package online_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

var addGolden = flag.Bool("add-golden", false, "write the golden files that are missing")

// golden returns a stored file that every later release must open. It is made only
// if it is missing, and only on request: a golden file is never rewritten.
func golden(t testing.TB, name string, create func() []byte) []byte {
	t.Helper()
	path := filepath.Join("..", "testdata", "golden", name)
	if _, err := os.Stat(path); err != nil && *addGolden {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, create(), 0o644))
	}
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// goldenData has classes that lie far apart: class c is near 4 in feature c.
func goldenData() synth.Data {
	return synth.Blobs(1100, [][]float32{{4, 0, 0, 0}, {0, 4, 0, 0}, {0, 0, 4, 0}}, 0.5, 1)
}

// goldenLearner has something in every part of its state.
func goldenLearner(t testing.TB, config online.Config) *online.Learner {
	config.MaxNodes, config.Window = 16, 100
	l := newLearner(t, config)
	points := asStream(goldenData(), 25)
	learn(t, l, points[:1090])
	rebuild(t, l)
	l.Learn(nil, points[1090:])
	give(t, l, "later", "2", online.Waiting)
	return l
}

func goldenStates(t testing.TB) [][]byte {
	return [][]byte{
		golden(t, "learner-v1.bin", func() []byte { return saved(t, goldenLearner(t, online.Config{})) }),
		golden(t, "learner-buffer-gradient-v1.bin", func() []byte {
			return saved(t, goldenLearner(t, online.Config{Summary: online.Buffer, Update: online.Gradient}))
		}),
	}
}

func goldenSnapshot(t testing.TB) []byte {
	return golden(t, "snapshot-v1.bin", func() []byte {
		// Wide enough to have a projection, and narrow enough to have a forest.
		d := synth.Blobs(1100, [][]float32{make([]float32, 64), slices.Repeat([]float32{2}, 64)}, 0.5, 1)
		l := newLearner(t, online.Config{MaxNodes: 16})
		learn(t, l, asStream(d, 25))
		s, err := job.Run(t.Context(), l.Sample())
		check(t, err)
		data, err := s.MarshalBinary()
		check(t, err)
		return data
	})
}

func goldenSample(t testing.TB) []byte {
	return golden(t, "sample-v1.bin", func() []byte {
		data, err := taught(t, pets(1)).Sample().MarshalBinary()
		check(t, err)
		return data
	})
}

func TestGoldenStatesOpenWhole(t *testing.T) {
	for _, state := range goldenStates(t) {
		l, err := online.Restore(bytes.NewReader(state))
		check(t, err)
		if s := l.Status(); s.Points != 1100 || s.Labels != 44 || s.Waiting != 1 || s.Width != 4 {
			t.Errorf("the status is %+v", s)
		}
		wantClass(t, l, "1", 0, 4, 0, 0)
		give(t, l, "1095", "0", online.Applied)
		if a := learn(t, l, []online.Point{{ID: "later", X: at(0, 0, 4, 0)}})[0]; a.Label != "2" || a.Outcome != online.Applied {
			t.Errorf("the waiting label's point got %+v", a)
		}
	}
}

func TestGoldenSnapshotAndSampleOpenWhole(t *testing.T) {
	var s summary.Snapshot
	check(t, s.UnmarshalBinary(goldenSnapshot(t)))
	xs := []online.Vector{at(slices.Repeat([]float32{2.5, 1.5}, 32)...), at(slices.Repeat([]float32{0.5, -0.5}, 32)...)}
	if classes, _ := s.Classify(xs); !slices.Equal(classes, []string{"1", "0"}) || s.Figures.Labels != 44 {
		t.Errorf("the snapshot answers %q, and has the figures %+v", classes, s.Figures)
	}
	var sample summary.Sample
	check(t, sample.UnmarshalBinary(goldenSample(t)))
	made, err := job.Run(t.Context(), &sample)
	check(t, err)
	if classes, _ := made.Classify([]online.Vector{at(9, 1)}); classes[0] != "dog" || len(sample.Rows) != 200 {
		t.Errorf("a job on the sample of %d answers %q", len(sample.Rows), classes)
	}
}

func TestAStoredSnapshotIsAdoptedAlike(t *testing.T) {
	l := taught(t, asStream(wideBlobs(4200), 40))
	twin := restored(t, l)
	s, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	data, err := s.MarshalBinary()
	check(t, err)
	var stored summary.Snapshot
	check(t, stored.UnmarshalBinary(data))
	_, err = l.Adopt(s, false)
	check(t, err)
	_, err = twin.Adopt(&stored, false)
	check(t, err)
	if !bytes.Equal(saved(t, l), saved(t, twin)) {
		t.Error("the states differ")
	}
}

func TestDamageIsNoticed(t *testing.T) {
	state := goldenStates(t)[0]
	for at := 0; at < len(state); at += 1 + at/8 {
		flipped := bytes.Clone(state)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{state[:at], flipped, append(bytes.Clone(state), 0)} {
			if _, err := online.Restore(bytes.NewReader(damaged)); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", at)
			}
		}
	}
}

// patched overwrites part of a file and mends its checksum, so that what is tested
// is the reader's own care.
func patched(file []byte, at uint32, patch []byte) []byte {
	body := bytes.Clone(file[:len(file)-crc32.Size])
	copy(body[int(at)%len(body):], patch)
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func FuzzRestore(f *testing.F) {
	states := goldenStates(f)
	for at := range uint32(60) {
		f.Add(at%2 == 0, at*at*at/4, []byte{byte(7 * at)})
	}
	f.Fuzz(func(t *testing.T, first bool, at uint32, patch []byte) {
		state := states[1]
		if first {
			state = states[0]
		}
		if l, err := online.Restore(bytes.NewReader(patched(state, at, patch))); err == nil {
			l.Status()
			l.Labels()
			restored(t, l)
		}
	})
}

func FuzzSnapshotAndSample(f *testing.F) {
	snapshot, sample := goldenSnapshot(f), goldenSample(f)
	for at := range uint32(60) {
		f.Add(at*at*at/2, []byte{byte(7 * at)})
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		var s summary.Snapshot
		if s.UnmarshalBinary(patched(snapshot, at, patch)) == nil {
			s.Classify([]online.Vector{{Floats: make([]float32, 64)}})
		}
		var p summary.Sample
		if p.UnmarshalBinary(patched(sample, at, patch)) == nil {
			_, err := p.MarshalBinary()
			check(t, err)
		}
	})
}

// withLaterSection gives the first section of the given tag the next version.
func withLaterSection(t *testing.T, state []byte, tag string) []byte {
	t.Helper()
	head := append(binary.AppendVarint(nil, int64(len(tag))), tag...)
	at := bytes.Index(state, head) + len(head)
	version := state[at]/2 + 1
	_, size := binary.Varint(state[at+2:])
	_, sum := binary.Varint(state[at+2+size:])
	later := binary.AppendVarint(nil, int64(crc32.Checksum(fmt.Append(nil, tag, " ", version), crc32.MakeTable(crc32.Castagnoli))))
	for len(later) < sum { // a varint may be padded
		later[len(later)-1] |= 0x80
		later = append(later, 0)
	}
	return patched(patched(state, uint32(at), []byte{2 * version}), uint32(at+2+size), later)
}

func TestWhatIsDerivedIsMadeAgainIfItCannotBeRead(t *testing.T) {
	d := wideBlobs(2400)
	points := asStream(d, 20)
	l := taught(t, points[:2000])
	rebuild(t, l)
	l.Learn(nil, points[2000:2030])
	for _, tag := range []string{"model", "graph", "network", "kernel", "weights", "policy"} {
		again, err := online.Restore(bytes.NewReader(withLaterSection(t, saved(t, l), tag)))
		check(t, err)
		if s := again.Status(); s.Points != 2030 || s.Labels != l.Status().Labels || !again.RebuildDue() {
			t.Errorf("without the %s, the status is %+v", tag, s)
		}
		if rate := errorRate(again.Learn(nil, points[2030:]), d.Labels[2030:]); rate > 0.02 {
			t.Errorf("without the %s, the error is %.3f", tag, rate)
		}
	}
	if _, err := online.Restore(bytes.NewReader(withLaterSection(t, saved(t, l), "window"))); !errors.Is(err, codec.ErrLater) {
		t.Errorf("with a window of a later version: %v", err)
	}
}
