package space

import (
	"slices"
	"testing"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
)

func choose(d synth.Data, labels int) Metric {
	all := packed.Vectors(d.Vectors(), d.X.Cols)
	labelled := Labelled{Source: all, Weight: slices.Repeat([]float32{1}, labels), Classes: 2}
	labelled.Len = labels
	for _, label := range d.Labels[:labels] {
		labelled.Class = append(labelled.Class, int32(label[0]-'0'))
	}
	metric, _ := Choose(Auto, all, labelled, nil)
	return metric
}

func changed(d synth.Data, change func(row []float32)) synth.Data {
	for i := range d.X.Rows {
		change(d.X.Row(i))
	}
	return d
}

func TestChoose(t *testing.T) {
	blobs := func(width int) synth.Data { return synth.Blobs(600, synth.Centers(2, width, 1), 1, 1) }
	needle := [][]float32{make([]float32, 200), make([]float32, 200)}
	needle[1][7] = 3
	for _, c := range []struct {
		name   string
		data   synth.Data
		labels int
		want   Metric
	}{
		{"a plane", synth.Moons(600, 0.1, 1), 100, Raw},
		{"an embedding", blobs(100), 100, Unit},
		{"counts", changed(blobs(100), vec.Relu), 0, Root},
		{"mixed units", changed(blobs(10), func(row []float32) { row[0] *= 1000 }), 0, Scaled},
		{"one useful feature", synth.Blobs(600, needle, 1, 1), 100, Weighted},
		{"labels that mean nothing", synth.Blobs(600, [][]float32{needle[0], needle[0]}, 1, 1), 40, Unit},
	} {
		if got := choose(c.data, c.labels); got != c.want {
			t.Errorf("for %s it chose %s, want %s", c.name, got, c.want)
		}
	}
}

func TestStrangersShowInWhatTheProjectionLoses(t *testing.T) {
	// Forty directions of 300 carry the data, and the last feature is constant.
	embed := func(n int, seed uint64) vec.Matrix {
		x := synth.Blobs(n, [][]float32{make([]float32, 300)}, 0.3, seed).X
		vec.MulAdd(x, synth.Blobs(n, [][]float32{make([]float32, 40)}, 1, seed+9).X, synth.Blobs(40, [][]float32{make([]float32, 300)}, 0.3, seed/2).X)
		for i := range n {
			x.Row(i)[299] = 0
		}
		return x
	}
	s := Fit(packed.Vectors(synth.Data{X: embed(5000, 0), Labels: make([]string, 5000)}.Vectors(), 300), Unit, nil, 1)
	strange := func(x vec.Matrix) (share float32) {
		oddness := make([]float32, x.Rows)
		s.Embed(vec.NewMatrix(x.Rows, s.Dims), packed.Vectors(synth.Data{X: x, Labels: make([]string, x.Rows)}.Vectors(), x.Cols), oddness)
		for _, odd := range oddness {
			if odd > 1 {
				share += 1 / float32(x.Rows)
			}
		}
		return share
	}
	if share := strange(embed(3000, 1)); share > 0.003 {
		t.Errorf("%.4f of new points of the same kind are strange", share)
	}
	woken := changed(synth.Data{X: embed(1000, 1)}, func(row []float32) { row[299] = 2 })
	if share := strange(woken.X); share > 0.1 {
		t.Errorf("%.3f are strange once the constant feature moves", share)
	}
	other := synth.Blobs(1000, [][]float32{make([]float32, 300)}, 1, 5).X
	for i := range other.Rows {
		num.Fill(other.Row(i)[280:], 3)
	}
	if share := strange(other); share < 0.95 {
		t.Errorf("%.3f of points of another kind are strange", share)
	}
}

func TestRoundingSparesFineDetail(t *testing.T) {
	for offset, want := range map[float32]bool{0: true, 1000: false} {
		d := synth.Blobs(2000, synth.Centers(5, 200, 1), 1, 1)
		for i := range d.X.Data {
			d.X.Data[i] += offset
		}
		all := packed.Vectors(d.Vectors(), d.X.Cols)
		s := Fit(all, Unit, nil, 1)
		if rounded := s.rounded != nil; rounded != want {
			t.Errorf("with an offset of %g, rounding is %v", offset, rounded)
		}
		got := s.EmbedAll(all)
		s.rounded = nil
		if shift := vec.SqDist(got.Data, s.EmbedAll(all).Data) / float32(got.Rows); shift > 1e-3 {
			t.Errorf("with an offset of %g, rounding moves points of length 1 by the root of %g", offset, shift)
		}
	}
}

func TestAFewLabelsDoNotWeighPixels(t *testing.T) {
	set, err := dataset.Sample()
	if err != nil {
		t.Fatal(err)
	}
	var xs []vec.Vector
	var class []int32
	for i := range set.Len() {
		if label := set.Label(i); label == "1" || label == "2" {
			xs, class = append(xs, set.X(i)), append(class, int32(label[0]-'1'))
		}
	}
	const labels = 20
	all := packed.Vectors(xs, set.Info.Width)
	for from := 0; from < 60*labels; from += labels {
		some := Labelled{all.Slice(from, from+labels), class[from:][:labels], slices.Repeat([]float32{1}, labels), 2}
		if metric, _ := Choose(Auto, all, some, nil); metric == Weighted {
			t.Errorf("the labels from %d on chose weights for %d pixels", from, all.Width)
		}
	}
}
