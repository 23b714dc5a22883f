// Package hook is what package summary knows of a snapshot's fitted part, so that it
// need not import the classifier.
package hook

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/vec"
)

// Format is that of the fitted part. Its version 1 is the end of a snapshot of version 1.
var Format = codec.Format{Name: "snapshot's model", Magic: "wickmodl", Version: 2}

// Classify is set by package snapshot, which packages job and online import. It returns
// each vector's class, or -1, and the confidence in it; or nil, if fitted is unreadable.
var Classify func(fitted []byte, nodes vec.Matrix, xs []vec.Vector) ([]int32, []float32)
