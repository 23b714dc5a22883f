package runner_test

import (
	"fmt"
	"log"
	"math"
	"strconv"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

// Two rings get one label each. The runner rebuilds the model as the stream grows.
func Example() {
	r, err := runner.New(online.Config{})
	if err != nil {
		log.Fatal(err)
	}
	var points []online.Point
	for i := range 2000 {
		radius, angle := float64(1+i%2), float64(i)
		x := []float32{float32(radius * math.Cos(angle)), float32(radius * math.Sin(angle))}
		points = append(points, online.Point{ID: strconv.Itoa(i), X: online.Vector{Floats: x}})
	}
	points[0].Label, points[3].Label = "inner", "outer"
	if _, err := r.Learn(nil, points); err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	fmt.Println("rebuilt:", r.Learner.Status().Snapshot > 0)
	for _, answer := range r.Learner.Predict(nil, []online.Vector{{Floats: []float32{-1, 0}}, {Floats: []float32{2, 0}}}) {
		fmt.Println(answer.Label)
	}
	// Output:
	// rebuilt: true
	// inner
	// outer
}
