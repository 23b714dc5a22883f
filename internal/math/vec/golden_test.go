package vec

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
)

// The other tests compare instruction sets on one processor. This one compares
// architectures, and releases: a log must replay to the same bits on all of them.
func TestBitsArePinned(t *testing.T) {
	const want = 0x388272d8
	eachLevel(func() {
		rng, x := seeded(1), NewMatrix(300, 83)
		for i := range x.Data {
			x.Data[i] = float32(rng.IntN(1<<20)-1<<19) / (1 << 19)
		}
		product := NewMatrix(7, 83)
		Mul(product, x.T().Slice(0, 7), x)
		Scale(product.Data, 0.01)
		Root(product.Data)
		Exp(product.Data)
		a, b, c := product.Row(0), product.Row(1), product.Row(2)
		Axpy(a, Dot(b, c), c)
		AddSqDiff(b, c, SqDist(b, c))
		Scale(c, WeightedSqDist(a, b, c)/Sum(a))
		found, foundUncoded := nearest(NewIndex(x), x.Slice(0, 20), 5), nearest(NewIndex(x.T()), x.T().Slice(0, 9), 2)

		sum := crc32.NewIEEE()
		for _, err := range []error{
			binary.Write(sum, binary.LittleEndian, product.Data),
			binary.Write(sum, binary.LittleEndian, append(found, foundUncoded...)),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := sum.Sum32(); got != want || !Finite(product.Data) {
			t.Errorf("level %d: checksum %#x, want %#x", active, got, want)
		}
	})
}
