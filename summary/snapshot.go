package summary

import (
	"bytes"
	"hash/crc32"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/snapshot/hook"
)

// Snapshot is the result of a batch job. Only its Version may be changed.
type Snapshot struct {
	Version uint64 // set by whoever stores it
	Origin         // of its sample
	Figures Figures

	Classes []string // as in its sample
	Anchors *Anchors
	Fitted  []byte // the model, and the labels that it was made from, in wick's own form
}

// Figures describe a snapshot.
type Figures struct {
	Points  int // in the stream so far
	Sampled int
	Labels  int
	Classes int
	Anchors int
	Flagged int     // labels judged wrong
	Error   float64 // on held-out labels; 0 if there were too few
	Metric  Metric
	Dims    int
}

// Classify returns the class of each vector, or "" where the snapshot has none to
// give, and the confidence in it. The vectors must be finite and as wide as the
// sample's. The program must import package job or online.
func (s *Snapshot) Classify(xs []Vector) (classes []string, confidence []float32) {
	if hook.Classify == nil {
		panic("summary: to classify, import package job or online")
	}
	classes, confidence = make([]string, len(xs)), make([]float32, len(xs))
	places, chances := hook.Classify(s.Fitted, s.Anchors.Nodes, xs)
	for i, place := range places {
		if place >= 0 && int(place) < len(s.Classes) {
			classes[i], confidence[i] = s.Classes[place], chances[i]
		}
	}
	return classes, confidence
}

var snapshotFormat = codec.Format{Name: "snapshot", Magic: "wicksnap", Version: 2}

// MarshalBinary returns the snapshot in its stored form.
func (s *Snapshot) MarshalBinary() ([]byte, error) { return snapshotFormat.Marshal(s.code) }

// UnmarshalBinary makes s the snapshot that data was marshalled from.
func (s *Snapshot) UnmarshalBinary(data []byte) error {
	*s = Snapshot{Anchors: new(Anchors)}
	return snapshotFormat.Decode(bytes.NewReader(data), func(c *codec.Coder) {
		if c.Version() > 1 {
			s.code(c)
			return
		}
		s.codeAbout(c)
		s.Anchors.code(c)
		s.Fitted = hook.Format.Frame(1, c.Until(len(data)-crc32.Size))
	})
}

func (s *Snapshot) code(c *codec.Coder) {
	c.Sections(
		codec.Section{Tag: "about", Version: 1, Walk: s.codeAbout},
		codec.Section{Tag: "anchors", Version: 1, Walk: s.Anchors.code},
		codec.Section{Tag: "fitted", Version: 1, Walk: func(c *codec.Coder) { c.Frozen(&s.Fitted) }})
}

func (s *Snapshot) codeAbout(c *codec.Coder) {
	codec.Int(c, &s.Version)
	s.Origin.code(c)
	f := &s.Figures
	c.Count(&f.Points, &f.Sampled, &f.Labels, &f.Classes, &f.Anchors, &f.Flagged, &f.Dims)
	c.Double(&f.Error)
	codec.Text(c, &f.Metric)
	codec.Texts(c, &s.Classes)
}
