//go:build purego || !(amd64 || arm64)

package vec

const codeOffset = 0

func detect() level { return plain }

func panelWidth() int { return 4 * lanes }
