package features

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

func floats(x ...float32) vec.Vector { return vec.Vector{Floats: x} }

func record(fields ...field.Field) Point { return Point{Fields: fields} }

// store is a schema and the rows that it has packed.
type store struct {
	Schema
	rows []packed.Row
}

func (s *store) row(t testing.TB, p Point) (packed.Row, *Match) {
	t.Helper()
	m := new(Match)
	if err := m.Set(&s.Schema, p, false); err != nil {
		t.Fatal(err)
	}
	return m.AppendRow(nil), m
}

func (s *store) add(t testing.TB, p Point) (warning string) {
	t.Helper()
	row, m := s.row(t, p)
	s.rows, warning = append(s.rows, row), m.Warning()
	s.Add(m)
	return warning
}

func (s *store) vector(t testing.TB, e *Encoder, p Point) []float32 {
	t.Helper()
	row, _ := s.row(t, p)
	x := make([]float32, e.Width())
	e.Encode(x, row)
	return x
}

func (s *store) fit() *Encoder { return Fit(Sample{Layout: s.Layout, Rows: s.rows}) }

func TestEveryWayToNameTheSameNumbersGivesOnePlainRow(t *testing.T) {
	var s store
	s.add(t, record(field.Number("a", 1.5), field.Number("b", 2)))
	for name, p := range map[string]Point{
		"bare":         {X: floats(1.5, 2)},
		"columns":      {X: floats(1.5, 2), Columns: []string{"a", "b"}},
		"swapped":      {X: floats(2, 1.5), Columns: []string{"b", "a"}},
		"placeholders": {X: floats(1.5, 2), Columns: []string{"#1", "#2"}},
		"fields":       record(field.Number("b", 2), field.String("a", " 1.5")),
		"both":         {X: floats(2), Columns: []string{"b"}, Fields: []field.Field{field.Number("a", 1.5)}},
	} {
		if row, _ := s.row(t, p); !bytes.Equal(row, packed.New(floats(1.5, 2))) {
			t.Errorf("%s: the row is %v", name, row)
		}
	}
	if !s.fit().IsPlain() {
		t.Error("whole numbers are not their own vector")
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	var named, bare store
	named.add(t, record(field.Number("age", 1), field.String("job", "cook")))
	bare.add(t, Point{X: floats(1, 2)})
	long := strings.Repeat("x", field.MaxStringLength)
	var many, texts []field.Field
	for i := range MaxFields {
		many = append(many, field.Number(fmt.Sprint(i), 1))
	}
	for i := range 5 {
		texts = append(texts, field.String(fmt.Sprint(i), long))
	}
	for cause, c := range map[string]struct {
		s *store
		p Point
	}{
		`"age" holds numbers`:        {&named, record(field.String("age", "old"))},
		`"age" is given twice`:       {&named, Point{X: floats(1), Fields: []field.Field{field.Number("age", 2)}}},
		`"age" is infinite`:          {&named, record(field.Number("age", float32(math.Inf(1))))},
		`none of the fields "years"`: {&named, record(field.Number("years", 2))},
		"has no values":              {&named, record(field.Missing("age"))},
		"16385 bytes long":           {&named, record(field.String("job", long+"x"))},
		"bytes of text":              {&named, record(texts...)},
		"the name of field":          {&named, record(field.Number(long, 1))},
		"one too many":               {&named, record(many...)},
		"this model takes 1":         {&named, Point{X: floats(1, 2)}},
		"not a finite number":        {&bare, Point{X: floats(1, missing), Fields: []field.Field{field.Number("n", 1)}}},
		"x is missing":               {&bare, Point{Note: "hello"}},
	} {
		if err := new(Match).Set(&c.s.Schema, c.p, false); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestOnlyTheFirstSlipIsWarnedOf(t *testing.T) {
	var s store
	s.add(t, record(field.Number("age", 1), field.String("job", "cook")))
	slip := record(field.Number("agee", 1), field.String("job", "cook"))
	if first, second := s.add(t, slip), s.add(t, slip); first != `not seen before: "agee"; missing: "age"` || second != "" {
		t.Errorf("got %q, and then %q", first, second)
	}
	if f := s.Describe(nil); len(f) != 3 || f[0].Missing != 2./3 || f[1].Kind != "category" || f[2].Missing != 1./3 {
		t.Errorf("got %+v", f)
	}
}

// A record must never have the length of a plain row, whatever comes first.
func TestRowsKeepTheirValues(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var s store
		var sent []Point
		width := 1 + rng.IntN(12)
		for range 12 {
			p := record(field.String("s", strings.Repeat("z", 1+rng.IntN(40))))
			if rng.IntN(3) > 0 {
				p.X.Floats = slices.Repeat([]float32{float32(rng.IntN(4)) / 2}, width)
			}
			s.add(t, p)
			sent = append(sent, p)
		}
		for i, row := range s.rows {
			if x, fields := s.Unpack(row); !s.Fits(row) || !slices.Equal(x, sent[i].X.Floats) || !slices.Equal(fields, sent[i].Fields) {
				t.Fatalf("%+v became %v and %v", sent[i], x, fields)
			}
		}
	}
}

func TestStandIns(t *testing.T) {
	for name, c := range map[string]struct {
		odd     []float32
		standIn bool
	}{
		"nines":          {[]float32{-9999}, true},
		"small nines":    {[]float32{-99, -99}, true},
		"another number": {[]float32{-32768, -32768}, true},
		"an outlier":     {[]float32{5000}, false},
		"zeros":          {[]float32{0, 0, 0}, false},
		"a near 999":     {[]float32{999, 999}, false},
	} {
		values := slices.Clone(c.odd)
		for i := range 100 {
			values = append(values, 900+float32(i)*0.9)
		}
		if n, _ := fitNumber(values, len(values)); (n.standIn == c.odd[0]) != c.standIn {
			t.Errorf("%s: the stand-in is %v", name, n.standIn)
		}
	}
}

func TestAStandInIsAMissingValue(t *testing.T) {
	var s store
	point := func(v float32) Point { return Point{X: floats(v, 1), Columns: []string{"flux", "one"}} }
	for i := range 100 {
		s.add(t, point([]float32{float32(i), -9999}[i/90]))
	}
	e := s.fit()
	for v, want := range map[float32][]float32{7: {7, 1, 0}, -9999: {45, 1, 1}, missing: {45, 1, 1}} {
		if got := s.vector(t, e, point(v)); !slices.Equal(got, want) {
			t.Errorf("%v became %v", v, got)
		}
	}
}

func TestVeryManyCategoriesTakeFewColumns(t *testing.T) {
	var s store
	point := func(i int) Point { return record(field.Number("n", 1), field.String("shop", fmt.Sprint("s", i))) }
	for i := range 20_000 {
		s.add(t, point(i%5000))
	}
	e := s.fit()
	a, b := s.vector(t, e, point(4000)), s.vector(t, e, point(4001))
	if e.Width() > 200 || vec.SqDist(a, b) < 0.5 || !slices.Equal(a, s.vector(t, e, point(4000))) {
		t.Errorf("the width is %d, and two rare values are %v apart", e.Width(), vec.SqDist(a, b))
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Where's my ＣＡＲＤ?": "where's my card ?",
		"Where’s it":       "where's it",
		"Cafe\u0301, £5":   "café £ 5",
		"Где карта":        "где карта",
		"卡丢了 ok":           "卡 丢 卡丢 了 丢了 ok",
	} {
		if got := bytes.Join(slices.Collect(words(fold(nil, []byte(text)))), []byte(" ")); string(got) != want {
			t.Errorf("%q has the words %q", text, got)
		}
	}
}

func TestANewWordLiesByThoseThatItResembles(t *testing.T) {
	var s store
	for _, text := range []string{"the delivery is late", "refund the payment", "信用卡丢了", "包裹还没到"} {
		s.add(t, Point{Note: text})
	}
	e := s.fit()
	for query, want := range map[string]int{"delivered": 0, "PAYMENTS": 1, "卡丢失": 2, "我的包裹": 3} {
		var likeness []float32
		for x, i := e.Rows(s.rows).Matrix(), 0; i < x.Rows; i++ {
			likeness = append(likeness, vec.Dot(x.Row(i), s.vector(t, e, Point{Note: query})))
		}
		if likeness[want] != slices.Max(likeness) || likeness[want] < 0.5 {
			t.Errorf("%q: %v", query, likeness)
		}
	}
}

// mixed returns points with a vector, a category and a text, of which those named tell the class.
func mixed(t testing.TB, telling string) (*store, Sample) {
	s, rng := new(store), rand.New(rand.NewPCG(1, 2))
	sample := Sample{Classes: 2}
	for range 200 {
		class := rng.IntN(2)
		hint := func(part string) int {
			if strings.Contains(telling, part) {
				return class
			}
			return rng.IntN(2)
		}
		p, shift := Point{X: floats(make([]float32, 80)...)}, float32(hint("vector"))
		for j := range p.X.Floats {
			p.X.Floats[j] = float32(rng.NormFloat64()) + shift
		}
		p.Fields = []field.Field{
			field.String("shop", []string{"north", "south"}[hint("shop")]),
			field.String("body", fmt.Sprintf("it is about the %s number %d", []string{"parcel", "invoice"}[hint("body")], rng.IntN(9))),
		}
		s.add(t, p)
		sample.Class = append(sample.Class, int32(class))
	}
	sample.Layout, sample.Rows, sample.Labelled = s.Layout, s.rows, s.rows
	return s, sample
}

func TestLabelsDropUselessBlocks(t *testing.T) {
	for telling, unused := range map[string][2]bool{"vector": {true, true}, "shop": {false, true}, "body": {true, false}} {
		s, sample := mixed(t, telling)
		if f := s.Describe(Fit(sample)); f[0].Unused != unused[0] || f[1].Unused != unused[1] || f[1].Kind != "text" {
			t.Errorf("the %s tells: %+v", telling, f)
		}
	}
}

func TestAStoredEncoderGivesTheSameVectors(t *testing.T) {
	s, sample := mixed(t, "")
	sample.Labelled, sample.Class = nil, nil
	e, again, schema := Fit(sample), new(Encoder), new(Schema)
	format := codec.Format{Name: "test", Magic: "wicktest", Version: 1}
	data, err := format.Marshal(func(c *codec.Coder) { e.Code(c); s.Code(c) })
	if err == nil {
		err = format.Decode(bytes.NewReader(data), func(c *codec.Coder) { again.Code(c); schema.Code(c) })
	}
	if err != nil || !reflect.DeepEqual(*schema, s.Schema) || !slices.Equal(again.Rows(s.rows).Matrix().Data, e.Rows(s.rows).Matrix().Data) {
		t.Errorf("they differ: %v", err)
	}
}

// A sample's rows are read without a check, so any bytes must be safe.
func FuzzRows(f *testing.F) {
	s, sample := mixed(f, "")
	sample.Labelled, sample.Class = nil, nil
	e := Fit(sample)
	f.Add(s.rows[0])
	f.Add([]byte{0, 5, 2, 0xff, 0xe4})
	f.Fuzz(func(t *testing.T, row []byte) {
		x := make([]float32, e.Width())
		if e.Encode(x, row); !vec.Finite(x) {
			t.Errorf("got %v", x)
		}
		s.Unpack(row)
		s.Omissions(e, row)
	})
}
