package stream_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

func at(values ...float32) stream.Point { return stream.Point{X: stream.Vector{Floats: values}} }

func TestPredictSplitsALongListAndKeepsItsOrder(t *testing.T) {
	m := modeltest.Start(t)
	m.Learn(t, modeltest.Pets(3))
	// Past the good points comes a whole request of bad ones.
	var points []stream.Point
	for i := range 1600 {
		if points = append(points, at(float32(1+i%2*8), 1)); i >= 1000 {
			points[i] = at(1, 2, 3)
		}
		points[i].ID = fmt.Sprint(i)
	}
	answers, err := m.Predict(t.Context(), points...)
	if err != nil || len(answers) != len(points) {
		t.Fatalf("got %d answers and %v", len(answers), err)
	}
	for i, p := range answers {
		if p.ID != points[i].ID || (p.Error != "") != (i >= 1000) || i < 1000 && p.Label != []string{"cat", "dog"}[i%2] {
			t.Fatalf("answer %d is %+v", i, p)
		}
	}
	var failure *stream.Failure
	if _, err := m.Predict(t.Context(), at(1, 2, 3)); !errors.As(err, &failure) {
		t.Errorf("a refused point gave %v", err)
	}
}

func TestAnotherSpaceIsRefused(t *testing.T) {
	m := modeltest.Start(t)
	m.Learn(t, modeltest.Pets(3))
	body := `[{"x":[1,2,3]}, {"x":[1,1],"embedder":"e5"}, {"x":"AAAAAAAA8D8AAAAAAAAAQA=="}, {"x":[1,1],"embedder":"minilm"}]`
	receipt, err := m.Submit(t.Context(), stream.TopicPoints, []byte(body))
	want := []string{"x has 3 values; this model takes 2", `embedder is "e5"; this model takes "minilm"`, "x has 4 values; this model takes 2"}
	if err != nil || !slices.EqualFunc(receipt.Refusals(), want, strings.HasPrefix) {
		t.Errorf("got %q and %v", receipt.Refusals(), err)
	}
}

func TestExportPagesThroughEveryLabel(t *testing.T) {
	m := modeltest.Start(t)
	var want []string
	for batch := range 10 {
		points := modeltest.Pets(100)
		for i := range points {
			// The long ids and notes spread the labels over more than one reply.
			points[i].ID, points[i].Note = fmt.Sprintf("%d-%03d-%0120d", batch, i, 0), strings.Repeat("n", 500)
			want = append(want, points[i].ID)
		}
		m.Learn(t, points)
	}
	var got []string
	for label, err := range m.Export(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, label.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d labels, want %d", len(got), len(want))
	}
}
