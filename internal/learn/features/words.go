package features

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// longestWord is in bytes. The rest of a longer one is a word of its own.
const longestWord = 48

// fold appends text to dst in lower case, with each letter in its one usual form.
func fold(dst, text []byte) []byte {
	for i, c := range text {
		if c >= utf8.RuneSelf {
			from := max(i-1, 0) // an accent belongs to the letter before it
			dst = dst[:len(dst)-(i-from)]
			for _, r := range string(norm.NFKC.Bytes(text[from:])) {
				if r == '’' {
					r = '\''
				}
				dst = utf8.AppendRune(dst, unicode.ToLower(r))
			}
			break
		}
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// A class says how a character takes part in words.
type class uint8

const (
	gap      class = iota
	letter         // a run of them is a word
	symbol         // a word by itself
	unspaced       // of a script without spaces, so each one and each pair is a word
)

var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func classOf(r rune) class {
	switch {
	case r == 'ー' || unicode.In(r, unspacedScripts...):
		return unspaced
	case unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '\'':
		return letter
	case unicode.IsSymbol(r) || r == '?' || r == '!' || r == '%' || r == '@' || r == '#':
		return symbol
	}
	return gap
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for c := range classes {
		classes[c] = classOf(rune(c))
	}
	return classes
}()

func nextClass(text []byte) (c class, size int) {
	if text[0] < utf8.RuneSelf {
		return asciiClasses[text[0]], 1
	}
	r, size := utf8.DecodeRune(text)
	return classOf(r), size
}

// words yields the words of folded text, which share its memory.
func words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at, before := 0, -1; at < len(text); {
			c, size := nextClass(text[at:])
			end := at + size
			for c == letter && end < len(text) && end-at < longestWord {
				next, size := nextClass(text[end:])
				if next != letter {
					break
				}
				end += size
			}
			if c != gap && !yield(text[at:end]) || c == unspaced && before >= 0 && !yield(text[before:end]) {
				return
			}
			if before = -1; c == unspaced {
				before = at
			}
			at = end
		}
	}
}

// appendGrams appends the hashes of a word's runs of 3 to 5 characters, counting a
// space at each end.
func appendGrams(dst []uint64, word []byte) []uint64 {
	const shortest, longest, prime = 3, 5, 0x100000001b3
	runes := append(make([]rune, 0, longestWord+8), ' ')
	for _, r := range string(word) {
		runes = append(runes, r)
	}
	runes = append(runes, ' ')
	for i := range runes {
		hash := uint64(0xcbf29ce484222325)
		for n, r := range runes[i:min(i+longest, len(runes))] {
			if hash = (hash ^ uint64(r)) * prime; n+1 >= shortest {
				dst = append(dst, hash)
			}
		}
	}
	return dst
}
