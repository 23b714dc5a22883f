package online_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

func recordRunner(t *testing.T, config online.Config) *runner.Runner {
	t.Helper()
	r, err := runner.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func learnRecords(t *testing.T, r *runner.Runner, points []online.Point) []online.Answer {
	t.Helper()
	answers, err := r.Learn(nil, points)
	if i := slices.IndexFunc(answers, func(a online.Answer) bool { return a.Err != nil }); err != nil || i >= 0 {
		t.Fatalf("%v, or point %d was refused: %v", err, i, answers[max(i, 0)].Err)
	}
	return answers
}

// staff returns records whose job decides their class. A tenth have a label.
func staff(from, to int, jobs ...string) (points []online.Point, classes []string) {
	rng := rand.New(rand.NewPCG(uint64(from), 0))
	for i := from; i < to; i++ {
		job := rng.IntN(len(jobs))
		p := online.Point{ID: fmt.Sprint(i), Fields: []online.Field{field.Number("age", float32(20+rng.IntN(40))), field.String("job", jobs[job])}}
		if i%7 == 3 {
			p.Fields[0] = field.Missing("age")
		}
		if classes = append(classes, fmt.Sprint(job%2)); i%10 == 0 {
			p.Label = classes[i-from]
		}
		points = append(points, p)
	}
	return points, classes
}

func TestCategoriesThatComeLateAreLearned(t *testing.T) {
	r := recordRunner(t, online.Config{})
	early, _ := staff(0, 3000, "cook", "clerk")
	late, classes := staff(3000, 3900, "cook", "clerk", "pilot", "nurse")
	learnRecords(t, r, early)
	for i, a := range learnRecords(t, r, late) {
		if i >= 700 && a.Label != classes[i] {
			t.Fatalf("%v got %q", late[i].Fields, a.Label)
		}
	}
	e, err := r.Learner.ExplainPoint(late[1])
	if err != nil || len(e.Causes) == 0 || e.Causes[0].Field != "job" || !strings.Contains(e.Neighbors[0].Note, "job: ") {
		t.Errorf("got %+v and %v", e, err)
	}
	if got, ok := r.Learner.Lookup("3"); !ok || got.X.Len() > 0 || !slices.Equal(got.Fields, early[3].Fields) {
		t.Errorf("got %+v", got)
	}
}

func TestRecordsGoOnExactlyFromACheckpoint(t *testing.T) {
	points, _ := staff(0, 900, "cook", "clerk", "pilot")
	for i := range points[500:] {
		points[500+i].Note = fmt.Sprintf("a remark on case %d of the day", i%17)
	}
	r := recordRunner(t, online.Config{LearnNote: true})
	r.Manual = true
	learnRecords(t, r, points[:700])
	if err := r.Rebuild(); err != nil {
		t.Fatal(err)
	}
	learnRecords(t, r, points[700:721])
	var saved bytes.Buffer
	if _, err := r.Learner.Checkpoint().WriteTo(&saved); err != nil {
		t.Fatal(err)
	}
	restored, err := online.Restore(&saved)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(restored.Learn(nil, points[721:]), learnRecords(t, r, points[721:])) || len(restored.Status().Features) != 3 {
		t.Errorf("the answers differ, or the features: %+v", restored.Status().Features)
	}
}

func TestAFewTextsAreEnough(t *testing.T) {
	r := recordRunner(t, online.Config{})
	var points []online.Point
	for _, topic := range [][2]string{{"post", "parcel delivery"}, {"money", "refund payment"}, {"login", "password account"}} {
		for _, form := range []string{"where is my %s", "help with the %s please", "%s has gone wrong", "a question on %s", "my %s"} {
			points = append(points, online.Point{ID: fmt.Sprint(len(points)), Note: fmt.Sprintf(form, topic[1]), Label: topic[0]})
		}
	}
	points = append(points, online.Point{ID: "long", Note: strings.Repeat("é ", online.MaxNoteLength)})
	learnRecords(t, r, points)
	r.Learner.Settle()
	e, err := r.Learner.ExplainPoint(online.Point{Note: "I forgot the password"})
	if err != nil || e.Answer.Label != "login" || e.Causes[0].Value != "password" {
		t.Errorf("got %+v and %v", e, err)
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	r := recordRunner(t, online.Config{Width: 2})
	var points []online.Point
	for i := range 40 {
		x := []float32{float32(i%2*10) + float32(i)/40, float32(10 - i%2*10)}
		points = append(points, online.Point{ID: fmt.Sprint(i), X: online.Vector{Floats: x}, Columns: []string{"a", "b"}, Label: fmt.Sprint(i % 2)})
	}
	learnRecords(t, r, points)
	r.Learner.Settle()
	x := online.Vector{Floats: []float32{10, 0}}
	answers := r.Learner.PredictPoints(nil, []online.Point{
		{X: x}, {X: x, Columns: []string{"b", "a"}}, {Fields: []online.Field{field.Number("a", 10), field.Number("b", 0), field.Flag("c", true)}},
	})
	if answers[0].Label != "1" || answers[1].Label != "0" || answers[2].Label != "1" || answers[2].Warning != `not seen before: "c"` {
		t.Errorf("got %+v", answers)
	}
}

// Whatever mix of values comes, in whatever order, a point is answered or refused.
func TestAnyMixOfFieldsIsSafe(t *testing.T) {
	texts := []string{"...", "a", "?", "7", "the parcel is late and nobody has told me", "卡丢了", "\xff\xfe", "1e99"}
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		r := recordRunner(t, online.Config{MaxNodes: 32, LearnNote: seed%3 == 0})
		width, learned := []int{1, 3, 70}[seed%3], 0
		for i := range 330 {
			p := online.Point{ID: fmt.Sprint(i), Note: []string{"", texts[rng.IntN(len(texts))]}[rng.IntN(2)], Label: []string{"", "a", "b"}[rng.IntN(3)]}
			for j := range width * rng.IntN(2) * int(seed&4) / 4 {
				p.X.Floats = append(p.X.Floats, float32(rng.NormFloat64())*float32(j))
			}
			for _, j := range rng.Perm(2 + i/60)[:rng.IntN(3)] {
				name := fmt.Sprint("f", j)
				values := []online.Field{field.Number(name, 3e38), field.Number(name, -float32(i)), field.Flag(name, true), field.Missing(name), field.String(name, texts[rng.IntN(len(texts))])}
				p.Fields = append(p.Fields, values[rng.IntN(len(values))])
			}
			answers, err := r.Learn(nil, []online.Point{p})
			if a := answers[0]; err != nil || !(a.Confidence >= 0 && a.Confidence <= 1) {
				t.Fatalf("seed %d: %+v got %+v and %v", seed, p, a, err)
			} else if a.Err == nil {
				learned++
			}
			if _, err := r.Learner.ExplainPoint(p); i%10 == 0 && answers[0].Err == nil && err != nil {
				t.Fatalf("seed %d: %+v was learned, but: %v", seed, p, err)
			}
		}
		var saved bytes.Buffer
		_, _ = r.Learner.Checkpoint().WriteTo(&saved)
		if restored, err := online.Restore(&saved); err != nil || restored.Points() != learned {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestATextWithNoKnownWordGetsNoClass(t *testing.T) {
	r := recordRunner(t, online.Config{})
	var points []online.Point
	for i := range 60 {
		points = append(points, online.Point{ID: fmt.Sprint(i), Note: fmt.Sprint([]string{"late parcel ", "wrong charge "}[i%2], i), Label: fmt.Sprint(i % 2)})
	}
	learnRecords(t, r, points)
	r.Learner.Settle()
	if a := r.Learner.PredictPoints(nil, []online.Point{{Note: "Где моя карта"}})[0]; a.Label != "" {
		t.Errorf("got %+v", a)
	}
}
