package stream

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestGatheredPointsStayAsTheyCame(t *testing.T) {
	var sent []Point
	var messages int
	queued := make(chan struct{})
	g := &Gatherer{MaxBody: func() int { return 400 }, MaxPoints: 8, Send: func(m *Gathered) {
		<-queued
		points, err := new(Decoder).Points(nil, m.Body)
		if messages++; err != nil || len(points) != m.Points || m.Points > 8 || len(m.Body) > 400 {
			t.Errorf("%d bytes hold %d of %d points: %v", len(m.Body), len(points), m.Points, err)
		}
		results := make([]Result, len(points))
		for i, p := range points {
			results[i].ID, results[i].Label = p.ID, strings.Join(p.Columns, ",")
		}
		sent = append(sent, points...)
		m.Done(results, nil)
	}}
	var calls sync.WaitGroup
	var long []string
	for call := range 20 {
		points := make([]Point, 1+call/19*30)
		for i := range points {
			points[i] = Point{ID: fmt.Sprint(call, "-", i), X: Vector{Floats: []float32{1, 2}}, Columns: [][]string{{"a", "b"}, nil, {"b", "a"}}[call%3]}
			if call == 19 && i != 7 {
				long = append(long, points[i].ID)
			} else if call == 19 {
				points[i].Note = strings.Repeat("x", 400)
			}
		}
		calls.Add(1)
		g.Add(points, func(results []Result, err error) {
			defer calls.Done()
			for i, r := range results {
				if p := points[i]; err != nil || r.ID != p.ID || r.Label != strings.Join(p.Columns, ",") || (r.Error != "") != (p.Note != "") {
					t.Errorf("%+v got %+v and %v", p, r, err)
				}
			}
		})
	}
	close(queued)
	calls.Wait()
	var order []string
	for _, p := range sent[19:] {
		order = append(order, p.ID)
	}
	if !slices.Equal(order, long) || messages > 10 {
		t.Errorf("in %d messages, the long call went as %v", messages, order)
	}
}
