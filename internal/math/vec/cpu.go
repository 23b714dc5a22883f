package vec

// A level is an instruction set. A processor that has one has all below it.
type level int

const plain level = 0

// active is the level whose kernels run. Only tests change it.
var active = detect()

// Lanes is the number of values that kernels treat as one vector, whatever the
// width of the processor's registers.
const (
	Lanes = 16
	lanes = Lanes
)

// PieceLen is the most values of a slice that one call of a kernel is given.
// Assembly cannot be preempted, so a long call would hold up the garbage collector.
const PieceLen = 1 << 15

// piece returns the piece of s that starts at i.
func piece[T any](s []T, i int) []T { return s[i:min(i+PieceLen, len(s))] }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
