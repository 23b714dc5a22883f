package dataset

import (
	"archive/zip"
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/x448/float16"
)

// npzOf returns an uncompressed NPZ file of the given names and arrays.
func npzOf(pairs ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(pairs); i += 2 {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: pairs[i] + ".npy"})
		_, _ = member.Write([]byte(pairs[i+1]))
	}
	_ = w.Close()
	return b.String()
}

func TestNPY(t *testing.T) {
	const want = "0/[1 2 3] 1/[4 5 6]"
	halves := make([]uint16, 6)
	for i := range halves {
		halves[i] = float16.Fromfloat32(float32(i + 1)).Bits()
	}
	bytes := npy("|u1", "2, 3", false, []uint8{1, 2, 3, 4, 5, 6})
	check(t, []reading{
		{name: "Fortran order", file: npy("<f4", "2, 3", true, []float32{1, 4, 2, 5, 3, 6}), rows: want},
		{name: "big-endian doubles", file: npy(">f8", "2, 3", false, []float64{1, 2, 3, 4, 5, 6}), rows: want},
		{name: "halves", file: npy("<f2", "2, 3", false, halves), rows: want},
		{name: "bytes", file: bytes, rows: want},
		{name: "images", file: npy("<u8", "2, 1, 3, 1", false, []uint64{1, 2, 3, 4, 5, 6}), rows: want},
		{name: "signed bytes", file: npy("|i1", "1, 2", false, []int8{-128, 127}), rows: "0/[-128 127]"},
		{name: "big-endian shorts", file: npy(">i2", "1, 2", false, []int16{-300, 300}), rows: "0/[-300 300]"},
		{name: "truth values", file: npy("|b1", "1, 2", false, []bool{true, false}), rows: "0/[1 0]"},
		{name: "one dimension", file: npy("<f2", "3,", false, halves[:3]), rows: "0/[1 2 3]"},
		{name: "too large", file: npy("<f8", "2, 1", false, []float64{1e300, 2}), rows: "1/[2]", bad: []string{": row 0: value 1 of 1"}},
		{name: "objects", file: npy("|O", "2,", false, []byte("\x80\x04")), refusal: "never loaded"},
		{name: "complex", file: npy("<c8", "1, 1", false, []float32{1, 2}), refusal: `type "<c8"`},
		{name: "cut short", file: bytes[:len(bytes)-1], refusal: "cut short"},
		{name: "two arrays", file: bytes + bytes, refusal: "more data follows"},
		{name: "a header that promises too much", file: npy("<f8", "9000000000000000000, 784", false, []byte{}), refusal: "cut short"},
		{name: "no rows", file: npy("<f8", "0, 784", false, []byte{}), refusal: "no rows"},
	})
}

func TestNPZ(t *testing.T) {
	x := npy("|u1", "3, 2", false, []uint8{1, 2, 3, 4, 5, 6})
	labelled := func(y ...int64) string { return npzOf("X", x, "y", npy("<i8", "3,", false, y)) }
	check(t, []reading{
		{name: "strings", file: npzOf("X", x, "y", npy("<U2", "3,", false, []rune{'é', 0, 0, 0, '-', '1'})), rows: "0/é[1 2] 1/[3 4] 2/-1[5 6]", says: "-1 is a class"},
		{name: "-1 among numbers", file: labelled(0, -1, 1), rows: "0/0[1 2] 1/[3 4] 2/1[5 6]", says: "-1 marks unlabelled"},
		{name: "-1 as told", file: labelled(0, -1, 1), opt: Options{MinusOne: "class"}, rows: "0/0[1 2] 1/-1[3 4] 2/1[5 6]"},
		{name: "-1 against 1", file: labelled(1, -1, 1), rows: "0/1[1 2] 1/-1[3 4] 2/1[5 6]", says: "-1 is a class"},
		{name: "no labels", file: npzOf("X", x, "extra", x), rows: "0/[1 2] 1/[3 4] 2/[5 6]", says: `arrays left out: "extra"`},
		{name: "too few labels", file: npzOf("X", x, "y", npy("<i8", "2,", false, []int64{1, 2})), refusal: "3 points but 2 labels"},
		{name: "one-hot labels", file: npzOf("X", x, "y", x), refusal: "argmax"},
		{name: "which array", file: npzOf("a", x, "b", x), refusal: "--vector-column"},
		{name: "a changed byte", file: strings.Replace(labelled(0, 1, 2), "\x04\x05\x06", "\x04\x07\x06", 1), refusal: "checksum"},
		{name: "cut short", file: labelled(0, 1, 2)[:200], refusal: "cut short"},
	})
	set, err := Load(write(t, "changed.npz", strings.Replace(labelled(0, 1, 2), "\x04\x05\x06", "\x04\x07\x06", 1)), Options{VerifyLater: true})
	if err != nil || set.Verify() == nil || set.Close() != nil {
		t.Errorf("a check that is put off misses a changed byte: %v", err)
	}
	if got := loadPath(t, "testdata/objects.npz", Options{}); got.err == nil || !strings.Contains(got.err.Error(), `array "y": the array holds pickled`) {
		t.Errorf("labels that are objects: %v", got.err)
	}
}

// A file of float32 is used where it lies, whatever its alignment, and must give what a pipe of it gives.
func TestFloatsInPlace(t *testing.T) {
	floats := func(values ...float32) string { return npy("<f4", "3, 2", false, values) }
	x, y := floats(1.5, 2, 3, 4, -5, 6), npy("<i8", "3,", false, []int64{7, -1, 0})
	readings := []reading{
		{name: "labels apart", file: x, labels: y, rows: "0/7[1.5 2] 1/[3 4] 2/0[-5 6]"},
		{name: "ids", file: npzOf("X", x, "id", y), rows: "7/[1.5 2] -1/[3 4] 0/[-5 6]"},
		{name: "NaN", file: floats(1.5, 2, float32(math.NaN()), 4, 5, 6), rows: "0/[1.5 2] 2/[5 6]", bad: []string{": row 1: value 1 of 2"}},
		{name: "a changed byte", file: strings.Replace(npzOf("X", x), "\xc0\x3f", "\xc1\x3f", 1), refusal: "checksum"},
		{name: "more data", file: x + "\x00", refusal: "more data follows"},
	}
	for _, name := range []string{"X", "data", "arr_0", "images", "vectors"} {
		readings = append(readings, reading{name: name, file: npzOf(name, x, "y", y), rows: "0/7[1.5 2] 1/[3 4] 2/0[-5 6]"})
	}
	check(t, readings)

	set, err := Load(write(t, "pixels.npy", floats(1, 2, 3, 4, 5, 255)), Options{})
	if err != nil || set.X(2).Bytes == nil || set.Close() != nil {
		t.Errorf("pixels that were saved as floats are not narrowed to bytes: %v", err)
	}
}

func TestIDX(t *testing.T) {
	image := idx([]byte{1, 2, 3, 4}, 1, 2, 2)
	check(t, []reading{
		{name: "pixels and labels stay as they are", file: image, labels: idx([]byte{26}, 1), rows: "0/26[1 2 3 4]"},
		{name: "a label too few", file: idx(make([]byte, 12), 3, 2, 2), labels: idx([]byte{1, 2}, 2), refusal: "3 points, but"},
		{name: "labels for images", file: idx([]byte{1, 2}, 2), refusal: "holds labels"},
	})
	reading{rows: "0/[1 2 3 4]"}.compare(t, loadPath(t, write(t, "unpacked.gz", image), Options{}))
	reading{refusal: "web page"}.compare(t, loadPath(t, write(t, "images.gz", "<html><body>404</body></html>"), Options{}))
	packed := gzipped(image)
	reading{refusal: "cut short"}.compare(t, loadPath(t, write(t, "images.gz", packed[:len(packed)-4]), Options{}))
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	add := func(name, contents string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	reading{refusal: "one kind"}.compare(t, loadPath(t, dir, Options{}))
	add("t10k-images.idx3-ubyte", idx([]byte{3, 4}, 1, 1, 2))
	add("train-images-idx3-ubyte.gz", gzipped(idx([]byte{1, 2}, 1, 1, 2)))
	add("train-labels-idx1-ubyte.gz", gzipped(idx([]byte{7}, 1)))
	reading{refusal: "t10k-images.idx3-ubyte lacks"}.compare(t, loadPath(t, dir, Options{}))
	add("t10k-labels.idx1-ubyte", idx([]byte{8}, 1))
	reading{rows: "0/7[1 2] 1/8[3 4]"}.compare(t, loadPath(t, dir, Options{}))
}

func TestSample(t *testing.T) {
	set, err := Sample()
	if err != nil {
		t.Fatal(err)
	}
	if set.Len() != 10_000 || set.Info.Image != [2]int{28, 28} || len(set.X(0).Bytes) != 784 || set.Label(0) != "7" || set.Info.Classes["1"] != 1135 {
		t.Errorf("the sample is not MNIST's test set: %v", set.Info)
	}
}
