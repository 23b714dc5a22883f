package vec_test

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// The other tests compare instruction sets on one processor. This one compares
// architectures, and releases: a log must replay to the same bits on all of them.
func TestBitsArePinned(t *testing.T) {
	const want = 0x388272d8
	vec.EachLevel(func() {
		rng, x := vec.Seeded(1), vec.NewMatrix(300, 83)
		for i := range x.Data {
			x.Data[i] = float32(rng.IntN(1<<20)-1<<19) / (1 << 19)
		}
		product := vec.NewMatrix(7, 83)
		vec.Mul(product, x.T().Slice(0, 7), x)
		vec.Scale(product.Data, 0.01)
		vec.Root(product.Data)
		vec.Exp(product.Data)
		a, b, c := product.Row(0), product.Row(1), product.Row(2)
		vec.Axpy(a, vec.Dot(b, c), c)
		vec.AddSqDiff(b, c, vec.SqDist(b, c))
		vec.Scale(c, vec.WeightedSqDist(a, b, c)/vec.Sum(a))
		found, foundUncoded := nearest(knn.New(x), x.Slice(0, 20), 5), nearest(knn.New(x.T()), x.T().Slice(0, 9), 2)

		sum := crc32.NewIEEE()
		for _, err := range []error{
			binary.Write(sum, binary.LittleEndian, product.Data),
			binary.Write(sum, binary.LittleEndian, append(found, foundUncoded...)),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := sum.Sum32(); got != want || !vec.Finite(product.Data) {
			t.Errorf("checksum %#x, want %#x", got, want)
		}
	})
}
