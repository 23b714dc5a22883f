// Package testdata embeds the sample that replay shows when it is given no data:
// the 10,000 test images of MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges.
package testdata

import _ "embed" // for the files below

// MNISTImages and MNISTLabels are gzipped IDX files, as their authors published them.
var (
	//go:embed mnist/t10k-images-idx3-ubyte.gz
	MNISTImages []byte
	//go:embed mnist/t10k-labels-idx1-ubyte.gz
	MNISTLabels []byte
)
