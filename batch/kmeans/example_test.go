package kmeans_test

import (
	"fmt"

	"github.com/wickml/wick/batch/kmeans"
)

func ExampleFit() {
	points := kmeans.Matrix{Rows: 4, Cols: 2, Data: []float32{
		0, 0,
		0, 2,
		90, 0,
		90, 4,
	}}
	result := kmeans.Fit(points, 2, kmeans.Options{})
	for i, center := range result.Assign {
		fmt.Println(points.Row(i), "belongs to", result.Centers.Row(int(center)))
	}
	fmt.Println("inertia", result.Inertia)
	// Output:
	// [0 0] belongs to [0 1]
	// [0 2] belongs to [0 1]
	// [90 0] belongs to [90 2]
	// [90 4] belongs to [90 2]
	// inertia 10
}
