//go:build unix

package dataset

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRead streams and loads MNIST digits, 784 bytes wide, and embeddings, 384 floats wide, in each format.
func BenchmarkRead(b *testing.B) {
	const n, width = 10_000, 384
	digits, err := Sample()
	if err != nil {
		b.Fatal(err)
	}
	var pixels []byte
	for i := range n {
		pixels = append(pixels, digits.X(i).Bytes...)
	}
	floats, rng := make([]float32, n*width), rand.New(rand.NewPCG(1, 2))
	for i := range floats {
		floats[i] = float32(rng.NormFloat64() / 20)
	}
	embedding := func(i int) []float32 { return floats[i*width : (i+1)*width] }
	commas := func(values any) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",") }
	text := func(header string, line func(i int) string) string {
		lines := []string{header}
		for i := range n {
			lines = append(lines, line(i))
		}
		return strings.Join(lines, "\n")
	}
	for _, format := range []struct {
		name string
		file func() string
	}{
		{"digits/npy", func() string { return npy("|u1", "10000, 784", false, pixels) }},
		{"digits/idx.gz", func() string { return gzipped(idx(pixels, n, 28, 28)) }},
		{"digits/csv", func() string {
			return text("label"+strings.Repeat(",pixel", 784), func(i int) string { return digits.Label(i) + "," + commas(digits.X(i).Bytes) })
		}},
		{"digits/libsvm", func() string {
			return text("", func(i int) string {
				line := []byte(digits.Label(i))
				for j, v := range digits.X(i).Bytes {
					if v != 0 {
						line = fmt.Appendf(line, " %d:%d", j+1, v)
					}
				}
				return string(line)
			})
		}},
		{"embeddings/npz", func() string { return npzOf("X", npy("<f4", "10000, 384", false, floats)) }},
		{"embeddings/npy-fortran", func() string { return npy("<f4", "10000, 384", true, floats) }},
		{"embeddings/parquet", func() string {
			type row struct {
				X []float32 `parquet:"x,list,snappy"`
			}
			rows := make([]row, n)
			for i := range rows {
				rows[i].X = embedding(i)
			}
			var file bytes.Buffer
			if err := parquet.Write(&file, rows); err != nil {
				b.Fatal(err)
			}
			return file.String()
		}},
		{"embeddings/parquet-columns", func() string {
			group, rows := parquet.Group{}, make([]parquet.Row, n)
			for j := range width {
				group[fmt.Sprintf("f%03d", j)] = parquet.Leaf(parquet.FloatType)
				for i := range rows {
					rows[i] = append(rows[i], parquet.FloatValue(embedding(i)[j]).Level(0, 0, j))
				}
			}
			var file bytes.Buffer
			w := parquet.NewWriter(&file, parquet.NewSchema("points", group), parquet.Compression(&parquet.Snappy))
			_, err := w.WriteRows(rows)
			if err = errors.Join(err, w.Close()); err != nil {
				b.Fatal(err)
			}
			return file.String()
		}},
		{"embeddings/csv", func() string { return text("", func(i int) string { return commas(embedding(i)) }) }},
		{"embeddings/csv-cell", func() string { return text("x", func(i int) string { return `"[` + commas(embedding(i)) + `]"` }) }},
		{"embeddings/jsonl", func() string { return text("", func(i int) string { return `{"x":[` + commas(embedding(i)) + `]}` }) }},
		{"embeddings/jsonl-base64", func() string {
			return text("", func(i int) string {
				raw, _ := binary.Append(nil, binary.LittleEndian, embedding(i))
				return `{"x":"` + base64.StdEncoding.EncodeToString(raw) + `"}`
			})
		}},
	} {
		b.Run(format.name, func(b *testing.B) {
			file := format.file()
			path := write(b, "data", file)
			measure := func(name string, read func() (rows int, err error)) {
				b.Run(name, func(b *testing.B) {
					b.SetBytes(int64(len(file)))
					start := cpuTime(b)
					for b.Loop() {
						if rows, err := read(); err != nil || rows != n {
							b.Fatalf("%d rows, error %v", rows, err)
						}
					}
					b.ReportMetric(float64((cpuTime(b)-start).Microseconds())/float64(n*b.N), "cpu-µs/row")
				})
			}
			measure("stream", func() (rows int, err error) {
				r, err := Open(path, Options{})
				if err != nil {
					return 0, err
				}
				err = r.each(func(*Row) { rows++ })
				return rows, errors.Join(err, r.Close())
			})
			measure("load", func() (int, error) {
				set, err := Load(path, Options{})
				if err != nil {
					return 0, err
				}
				return set.Len(), set.Close()
			})
		})
	}
}
