// Package online is wick's learner: it answers each point of a stream at once,
// and learns from all of them, labelled or not, in bounded time and memory.
//
// A [Learner] is a deterministic state machine. It has no clock, does no I/O and
// draws on no global randomness, so the same calls give the same answers, however
// the points are packed into them. Its whole state is saved by
// [Learner.Checkpoint] and brought back by [Restore].
//
// A label bears on the very next point, through the sources of evidence that remember
// labels and through their weights. The graph and the fitted sources learn at the end
// of a block. Blocks end at fixed counts of points: after each one at first, and later
// after each few percent of the stream. [Learner.Settle] ends one early, so that labels
// spread on a quiet stream.
//
// The learner is complete by itself, and better with a batch job beside it: when
// [Learner.RebuildDue], give [Learner.Sample] to package job and the resulting
// snapshot to [Learner.Adopt].
package online
