//go:build !purego

package vec

import "golang.org/x/sys/cpu"

const (
	neon = plain + 1 + iota
	neonDot
)

// codeOffset is 0 because NEON's 8-bit dot product is of signed bytes.
const codeOffset = 0

func detect() level {
	if cpu.ARM64.HasASIMDDP {
		return neonDot
	}
	return neon
}

func panelWidth() int { return lanes }
