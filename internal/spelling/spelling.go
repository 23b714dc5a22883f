// Package spelling finds class names that may be slips for one another.
package spelling

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// leastForTypo is the length below which names one letter apart are usually two words, as cat and car are.
const leastForTypo = 5

// Closest returns the first of names that differs from name only in letter case, spacing, a plural or
// one mistyped letter. It returns "" if there is none, or if name is itself among them.
func Closest(name string, names []string) string {
	if slices.Contains(names, name) {
		return ""
	}
	own, closest := plain(name), ""
	for _, other := range names {
		switch theirs := plain(other); {
		case slices.Equal(own, theirs):
			return other
		case closest == "" && oneSlip(own, theirs):
			closest = other
		}
	}
	return closest
}

// plain drops letter case and what parts words. Signs and points stay in a name with digits.
func plain(name string) []rune {
	separators := " _-."
	if strings.ContainsFunc(name, unicode.IsDigit) {
		separators = " _"
	}
	letters := []rune(strings.ToLower(norm.NFKC.String(name)))
	return slices.DeleteFunc(letters, func(c rune) bool { return strings.ContainsRune(separators, c) })
}

// oneSlip reports whether one letter is added, changed, or swapped with the next.
func oneSlip(a, b []rune) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) >= 3 && len(b) == len(a)+1 && b[len(a)] == 's' && slices.Equal(a, b[:len(a)]) {
		return true
	}
	if len(b) < leastForTypo {
		return false
	}
	for len(a) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if slices.ContainsFunc(slices.Concat(a, b), func(c rune) bool { return !unicode.IsLetter(c) }) { // level1 and level2
		return false
	}
	return len(b) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
