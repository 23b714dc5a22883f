package model

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/summary"
)

// fixture is a lesson that every source can learn from, and points that it has not seen.
type fixture struct {
	lesson evidence.Lesson
	later  []*evidence.Label // on the first of the points, with the wrong classes
	points evidence.Points
	truth  []int32
}

func newFixture(t *testing.T) *fixture {
	const sampled, labelled, unseen, classes = 1200, 60, 100, 3
	d := synth.Blobs(sampled+unseen, synth.Centers(classes, 80, 1), 1, 1)
	all := packed.Vectors(d.Vectors(), d.X.Cols)
	m := New(space.Fit(all.Slice(0, sampled), space.Unit, nil, 1), NewPool())
	embedded := m.Space.EmbedAll(all)
	sample := embedded.Slice(0, sampled)
	m.Index.Reset(vec.Select(sample, num.Spread(sampled, 100)))
	anchors, _ := summary.Wire(&m.Index, sample)
	graph := summary.TreeOver(anchors, 100, 1)

	f := new(fixture)
	teacher, agr := vec.NewMatrix(sampled, num.Padded(classes)), vec.NewMatrix(100, num.Padded(classes))
	var labels []*evidence.Label
	for i, x := range d.Vectors() {
		class, _ := strconv.Atoi(d.Labels[i])
		label := &evidence.Label{Class: int32(class), Turn: len(labels), Number: i, Row: packed.New(x), Weight: 1, Trust: 1}
		switch {
		case i < labelled:
			labels = append(labels, label)
			fallthrough
		case i < sampled:
			teacher.Row(i)[class], agr.Row(i / (sampled / 100))[class] = 4, agr.Row(i / (sampled / 100))[class]+num.Clamp(float32(1-i%(sampled/100)), 0, 1)
		case i < sampled+10:
			label.Class = (label.Class + 1) % classes
			labels = append(labels, label)
			fallthrough
		default:
			f.truth = append(f.truth, int32(class))
		}
	}
	num.Pad(teacher, classes)
	m.Place(labels)
	f.lesson, f.later = *m.Lesson(classes), labels[labelled:]
	l := &f.lesson
	l.Graph, l.Far, l.Usual, l.Weight, l.Effort = graph, graph.Far(), graph.Scale().Usual, 1, evidence.Afresh
	l.Labels, l.Spread, l.Changes = labels[:labelled], labels[:labelled], labelled
	l.Sizes = evidence.SizesOf(l.Labels, classes)
	l.Job = &evidence.Job{Context: t.Context(), Raw: all.Slice(0, sampled), Points: sample, Teacher: teacher, Spacing: l.Usual, AGR: agr}
	l.Block = &evidence.Block{Graph: graph, Points: sample, Fresh: labelled}
	f.points = evidence.Points{Raw: all.Slice(sampled, all.Len), Embedded: embedded.Slice(sampled, all.Len)}
	f.points.Links = diffuse.LocateAll(f.points.Embedded, &m.Index)
	return f
}

// scores returns each variant's scores for the points in [from, to), by the labels before a turn.
func (f *fixture) scores(s evidence.Source, from, to, turn, columns int) []vec.Matrix {
	p := evidence.Points{
		Raw: f.points.Raw.Slice(from, to), Embedded: f.points.Embedded.Slice(from, to), Links: f.points.Links[from:to],
		Turns: slices.Repeat([]evidence.Turns{{Known: turn, Before: turn}}, to-from),
	}
	dst := make([]vec.Matrix, len(s.Variants()))
	for v := range dst {
		dst[v] = vec.NewMatrix(to-from, columns)
	}
	s.Score(dst, &p)
	return dst
}

func same(a, b []vec.Matrix) bool {
	return slices.EqualFunc(a, b, func(a, b vec.Matrix) bool { return slices.Equal(a.Data, b.Data) })
}

// TestEverySourceKeepsTheContract also tests any source that is added to the list.
func TestEverySourceKeepsTheContract(t *testing.T) {
	f := newFixture(t)
	n, turn, columns := len(f.truth), len(f.lesson.Labels), num.Padded(f.lesson.Classes)
	recall := func(s evidence.Source) {
		if memory, ok := s.(evidence.Memory); ok {
			memory.Recall(f.lesson.Labels, f.lesson.Shape)
		}
	}
	for place, e := range newSources() {
		t.Run(e.tag, func(t *testing.T) {
			lesson := f.lesson
			if e.tag != "gradient" {
				lesson.Block = nil
			}
			e.Fit(&lesson)
			recall(e.Source)
			want := f.scores(e.Source, 0, n, turn, columns)
			for v, variant := range e.Variants() {
				right := 0
				for i, class := range f.truth {
					row := want[v].Row(i)
					if slices.Min(row) < 0 || !(vec.Sum(row) <= 1.001) || vec.Max(row[f.lesson.Classes:]) > 0 {
						t.Fatalf("%s gives the scores %v", variant.Name, row)
					}
					if num.ArgMax(row) == int(class) {
						right++
					}
				}
				if blind := slices.Contains([]string{"fresh", "recent", "prior"}, e.tag); variant.Asleep || !blind && right < n*6/10 {
					t.Errorf("%+v gets %d of %d right", variant, right, n)
				}
			}
			for v, alone := range f.scores(e.Source, 7, 8, turn, 5*columns) {
				if !slices.Equal(alone.Data[:columns], want[v].Row(7)) {
					t.Errorf("a point's scores depend on the other points, or on the spare columns")
				}
			}

			format, restored, clone := codec.Format{Magic: "wicktest", Version: 1}, newSources()[place].Source, e.Clone()
			data, _ := format.Marshal(func(c *codec.Coder) { e.Code(c, lesson.Shape) })
			if err := format.Decode(bytes.NewReader(data), func(c *codec.Coder) { restored.Code(c, lesson.Shape) }); err != nil {
				t.Fatal(err)
			}
			if recall(restored); !same(f.scores(restored, 0, n, turn, columns), want) {
				t.Error("a restored source scores otherwise")
			}
			if memory, ok := e.Source.(evidence.Memory); ok {
				for _, l := range f.later {
					memory.Take(l)
				}
				if !same(f.scores(memory, 0, n, turn, columns), want) {
					t.Error("labels bear on the points before them")
				}
				last := len(f.later) - 1
				if after := f.scores(memory, last, last+1, math.MaxInt, columns)[0]; after.Data[f.later[last].Class] < min(want[0].Row(last)[f.later[last].Class]+0.01, 1) {
					t.Errorf("a label does not bear on its own point, whose scores are %v", after.Data)
				}
			}
			lesson.Labels, lesson.Changes, lesson.Removed = slices.Repeat(f.later, 6), 10*turn, true
			lesson.Spread = lesson.Labels
			if e.Fit(&lesson); !same(f.scores(clone, 0, n, math.MaxInt, columns), want) {
				t.Error("a clone changes with its source")
			}
		})
	}
}

func TestNearestLabelsMatchThePlainVote(t *testing.T) {
	f, nearest := newFixture(t), new(evidence.Nearest)
	labels := f.lesson.Labels
	nearest.Recall(labels, f.lesson.Shape)
	scores := f.scores(nearest, 0, len(f.truth), len(labels), 16)
	for v, power := range []float64{0, 1, 2} {
		for i := range f.truth {
			distance := func(l *evidence.Label) float64 {
				return float64(vec.SqDist(l.Point, f.points.Embedded.Row(i))) * math.Pow(1+float64(len(labels)-1-l.Turn)/16, power)
			}
			voters := slices.SortedFunc(slices.Values(labels), func(a, b *evidence.Label) int { return int(1e6 * (distance(a) - distance(b))) })[:8]
			want := make([]float32, 16)
			for _, l := range voters {
				want[l.Class] += float32(math.Pow(distance(voters[0])/distance(l), 6))
			}
			if vec.Scale(want, 1/vec.Sum(want)); vec.SqDist(want, scores[v].Row(i)) > 0.003 { // it leaves out votes under 1%
				t.Fatalf("variant %d gives point %d the scores %v, want %v", v, i, scores[v].Row(i), want)
			}
		}
	}
}
