package vec

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
)

func TestTranspose(t *testing.T) {
	for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 5}, {5, 1}, {37, 18}, {9, 135}} {
		m := normal(seeded(1), shape[0], shape[1])
		transposed := Matrix{m.Cols, m.Rows, sameAtEachLevel(t, "T", func() []float32 { return m.T().Data })}
		for i, v := range m.Data {
			if transposed.Row(i % m.Cols)[i/m.Cols] != v {
				t.Fatalf("%v: value %d is misplaced", shape, i)
			}
		}
		if !reflect.DeepEqual(transposed.T(), m) {
			t.Errorf("%v: transposing twice changed the matrix", shape)
		}
	}
}

func TestAppendToASliceLeavesItsMatrixAlone(t *testing.T) {
	var m Matrix
	m.Append([]float32{1, 2})
	m.Append([]float32{3, 4})
	top := m.Slice(0, 1)
	top.Append([]float32{5, 6})
	if !reflect.DeepEqual([]Matrix{m, top}, []Matrix{{2, 2, []float32{1, 2, 3, 4}}, {2, 2, []float32{1, 2, 5, 6}}}) {
		t.Errorf("got %v and %v", m, top)
	}
	mustPanic(t, "appending a longer row", func() { m.Append([]float32{1, 2, 3}) })
}

func TestParallelPiecesDoNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 9} {
		runtime.GOMAXPROCS(cores)
		for n, want := range map[int][]int{0: {0, 0, 0}, 4: {4, 0, 0}, 8: {4, 4, 0}, 9: {4, 4, 1}} {
			got := make([]int, 3)
			Parallel(n, 4, func(from, to int) { got[from/4] += to - from })
			if !slices.Equal(got, want) {
				t.Errorf("%d items on %d cores came in pieces of %v", n, cores, got)
			}
		}
	}
}
