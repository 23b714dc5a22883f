// Package harness runs the learner command as real processes on loopback, to
// try it under faults and to measure it. It has only tests and benchmarks, which
// need Linux. docs/operations.md gives the commands.
package harness
