// Package fingerprint tells whether two points have the same values, from a few bits of each.
package fingerprint

// Print is a hash of a point's values, whole or short. The zero Print is no point's.
type Print uint64

// ShortBits is how much of the hash a short print has.
const ShortBits = 20

// New returns the whole print for a hash.
func New(hash uint64) Print { return Print(hash | 1<<63) }

// Short returns what is remembered of p once its point has gone. That can tell two points
// apart, but not pick one out of many.
func (p Print) Short() Print { return p&(1<<ShortBits-1) | 1<<ShortBits }

// IsWhole reports whether p has all of its bits.
func (p Print) IsWhole() bool { return p>>63 == 1 }

// Matches reports whether p and q are of the same values, as far as their bits show.
func (p Print) Matches(q Print) bool {
	if p.IsWhole() && q.IsWhole() {
		return p == q
	}
	return p != 0 && q != 0 && p.Short() == q.Short()
}
