package cli

import "os"

// SameFile reports whether two paths lead to one file, as when an output would overwrite an input.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
