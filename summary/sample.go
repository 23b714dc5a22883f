package summary

import (
	"bytes"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/packed"
)

// Origin says where in a learner's life a sample was taken.
type Origin struct {
	Points  int // learned by then
	Changes int // made to the labels by then
	Era     int // rises when labels change their meaning
}

// Sample is all that a batch job reads: a bounded sample of the stream, and every
// live label. Its vectors are raw, so that the job can choose the metric afresh.
// It must not be changed.
type Sample struct {
	Origin
	// AdoptBy is the count of points at which a learner that waits for its jobs
	// should adopt this one's snapshot.
	AdoptBy int

	Width int
	// Named says that the values have names, and Late that the first point had no vector.
	// With either, or with fields, Rows holds records in wick's own form.
	Named, Late bool
	Metric      Metric
	MaxNodes    int
	Seed        uint64
	// VerdictsOnly says that the learner will take only the labels' verdicts.
	VerdictsOnly bool

	Rows    [][]byte // packed vectors
	Classes []string // "" for a place that no class with labels has
	Labels  []SampleLabel
}

// SampleLabel is a live label, and its point.
type SampleLabel struct {
	Serial    int   // rises from each label to the next
	Number    int   // of its point in the stream
	Class     int32 // a place in Classes
	Row       []byte
	Weight    float32
	Confirmed bool
}

var sampleFormat = codec.Format{Name: "sample", Magic: "wicksamp", Version: 2}

// MarshalBinary returns the sample in its stored form.
func (s *Sample) MarshalBinary() ([]byte, error) { return sampleFormat.Marshal(s.code) }

// UnmarshalBinary makes s the sample that data was marshalled from.
func (s *Sample) UnmarshalBinary(data []byte) error {
	*s = Sample{}
	return sampleFormat.Decode(bytes.NewReader(data), s.code)
}

func (o *Origin) code(c *codec.Coder) { c.Count(&o.Points, &o.Changes, &o.Era) }

func (s *Sample) code(c *codec.Coder) {
	s.Origin.code(c)
	c.Count(&s.AdoptBy, &s.Width, &s.MaxNodes)
	codec.Text(c, &s.Metric)
	codec.Int(c, &s.Seed)
	c.Bool(&s.VerdictsOnly)
	row := func(row *[]byte, c *codec.Coder) { packed.Code(c, row, s.Width) }
	if c.Version() > 1 {
		c.Bool(&s.Named, &s.Late)
		row = func(row *[]byte, c *codec.Coder) { c.Frozen(row) } // a job reads any bytes safely
	}
	codec.Slice(c, &s.Rows, row)
	codec.Texts(c, &s.Classes)
	codec.Slice(c, &s.Labels, func(l *SampleLabel, c *codec.Coder) {
		c.Count(&l.Serial, &l.Number)
		codec.Int(c, &l.Class)
		row(&l.Row, c)
		c.Float(&l.Weight)
		c.Bool(&l.Confirmed)
		c.Check(l.Class >= 0 && int(l.Class) < len(s.Classes), "a label's class does not exist")
	})
	c.Check(s.Metric.Known() && s.MaxNodes > 0, "the settings are unknown")
}
