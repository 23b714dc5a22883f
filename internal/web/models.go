package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/stream"
)

// forModel serves a request with a client of the model that it names.
func (a api) forModel(serve func(api, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(stream.Model(r.URL.Query().Get("model")), a.client.Model())
		if a.only && name != a.client.Model() {
			fail(w, http.StatusNotFound, fmt.Sprintf("this process serves only the model %q", a.client.Model()))
		} else if client, err := a.client.For(name); err != nil {
			noSuchModel(w, name)
		} else {
			serve(api{client, a.only}, w, r)
		}
	}
}

func noSuchModel(w http.ResponseWriter, name stream.Model) {
	fail(w, http.StatusNotFound, fmt.Sprintf("there is no model %.80q", name))
}

// missing reports whether the server is known not to store the model.
func (a api) missing(r *http.Request) bool {
	_, err := a.client.LastInput(r.Context())
	return errors.Is(err, stream.ErrNoModel)
}

// models lists those that can be asked for. A process that may not list streams knows only its own.
func (a api) models(w http.ResponseWriter, r *http.Request) {
	names := []stream.Model{a.client.Model()}
	if !a.only {
		if all, err := a.client.Models(r.Context()); err == nil {
			names = all
		} else if !errors.Is(err, nats.ErrPermissionViolation) {
			a.failBecause(w, r, err)
			return
		}
	}
	list := make([]map[string]stream.Model, len(names))
	for i, name := range names {
		list[i] = map[string]stream.Model{"model": name}
	}
	reply(w, http.StatusOK, map[string]any{"models": list})
}
