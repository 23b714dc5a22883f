// Package vec holds the float32 matrix type and the vector kernels.
//
// The kernels are generated assembly for AVX2, AVX-512 and NEON, chosen when the
// program starts. Each has a plain Go twin, which other processors use, as does
// any build with the tag purego. They are far slower.
//
// # Same bits everywhere
//
// Every function here gives the same bits with every instruction set and in plain
// Go, however its rows are batched. The exceptions are which NaN stands for an
// undefined result, and the sign of a zero from Max. This holds because the order
// of arithmetic is fixed:
//
//   - A product that is added to something is fused with the addition.
//   - An element of a matrix product adds its terms one by one, first to last.
//   - A sum over a slice runs in 64 interleaved lanes while 64 values remain, and
//     then in 16. Lanes are added by halves: the upper onto the lower. A very
//     long slice is summed so in pieces, which are added in order.
//
// The promise ends at the package's edge: the compiler fuses the arithmetic of
// ordinary Go code on arm64, and does not on amd64.
//
// Functions panic if shapes do not match. Only Parallel and Together use more than one core.
package vec

//go:generate go run -C gen .
