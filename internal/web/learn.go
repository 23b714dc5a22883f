package web

import (
	"errors"
	"net/http"
	"sync"

	"github.com/wickml/wick/stream"
)

var decoders = sync.Pool{New: func() any { return new(stream.Decoder) }}

// learn stores points and answers them. It is a bad request only if nothing in it was taken.
func (a api) learn(w http.ResponseWriter, r *http.Request, _ stream.Topic) {
	body, ok := a.read(w, r)
	if !ok {
		return
	}
	decoder := decoders.Get().(*stream.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset()
	points, err := decoder.Points(nil, body)
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	results, err := a.client.Learn(r.Context(), points...)
	status := http.StatusOK
	switch {
	case errors.Is(err, stream.ErrPending):
		reply(w, http.StatusAccepted, stream.Receipt{Seq: stream.LastSeq(results)})
		return
	case err != nil:
		a.failBecause(w, r, err)
		return
	}
	if err = stream.Refusal(results); err != nil {
		status = http.StatusBadRequest
	}
	send(w, status, stream.AppendLearnReply(make([]byte, 0, 192*len(results)), stream.JSON, results, err))
}
