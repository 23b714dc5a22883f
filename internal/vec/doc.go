// Package vec holds the float32 matrix type and the vector kernels.
package vec
