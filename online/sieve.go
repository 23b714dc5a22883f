package online

import "github.com/cespare/xxhash/v2"

// sieve is a Bloom filter of ids that fits in the cache. It spares most new points a search of the ledger.
type sieve [1 << 14]uint64

// place returns the word, and the two bits in it, for the hash of an id.
func (s *sieve) place(key uint64) (*uint64, uint64) {
	return &s[key>>50], 1<<(key>>44%64) | 1<<(key>>38%64)
}

func (s *sieve) add(id string) {
	word, bits := s.place(xxhash.Sum64String(id))
	*word |= bits
}

func (s *sieve) mayHave(key uint64) bool {
	word, bits := s.place(key)
	return *word&bits == bits
}
