package batch_test

import (
	"fmt"
	"log"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
)

// twoLines returns points 0 to 99 along y = 0, and points 100 to 199 along y = 20.
func twoLines() (x batch.Matrix) {
	for i := range 200 {
		x.Append([]float32{float32(i % 100), float32(i / 100 * 20)})
	}
	return x
}

// One label at opposite ends of two lines is enough for both.
func ExamplePoisson() {
	x := twoLines()
	var labels batch.Labels
	labels.Add(0, 0)
	labels.Add(199, 1)

	scores, err := batch.Poisson(graph.KNN(x, graph.Options{}), labels)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(batch.Decide(scores.Row(99)))
	// Output: 0 1
}

func ExampleAGR() {
	x := twoLines()
	var labels batch.Labels
	labels.Add(0, 0)
	labels.Add(199, 1)

	anchors := graph.NewAnchors(graph.Centers(x, 40, 1), graph.Options{Weights: graph.Linear})
	scores, err := batch.AGR(anchors.Graph(x), labels, batch.AGROptions{})
	if err != nil {
		log.Fatal(err)
	}
	model := batch.OnAnchors(anchors, scores)
	class, _ := batch.Decide(model(batch.Matrix{Rows: 1, Cols: 2, Data: []float32{5, 18}}).Data)
	fmt.Println(class)
	// Output: 1
}

func ExampleDiagnose() {
	labels := batch.Labels{
		Classes: 2,
		Rows:    []int{10, 30, 50, 70, 90, 120, 150, 180},
		Class:   []int{0, 0, 1, 0, 0, 1, 1, 1},
	}
	diagnoses, err := batch.Diagnose(graph.KNN(twoLines(), graph.Options{}), labels, batch.DiagnoseOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for i, d := range diagnoses {
		if d.Flagged {
			fmt.Println("row", labels.Rows[i], "looks like class", d.Suggested)
		}
	}
	// Output: row 50 looks like class 0
}
