package online_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strconv"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/online"
)

// Two rings, one inside the other, get one label each, on opposite sides. The
// unlabelled points carry each label around its ring.
func Example() {
	learner, err := online.New(online.Config{})
	if err != nil {
		log.Fatal(err)
	}
	var points []online.Point
	for i := range 2000 {
		radius, angle := float64(1+i%2), float64(i)
		x := []float32{float32(radius * math.Cos(angle)), float32(radius * math.Sin(angle))}
		points = append(points, online.Point{ID: strconv.Itoa(i), X: online.Vector{Floats: x}})
	}
	points[0].Label, points[3].Label = "inner", "outer" // at (1, 0) and near (-2, 0)
	fmt.Println(learner.Learn(nil, points)[0].Reason)

	// A batch job is optional, and may run beside the learner.
	snapshot, err := job.Run(context.Background(), learner.Sample())
	if err != nil {
		log.Fatal(err)
	}
	if _, err := learner.Adopt(snapshot, false); err != nil {
		log.Fatal(err)
	}
	for _, answer := range learner.Predict(nil, []online.Vector{{Floats: []float32{-1, 0}}, {Floats: []float32{2, 0}}}) {
		fmt.Println(answer.Label)
	}
	// Output:
	// no labels yet
	// inner
	// outer
}
