// Package linalg holds the dense linear algebra that is built on package vec's
// matrix product. All but Gaussian use every core on large inputs. No result
// depends on the number of cores or, on amd64, on the instruction set.
package linalg
