package pool

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const classes = 4

var described = [][]Variant{
	{{Name: "a", Share: 2, Unlabelled: true}},
	{{Name: "b", Share: 1}, {Name: "c", Share: 1, Ordered: true}},
	{{Name: "d", Share: 1}},
}

func newPool(sources [][]Variant) *Pool {
	p := new(Pool)
	p.Describe(sources)
	p.Solve()
	return p
}

// guess returns each variant's scores for a point of the given class. A variant leans
// to that class with the chance that its skill gives, and otherwise to any.
func guess(random *rand.Rand, class int32, skills []float32) []vec.Matrix {
	scores := make([]vec.Matrix, len(skills))
	for v, skill := range skills {
		scores[v] = vec.NewMatrix(1, num.Padded(classes))
		lean := class
		if random.Float32() > skill {
			lean = random.Int32N(classes)
		}
		for k := range classes {
			scores[v].Data[k] = random.Float32() / 8
		}
		scores[v].Data[lean]++
		vec.Shares(scores[v])
	}
	return scores
}

func feed(p *Pool, random *rand.Rand, labels int, skills ...float32) {
	for range labels {
		class := random.Int32N(classes)
		r := NewRecord(guess(random, class, skills), 0)
		r.Class, r.Number = class, len(p.records)
		p.Add(r, new(Combiner))
	}
	p.Solve()
}

// plainWeights minimises the package's objective by projected gradient steps in float64.
func plainWeights(records []*Record, usual []float32) []float64 {
	w := make([]float64, len(usual))
	for range 3000 {
		slope, fade := make([]float64, len(w)), 1.0
		for _, r := range slices.Backward(records) {
			for k, class := range r.Classes {
				var miss float64
				if class == r.Class {
					miss = 1
				}
				for v, score := range r.Scores.Row(k) {
					miss -= w[v] * float64(score)
				}
				for v, score := range r.Scores.Row(k) {
					slope[v] += fade * miss * float64(score)
				}
			}
			fade *= 1 - math.Ln2/halfLife
		}
		for v := range w {
			w[v] = max(0, w[v]+(slope[v]+stiffness*(float64(usual[v])-w[v]))/float64(2*len(records)))
		}
	}
	return w
}

func TestWeightsMatchThePlainSolution(t *testing.T) {
	for seed := range uint64(4) {
		p, random := newPool(described), rand.New(rand.NewPCG(seed, 0))
		feed(p, random, 120, random.Float32(), random.Float32(), random.Float32(), 0)
		for v, want := range plainWeights(p.records, p.usual[InOrder]) {
			if got := float64(p.fitted[InOrder][v]); math.Abs(got-want) > 2e-3 {
				t.Errorf("seed %d: weight %d is %.4f, want %.4f", seed, v, got, want)
			}
		}
	}
}

func TestEachViewWeighsOnlyItsOwnVariants(t *testing.T) {
	p := newPool(described)
	feed(p, rand.New(rand.NewPCG(1, 0)), 400, 0.7, 0.4, 1, 0)
	for view, want := range map[View]int{InOrder: 2, AnyOrder: 0, LabelsOnly: 2, Usual: 0} {
		if of := p.Weights().Of[view]; num.ArgMax(of) != want {
			t.Errorf("view %d has the weights %v", view, of)
		}
	}
	if w := p.Weights(); w.Of[AnyOrder][2] != 0 || w.Of[LabelsOnly][0] != 0 || w.Of[InOrder][3] != 0 {
		t.Errorf("the weights are %v", w.Of)
	}
}

func TestRecentLabelsCountMore(t *testing.T) {
	p, random := newPool(described), rand.New(rand.NewPCG(1, 0))
	feed(p, random, 5000, 1, 0, 0, 0)
	feed(p, random, 2*halfLife, 0, 0, 0, 1)
	if of := p.Weights().Of[InOrder]; of[3] < 2*of[0] {
		t.Errorf("after two half-lives, the weights are %v", of)
	}
}

func TestASleepingVariantNeitherGainsNorLoses(t *testing.T) {
	asleep := slices.Clone(described)
	asleep[0] = []Variant{{Name: "a", Share: 2, Asleep: true}}
	p := newPool(asleep)
	feed(p, rand.New(rand.NewPCG(1, 0)), 400, 0, 0.8, 0.8, 0.8)
	if w := p.Weights().Of[InOrder][0]; w != 0 {
		t.Errorf("asleep, it has the weight %v", w)
	}
	p.Describe(described)
	p.Solve()
	if w := p.Weights().Of[InOrder][0]; w < 0.25 || w > 0.55 {
		t.Errorf("awake, it has the weight %v; its share is 0.4", w)
	}
}

func TestStoppingEarlyNeverChangesTheClass(t *testing.T) {
	p, random, skills := newPool(described), rand.New(rand.NewPCG(1, 0)), []float32{0.95, 0.6, 0.5, 0.8}
	feed(p, random, 200, skills...)
	asked := 0
	const points = 1000
	for range points {
		scores, sum := guess(random, random.Int32N(classes), skills), make([]float32, num.Padded(classes))
		for v, m := range scores {
			vec.Axpy(sum, p.Weights().Of[InOrder][v], m.Data)
		}
		var a [1]Answer
		new(Combiner).Combine(a[:], []Ask{{p.Weights(), InOrder}}, classes, func(source int, _ []int, dst []vec.Matrix) {
			asked++
			for v := range dst {
				copy(dst[v].Data, scores[p.stages[source]+v].Data)
			}
		})
		if int(a[0].Class[0]) != num.ArgMax(sum) {
			t.Fatalf("the answer is %+v, and the whole sum %v", a[0], sum)
		}
	}
	if asked > points*len(described)*2/3 {
		t.Errorf("sources were asked %d times for %d points", asked, points)
	}
}

func TestARetractedLabelLeavesTheRecord(t *testing.T) {
	clean, soiled := newPool(described), newPool(described)
	for _, p := range []*Pool{clean, soiled} {
		feed(p, rand.New(rand.NewPCG(1, 0)), 100, 0.9, 0.5, 0.5, 0)
	}
	feed(soiled, rand.New(rand.NewPCG(2, 0)), 300, 0, 0, 0, 1)
	soiled.Revise(func(number int) int32 {
		if number < len(clean.records) {
			return clean.records[number].Class
		}
		return -1
	}, func(class int32) int32 { return class })
	if got, want := soiled.Weights().Of[InOrder], clean.Weights().Of[InOrder]; vec.SqDist(got, want) > 1e-6 {
		t.Errorf("the weights are %v, want %v", got, want)
	}
}

func TestTheRecordOutlivesAChangeOfSources(t *testing.T) {
	p := newPool(described)
	feed(p, rand.New(rand.NewPCG(1, 0)), 300, 0, 0, 0, 1)
	format := codec.Format{Magic: "wicktest", Version: 1}
	data, _ := format.Marshal(func(c *codec.Coder) { p.CodeRecords(c, classes) })
	later := newPool([][]Variant{described[2], {{Name: "new", Share: 1}}, described[0]})
	if err := format.Decode(bytes.NewReader(data), func(c *codec.Coder) { later.CodeRecords(c, classes) }); err != nil {
		t.Fatal(err)
	}
	if of := later.Weights().Of[InOrder]; len(later.records) != len(p.records) || of[0] < 0.8 {
		t.Errorf("%d records give the weights %v", len(later.records), of)
	}
}

func TestRankAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		scores := make([]float32, 1+random.IntN(40))
		var classes []int32
		for class := range scores {
			if scores[class] = float32(max(0, random.IntN(12)-6)); scores[class] > 0 {
				classes = append(classes, int32(class))
			}
		}
		slices.SortStableFunc(classes, func(a, b int32) int { return int(scores[b] - scores[a]) })
		want := Answer{Class: [3]int32{-1, -1, -1}}
		for k, class := range classes[:min(3, len(classes))] {
			want.Class[k], want.Share[k] = class, scores[class]/vec.Sum(scores)
		}
		if got := Rank(scores); got != want {
			t.Fatalf("%v gives %v, not %v", scores, got, want)
		}
	}
}
