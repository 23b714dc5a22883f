package web

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"testing"

	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

// BenchmarkPredict shows what HTTP adds to a request for one point.
func BenchmarkPredict(b *testing.B) {
	m, url := serve(b, Options{})
	m.Learn(b, modeltest.Pets(3))
	body := []byte(`{"x":[9,1]}`)
	b.Run("nats", func(b *testing.B) {
		for b.Loop() {
			reply, err := m.Request(b.Context(), stream.TopicPredict, body)
			must(b, cmp.Or(err, stream.Check(reply)))
		}
	})
	b.Run("http", func(b *testing.B) {
		for b.Loop() {
			response, err := http.Post(url+"/api/predict", "application/json", bytes.NewReader(body))
			must(b, err)
			reply, err := io.ReadAll(response.Body)
			must(b, cmp.Or(err, response.Body.Close(), stream.Check(reply)))
		}
	})
}
