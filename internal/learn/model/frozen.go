package model

import (
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Freeze notes that the forest and the network agree with the shares as they are,
// and have learned the given number of labels.
func (m *Model) Freeze(labels int) { m.then, m.known, m.taught = m.shares.Clone(), m.Classes, labels }

// Thaw drops the forest and the network, when the labels that they learned no longer hold.
func (m *Model) Thaw() {
	m.Forest, m.Net, m.then, m.Full = nil, nil, vec.Matrix{}, m.Plain
	clear(m.moved)
}

// noteMoves rates each node from 0, if its shares are much as they were at the
// batch job, to 1, if some class has gained or lost a large part.
func (m *Model) noteMoves(boost []float32, labels int) {
	// The forest and the network know little or nothing of a class that came late.
	late := make([]float32, m.shares.Cols)
	for class, factor := range boost {
		if late[class] = 2 * (1 - 1/factor); class >= m.known {
			late[class] = 3
		}
	}
	// Where classes overlap, new labels tell the kernel much without moving any node far.
	stale := num.Clamp(2*(1-float32(m.taught)/float32(min(labels, KernelLabels)+1))*m.overlap(), 0, 1)
	const low, high = 0.15, 0.4
	for node := range m.moved {
		distance := num.Sqrt(vec.SqDist(m.shares.Row(node), m.then.Row(node)) / 2)
		distance = max(distance, vec.Dot(m.shares.Row(node), late))
		m.moved[node] = num.Clamp((distance-low)/(high-low), stale, 1)
	}
}
