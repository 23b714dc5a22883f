package pool

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// LeastRecords is the number of records below which a share of them means nothing.
	LeastRecords = 20
	// keptRecords is the number of records kept: the older ones would hold a tenth of the sums.
	keptRecords = 1024
	// keptClasses is the number of classes whose scores a record keeps.
	keptClasses = 8
)

// Record is what the sources said of a labelled point, before they knew its label.
// It never changes.
type Record struct {
	Number int   // of the point in the stream
	Class  int32 // of its label
	Gap    int   // the points between it and the last label before it

	Classes []int32    // those with the highest scores in all
	Scores  vec.Matrix // a row for each of them, a column a variant

	Answers [Views]Answer // by the weights of the time

	totals []float32 // of each variant's scores for all classes, until the record is added
}

// NewRecord returns the record of the given row of each variant's scores. The first must have rows.
func NewRecord(scores []vec.Matrix, row int) *Record {
	total := make([]float32, scores[0].Cols)
	r := &Record{Classes: make([]int32, 0, keptClasses), totals: make([]float32, len(scores))}
	for v, m := range scores {
		if m.Rows > 0 {
			vec.Axpy(total, 1, m.Row(row))
			r.totals[v] = sum(m.Row(row))
		}
	}
	for len(r.Classes) < keptClasses && vec.Max(total) > 0 {
		class := num.ArgMax(total)
		r.Classes, total[class] = append(r.Classes, int32(class)), 0
	}
	r.Scores = vec.NewMatrix(len(r.Classes), len(scores))
	for k, class := range r.Classes {
		for v, m := range scores {
			if m.Rows > 0 {
				r.Scores.Row(k)[v] = m.Row(row)[class]
			}
		}
	}
	return r
}

// Top returns the class that a variant scored highest, or -1, and that score.
func (r *Record) Top(variant int) (class int32, score float32) {
	class = -1
	for k, c := range r.Classes {
		if s := r.Scores.Row(k)[variant]; s > score {
			class, score = c, s
		}
	}
	return class, score
}

// Add completes a record with the pool's own answers, and then learns from it. It
// declines the record of a class that no source knew while the record is short: the
// first labels only introduce the classes.
func (p *Pool) Add(r *Record, c *Combiner) bool {
	if len(p.records) < LeastRecords && !slices.Contains(r.Classes, r.Class) {
		return false
	}
	asks := [Views]Ask{{p.weights, InOrder}, {p.weights, AnyOrder}, {p.weights, LabelsOnly}, {p.weights, Usual}}
	var kept, all [Views]float32 // the shares must be of all classes, as a point's are
	c.Combine(r.Answers[:], asks[:], len(r.Classes), func(source int, views []int, dst []vec.Matrix) {
		for v, m := range dst {
			v += p.stages[source]
			for i, view := range views[:m.Rows] {
				weight := p.weights.Of[view][v]
				all[view] += weight * r.totals[v]
				for k := range r.Classes {
					m.Row(i)[k] = r.Scores.Row(k)[v]
					kept[view] += weight * m.Row(i)[k]
				}
			}
		}
	})
	r.totals = nil
	for view := range r.Answers {
		vec.Scale(r.Answers[view].Share[:], kept[view]/max(all[view], 1e-30))
		for k, place := range r.Answers[view].Class {
			if place >= 0 {
				r.Answers[view].Class[k] = r.Classes[place]
			}
		}
	}
	p.standIn(r, func(v int) bool { return p.variants[v].Asleep })
	if len(p.records) == keptRecords {
		p.records = slices.Delete(p.records, 0, 1)
	}
	p.records = append(p.records, r)
	p.add(r)
	p.descend(2)
	return true
}

// standIn gives the absent variants the pool's own scores, so that the record says
// nothing for them or against them.
func (p *Pool) standIn(r *Record, absent func(variant int) bool) {
	for k := range r.Classes {
		scores := r.Scores.Row(k)
		pooled := vec.Dot(scores, p.weights.Of[AnyOrder])
		for v := range scores {
			if absent(v) {
				scores[v] = min(pooled, 1)
			}
		}
	}
}

// Records returns the newest records, oldest first. They must not be changed.
func (p *Pool) Records() []*Record { return p.records }

// Revise fits the record to labels that have changed. classOf returns the class that a
// point's label has now, and become the class that another has turned into; either may be -1.
func (p *Pool) Revise(classOf func(number int) int32, become func(class int32) int32) {
	var records []*Record
	changed := false
	for _, r := range p.records {
		class := classOf(r.Number)
		if class != r.Class || slices.ContainsFunc(r.Classes, func(c int32) bool { return become(c) != c }) {
			r, changed = r.revised(class, become), true
		}
		if class >= 0 {
			records = append(records, r)
		}
	}
	if changed {
		p.records = records
		p.recount()
	}
}

func (r *Record) revised(class int32, become func(int32) int32) *Record {
	next := &Record{Number: r.Number, Class: class, Gap: r.Gap, Scores: vec.Matrix{Cols: r.Scores.Cols}, Answers: r.Answers}
	for k, old := range r.Classes {
		if at := slices.Index(next.Classes, become(old)); at >= 0 {
			vec.Axpy(next.Scores.Row(at), 1, r.Scores.Row(k))
		} else if become(old) >= 0 {
			next.Classes = append(next.Classes, become(old))
			next.Scores.Append(r.Scores.Row(k))
		}
	}
	for view := range next.Answers {
		for k, old := range next.Answers[view].Class {
			if old >= 0 {
				next.Answers[view].Class[k] = become(old)
			}
		}
	}
	return next
}

// recount makes the sums and the weights anew from the records.
func (p *Pool) recount() {
	p.clear()
	for _, r := range p.records {
		p.add(r)
	}
	p.Solve()
}

// Errors returns the share of the records that each variant alone got wrong.
func (p *Pool) Errors() []float32 {
	records := p.records
	errors := make([]float32, len(p.variants))
	for _, r := range records {
		for v := range errors {
			if class, _ := r.Top(v); class != r.Class {
				errors[v] += 1 / float32(len(records))
			}
		}
	}
	return errors
}

// CodeRecords stores or restores the records, among the given number of classes. Variants
// are stored by name, so that a release may add, drop and reorder them.
func (p *Pool) CodeRecords(c *codec.Coder, classes int) {
	var stored []string
	if !c.Reading() {
		stored = p.names()
	}
	codec.Texts(c, &stored)
	class := func(class *int32, c *codec.Coder) {
		codec.Int(c, class)
		c.Check(*class >= -1 && int(*class) < classes, "a class does not exist")
	}
	codec.Slice(c, &p.records, func(at **Record, c *codec.Coder) {
		if *at == nil {
			*at = new(Record)
		}
		r := *at
		c.Count(&r.Number, &r.Gap)
		class(&r.Class, c)
		codec.Slice(c, &r.Classes, class)
		c.Matrix(&r.Scores)
		for view := range r.Answers {
			for k := range r.Answers[view].Class {
				class(&r.Answers[view].Class[k], c)
				c.Float(&r.Answers[view].Share[k])
			}
		}
		c.Check(r.Scores.Rows == len(r.Classes) && r.Scores.Cols == len(stored) && !slices.Contains(r.Classes, -1), "a record has the wrong shape")
	})
	if c.Check(len(p.records) <= keptRecords, "there are too many records"); c.Reading() {
		p.rearrange(stored)
	}
}

func (p *Pool) names() (names []string) {
	for _, v := range p.variants {
		names = append(names, v.Name)
	}
	return names
}

// rearrange takes records whose columns are the variants of the given names.
func (p *Pool) rearrange(stored []string) {
	p.Solve()
	for _, r := range p.records {
		scores := vec.NewMatrix(len(r.Classes), len(p.variants))
		for v, variant := range p.variants {
			for k, from := 0, slices.Index(stored, variant.Name); from >= 0 && k < scores.Rows; k++ {
				scores.Row(k)[v] = r.Scores.Row(k)[from]
			}
		}
		r.Scores = scores
		p.standIn(r, func(v int) bool { return !slices.Contains(stored, p.variants[v].Name) })
	}
	p.recount()
}

// CodeWeights stores or restores the sums and the weights, which the records give only
// nearly. It must have a section of its own, and reports whether that was of use.
func (p *Pool) CodeWeights(c *codec.Coder) bool {
	var stored []string
	if !c.Reading() {
		stored = p.names()
	}
	if codec.Texts(c, &stored); !slices.Equal(stored, p.names()) {
		c.Skip()
		return false
	}
	c.Float(&p.gap)
	c.Matrix(&p.gram)
	codec.Numbers(c, &p.target)
	n := len(p.variants)
	for view := range p.fitted {
		codec.Numbers(c, &p.fitted[view])
		c.Check(len(p.fitted[view]) == num.Padded(n), "the weights have the wrong size")
	}
	c.Check(p.gram.Rows == n && p.gram.Cols == num.Padded(n) && len(p.target) == n, "the weights have the wrong size")
	if c.Reading() {
		p.publish()
	}
	return true
}
