package modelfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/modelfile"
)

// golden is what learner save wrote in version 1. It is never changed.
const golden = "testdata/pets-v1.wick"

func ExampleLoad() {
	m, err := modelfile.Load(golden)
	if err != nil {
		log.Fatal(err)
	}
	answers := m.Learner.PredictPoints(nil, []online.Point{{X: online.Vector{Floats: []float32{9, 1}}}})
	fmt.Println(m.Name, m.Embedder, m.Learner.Points(), answers[0].Label)
	// Output: pets minilm 4 dog
}

func TestNoDamageGoesUnseen(t *testing.T) {
	m, err := modelfile.Load(golden)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := modelfile.Write(&out, m.Head, m.Learner.Checkpoint()); err != nil {
		t.Fatal(err)
	}
	file := out.Bytes()
	read := func(file []byte) error {
		_, err := modelfile.Read(bytes.NewReader(file))
		return err
	}
	for i := 0; i < len(file); i += 1 + i/100 {
		flipped := slices.Clone(file)
		if flipped[i] ^= 0x10; read(flipped) == nil || read(file[:i]) == nil {
			t.Fatalf("a file that is changed or cut at byte %d was read", i)
		}
	}
	if read(file) != nil || !errors.Is(read(append(slices.Clone(file), 0)), modelfile.ErrDamaged) {
		t.Error("the file does not end where it should")
	}
	if file[8] = 2; !errors.Is(read(file), modelfile.ErrLater) {
		t.Errorf("version 2 gave %v", read(file))
	}
}
