package stream

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"testing"
)

// digitPoints makes points 784 wide: bytes that are mostly 0, or dense floats.
func digitPoints(n int, floats bool) []Point {
	random := rand.New(rand.NewPCG(1, 2))
	points := make([]Point, n)
	for i := range points {
		p := &points[i]
		p.ID = strconv.Itoa(100000 + i)
		for j := range 784 {
			if floats {
				p.X.Floats = append(p.X.Floats, float32(random.NormFloat64()/28))
			} else {
				p.X.Bytes = append(p.X.Bytes, byte(random.IntN(256)*(j%28/22)))
			}
		}
	}
	return points
}

// asArrays gives the points as Python would: lists of doubles.
func asArrays(points []Point) (objects []object) {
	for _, p := range points {
		var x []float64
		for _, v := range values(p.X) {
			x = append(x, float64(v))
		}
		objects = append(objects, object{"id": p.ID, "x": x})
	}
	return objects
}

const benchBatch = 256

func perPoint(b *testing.B, name string, work func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			work()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchBatch), "ns/point")
	})
}

func BenchmarkPoints(b *testing.B) {
	for _, dtype := range []string{"u8", "f32"} {
		points := digitPoints(benchBatch, dtype == "f32")
		var d Decoder
		var decoded []Point
		decode := func(body []byte) func() {
			return func() {
				d.Reset()
				if decoded, _ = d.Points(decoded[:0], body); len(decoded) != benchBatch || decoded[0].Err != nil {
					b.Fatal("not decoded")
				}
			}
		}
		for _, enc := range encodings {
			body := AppendPoints(nil, enc, points)
			perPoint(b, "encode/"+string(enc)+"/"+dtype, func() { body = AppendPoints(body[:0], enc, points) })
			perPoint(b, "decode/"+string(enc)+"/"+dtype, decode(body))
		}
		text, _ := json.Marshal(asArrays(points))
		perPoint(b, "decode/json/array-of-"+dtype, decode(text))
		perPoint(b, "decode/msgpack/array-of-"+dtype, decode(pack(b, asArrays(points))))
	}
}

func BenchmarkFeed(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var feed, decoded Feed
	for i := range benchBatch {
		rest := random.Float32() / 10
		scores := [3]Score{{Class: "7", Value: 1 - rest}, {Class: "9", Value: rest * 0.9}, {Class: "4", Value: rest * 0.01}}
		feed.Predictions = append(feed.Predictions, Prediction{ID: strconv.Itoa(100000 + i), Label: "7", Confidence: 1 - rest, Scores: scores})
	}
	for _, enc := range encodings {
		body := AppendFeed(nil, enc, &feed)
		perPoint(b, "encode/"+string(enc), func() { body = AppendFeed(body[:0], enc, &feed) })
		perPoint(b, "decode/"+string(enc), func() {
			if err := DecodeFeed(&decoded, body); err != nil {
				b.Fatal(err)
			}
		})
	}
}
