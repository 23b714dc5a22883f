// Package online is wick's learner: it answers each point of a stream at once,
// and learns from all of them, labelled or not, in bounded time and memory.
//
// A [Learner] is a deterministic state machine. It has no clock, does no I/O and
// draws on no global randomness, so the same calls give the same answers, however
// the points are packed into them. Its whole state is saved by
// [Learner.Checkpoint] and brought back by [Restore].
//
// Points are answered by the model as it stood at the start of their block, and
// learned from at its end. Blocks end at fixed counts of points: after each one
// at first, and later after each few percent of the stream. [Learner.Settle]
// ends one early, so that labels take effect on a quiet stream.
//
// The learner is complete by itself, and better with a batch job beside it: when
// [Learner.RebuildDue], give [Learner.Sample] to package job and the resulting
// snapshot to [Learner.Adopt].
package online
