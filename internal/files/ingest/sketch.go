package ingest

import (
	"fmt"
	"slices"
	"strconv"
)

// sketch is a sample of an input's rows that does not depend on their order: the least of their
// hashes. An input that has most of another's rows has most of its sketch. A mark keeps the low half of each.
type sketch struct {
	hashes [6]uint64 // in order
	size   int
}

func (s *sketch) add(hash uint64) {
	if s.size == len(s.hashes) && hash >= s.hashes[s.size-1] {
		return
	}
	if at, found := slices.BinarySearch(s.hashes[:s.size], hash); !found {
		copy(s.hashes[at+1:], s.hashes[at:])
		s.hashes[at], s.size = hash, min(s.size+1, len(s.hashes))
	}
}

// hits counts the sketch's rows among those with the given hashes, which are in order.
func (s *sketch) hits(rows []uint32) (count int) {
	for _, hash := range s.hashes[:s.size] {
		if _, found := slices.BinarySearch(rows, uint32(hash)); found {
			count++
		}
	}
	return count
}

func (s sketch) String() (text string) {
	for _, hash := range s.hashes[:s.size] {
		text += fmt.Sprintf("%08x", uint32(hash))
	}
	return text
}

func parseSketch(text string) (s sketch, err error) {
	for ; len(text) >= 8 && s.size < len(s.hashes) && err == nil; text, s.size = text[8:], s.size+1 {
		s.hashes[s.size], err = strconv.ParseUint(text[:8], 16, 32)
	}
	return s, err
}
