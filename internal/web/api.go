package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/wickml/wick/stream"
)

type api struct {
	client *stream.Client
	only   bool // no other model may be reached
}

func newAPI(client *stream.Client, opt Options) http.Handler {
	a, mux := api{client, opt.Only}, http.NewServeMux()
	route := func(method string, serve func(api, http.ResponseWriter, *http.Request, stream.Topic), topics ...stream.Topic) {
		for _, topic := range topics {
			mux.HandleFunc(method+" /api/"+string(topic), a.forModel(func(a api, w http.ResponseWriter, r *http.Request) { serve(a, w, r, topic) }))
		}
	}
	route(http.MethodGet, api.get, stream.TopicStatus, stream.TopicSnapshots, stream.TopicMap,
		stream.TopicSuspects, stream.TopicQueries, stream.TopicLookup, stream.TopicExport, stream.TopicSources, stream.TopicSimilar)
	route(http.MethodPost, api.post, stream.TopicPredict, stream.TopicExplain, stream.TopicRebuild)
	route(http.MethodPost, api.learn, stream.TopicPoints)
	route(http.MethodPost, api.submit, stream.TopicLabels, stream.TopicControl)
	mux.HandleFunc("GET /api/points", a.forModel(func(a api, w http.ResponseWriter, r *http.Request) { a.get(w, r, stream.TopicFind) }))
	mux.HandleFunc("GET /api/models", a.models)
	mux.HandleFunc("GET /api/image", a.forModel(func(a api, w http.ResponseWriter, r *http.Request) {
		if a.client.Model() != client.Model() && a.missing(r) {
			noSuchModel(w, a.client.Model())
			return
		}
		reply(w, http.StatusOK, struct {
			Image
			Model stream.Model `json:"model"` // that it was given for; it may fit others too
		}{opt.Image, client.Model()})
	}))
	return mux
}

// get turns a URL's query into a request.
func (a api) get(w http.ResponseWriter, r *http.Request, topic stream.Topic) {
	request := make(map[string]any)
	for key, values := range r.URL.Query() {
		var err error
		var want string
		switch text := values[0]; key {
		case "limit":
			request[key], err = strconv.Atoi(text)
			want = "a whole number"
		case "min_confidence", "max_confidence":
			var number float32
			err = json.Unmarshal([]byte(text), &number)
			request[key], want = number, "a number such as 0.9"
		case "nodes":
			var nodes []int32
			err = json.Unmarshal([]byte("["+text+"]"), &nodes)
			request[key], want = nodes, "whole numbers with commas between"
		case "vectors", "unknown":
			request[key], err = strconv.ParseBool(text)
			want = "true or false"
		default:
			request[key] = text
		}
		if err != nil {
			fail(w, http.StatusBadRequest, key+" must be "+want)
			return
		}
	}
	body, err := stream.Marshal(stream.JSON, request)
	if err != nil {
		a.failBecause(w, r, err)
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
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), int64(limit))+bytes.MinRead))
	_, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, int64(limit)))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("a body may have %d bytes; send it in parts", limit))
	case err != nil:
		fail(w, http.StatusBadRequest, err.Error())
	}
	return buffer.Bytes(), err == nil
}

// relay passes a request to the model, and its reply back untouched.
func (a api) relay(w http.ResponseWriter, r *http.Request, topic stream.Topic, request []byte) {
	body, err := a.client.Request(r.Context(), topic, request)
	if err != nil {
		a.failBecause(w, r, err)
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
		a.failBecause(w, r, err)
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

func (a api) failBecause(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, stream.ErrNoModel) && r.URL.Query().Get("model") != "" && a.missing(r) {
		noSuchModel(w, a.client.Model())
		return
	}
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
