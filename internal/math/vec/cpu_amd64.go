//go:build !purego

package vec

import "golang.org/x/sys/cpu"

const (
	avx2 = plain + 1 + iota
	avx512
	avx512VNNI
)

// codeOffset is added to the codes of an index's rows. The 8-bit dot products of
// amd64 multiply unsigned bytes by signed ones.
const codeOffset = MaxCode

func detect() level {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return plain
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512BW || !x.HasAVX512VL:
		return avx2
	case !x.HasAVX512VNNI:
		return avx512
	}
	return avx512VNNI
}

// panelWidth returns the most columns that mulPanel takes.
func panelWidth() int {
	if active == avx2 {
		return lanes
	}
	return 4 * lanes
}

// Tables that the assembly reads.
//
//nolint:unused // the linter does not read assembly
var (
	tailMask    = [2 * lanes]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}
	laneNumbers = [lanes]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
)
