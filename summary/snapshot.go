package summary

import (
	"bytes"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
)

// Snapshot is the result of a batch job. Only its Version may be changed.
type Snapshot struct {
	Version uint64 // set by whoever stores it
	Origin         // of its sample
	Figures Figures

	Classes  []string // by the model's columns
	Anchors  *Anchors
	Model    *model.Model
	Verdicts []LabelVerdict // in order of serial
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

// LabelVerdict is what the other labels say of one label.
type LabelVerdict struct {
	Serial int
	model.Verdict
}

// Classify returns the class of each vector, or "" where the snapshot has none to
// give, and the confidence in it. The vectors must be finite and as wide as the
// sample's.
func (s *Snapshot) Classify(xs []Vector) (classes []string, confidence []float32) {
	classes, confidence = make([]string, len(xs)), make([]float32, len(xs))
	var batch model.Batch
	for from := 0; from < len(xs); from += 8192 {
		part := xs[from:min(from+8192, len(xs))]
		batch.Clear()
		s.Model.Answer(batch.Extend(len(part), s.Model.Space.Dims), packed.Vectors(part, s.Model.Space.Width), nil)
		for i, r := range batch.Results {
			if r.Doubt == model.Sure && r.Oddness <= 1 && r.Class[0] >= 0 {
				classes[from+i], confidence[from+i] = s.Classes[r.Class[0]], r.Chance[0]
			}
		}
	}
	return classes, confidence
}

var snapshotFormat = codec.Format{Name: "snapshot", Magic: "wicksnap", Version: 1}

// MarshalBinary returns the snapshot in its stored form.
func (s *Snapshot) MarshalBinary() ([]byte, error) { return snapshotFormat.Marshal(s.code) }

// UnmarshalBinary makes s the snapshot that data was marshalled from.
func (s *Snapshot) UnmarshalBinary(data []byte) error {
	*s = Snapshot{Anchors: new(Anchors), Model: new(model.Model)}
	return snapshotFormat.Decode(bytes.NewReader(data), s.code)
}

func (s *Snapshot) code(c *codec.Coder) {
	codec.Int(c, &s.Version)
	s.Origin.code(c)
	f := &s.Figures
	c.Count(&f.Points, &f.Sampled, &f.Labels, &f.Classes, &f.Anchors, &f.Flagged, &f.Dims)
	c.Double(&f.Error)
	codec.Text(c, &f.Metric)
	codec.Texts(c, &s.Classes)

	s.Anchors.code(c)
	s.Model.Code(c, s.Anchors.Nodes)
	codec.Slice(c, &s.Verdicts, func(v *LabelVerdict, c *codec.Coder) {
		c.Count(&v.Serial)
		v.Code(c, len(s.Classes))
	})
	c.Check(s.Model.Classes == len(s.Classes), "the model does not have the snapshot's classes")
}
