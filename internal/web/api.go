package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/wickml/wick/stream"
)

type api struct{ client *stream.Client }

func newAPI(client *stream.Client, image Image) http.Handler {
	a, mux := api{client}, http.NewServeMux()
	route := func(method string, serve func(http.ResponseWriter, *http.Request, stream.Topic), topics ...stream.Topic) {
		for _, topic := range topics {
			mux.HandleFunc(method+" /api/"+string(topic), func(w http.ResponseWriter, r *http.Request) { serve(w, r, topic) })
		}
	}
	route(http.MethodGet, a.get, stream.TopicStatus, stream.TopicSnapshots, stream.TopicMap,
		stream.TopicSuspects, stream.TopicQueries, stream.TopicLookup, stream.TopicExport, stream.TopicSources, stream.TopicSimilar)
	route(http.MethodPost, a.post, stream.TopicPredict, stream.TopicExplain, stream.TopicRebuild)
	route(http.MethodPost, a.submit, stream.TopicPoints, stream.TopicLabels, stream.TopicControl)
	mux.HandleFunc("GET /api/image", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, image) })
	return mux
}

// get turns a URL's query into a request.
func (a api) get(w http.ResponseWriter, r *http.Request, topic stream.Topic) {
	query := r.URL.Query()
	request := stream.Request{ID: query.Get("id"), After: query.Get("after"), Source: query.Get("source"), Label: query.Get("label")}
	request.Vectors, _ = strconv.ParseBool(query.Get("vectors")) // absent is false
	if query.Has("limit") {
		var err error
		if request.Limit, err = strconv.Atoi(query.Get("limit")); err != nil {
			fail(w, http.StatusBadRequest, "limit must be a whole number")
			return
		}
	}
	body, err := stream.Marshal(stream.JSON, request)
	if err != nil {
		failBecause(w, err)
		return
	}
	a.relay(w, r, topic, body)
}

func (a api) post(w http.ResponseWriter, r *http.Request, topic stream.Topic) {
	if body, ok := a.read(w, r); ok {
		a.relay(w, r, topic, body)
	}
}

func (a api) read(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	limit := a.client.MaxBody()
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("a body may have %d bytes; send it in parts", limit))
	case err != nil:
		fail(w, http.StatusBadRequest, err.Error())
	}
	return body, err == nil
}

// relay passes a request to the model, and its reply back untouched.
func (a api) relay(w http.ResponseWriter, r *http.Request, topic stream.Topic, request []byte) {
	body, err := a.client.Request(r.Context(), topic, request)
	if err != nil {
		failBecause(w, err)
		return
	}
	status := http.StatusOK
	if stream.Check(body) != nil {
		status = http.StatusBadRequest
		if topic == stream.TopicLookup {
			status = http.StatusNotFound
		}
	}
	send(w, status, body)
}

// submit stores a message and waits for what becomes of it. It is a bad
// request only if nothing in it was taken.
func (a api) submit(w http.ResponseWriter, r *http.Request, topic stream.Topic) {
	body, ok := a.read(w, r)
	if !ok {
		return
	}
	items, err := stream.Count(body)
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	receipt, err := a.client.Submit(r.Context(), topic, body)
	switch refusals := receipt.Refusals(); {
	case errors.Is(err, stream.ErrPending):
		reply(w, http.StatusAccepted, receipt)
	case err != nil:
		failBecause(w, err)
	case items > 0 && len(refusals) >= items && len(receipt.Labels) == 0:
		status := http.StatusBadRequest
		if strings.HasPrefix(refusals[0], stream.Changed) {
			status = http.StatusConflict
		}
		reply(w, status, struct {
			stream.Failure
			stream.Receipt
		}{stream.Failure{Message: refusals[0]}, receipt})
	default:
		reply(w, http.StatusOK, receipt)
	}
}

func failBecause(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if errors.Is(err, context.DeadlineExceeded) {
		status = http.StatusGatewayTimeout
	}
	fail(w, status, err.Error())
}

func fail(w http.ResponseWriter, status int, message string) {
	reply(w, status, stream.Failure{Message: message})
}

func reply[Message any](w http.ResponseWriter, status int, message Message) {
	body, err := stream.Marshal(stream.JSON, message)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	send(w, status, body)
}

func send(w http.ResponseWriter, status int, body []byte) {
	encoding := stream.Detect(body)
	if encoding == stream.JSON {
		body = append(body, '\n')
	}
	w.Header().Set("Content-Type", "application/"+string(encoding))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller has gone
}
