package natsd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// This also pins the layout of the server's files, which salvage must know.
func TestAFlippedBitCostsOneMessageAtMost(t *testing.T) {
	const messages = 8
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func(dir string) (jetstream.JetStream, jetstream.Stream, func()) {
		s, err := Start(Options{Dir: dir, NoSync: true})
		check(err)
		nc, err := s.Connect()
		check(err)
		js, err := jetstream.New(nc)
		check(err)
		stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S"})
		check(err)
		return js, stream, func() {
			nc.Close()
			check(s.Close())
		}
	}
	dir := t.TempDir()
	js, _, stop := open(dir)
	for i := range messages {
		msg := &nats.Msg{Subject: "S", Data: fmt.Append(nil, i+1)}
		if i%2 == 1 {
			msg.Header = nats.Header{"A": {"b"}}
		}
		_, err := js.PublishMsg(t.Context(), msg)
		check(err)
	}
	stop()
	path := filepath.Join(dir, "jetstream/$G/streams/S/msgs/1.blk")
	block, err := os.ReadFile(path)
	check(err)

	rng := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		damaged, at := slices.Clone(block), rng.IntN(len(block))
		damaged[at] ^= 1 << rng.IntN(8)
		check(os.WriteFile(path, damaged, 0o600))
		check(os.Remove(filepath.Join(filepath.Dir(path), "index.db"))) // as after a kill
		_, stream, stop := open(dir)
		sound := 0
		for seq := uint64(1); seq <= messages; seq++ {
			if msg, err := stream.GetMsg(t.Context(), seq); err == nil && string(msg.Data) == fmt.Sprint(seq) {
				sound++
			}
		}
		if last := stream.CachedInfo().State.LastSeq; sound < messages-1 || last != messages {
			t.Errorf("with byte %d of %d flipped, %d messages are sound and the last is %d", at, len(block), sound, last)
		}
		stop()
	}
}
