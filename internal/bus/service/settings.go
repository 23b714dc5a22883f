package service

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/wickml/wick/online"
)

// errSettings means that a setting contradicts the stored model.
var errSettings = errors.New("the settings contradict the stored model")

// settings are all that a model is told besides its input.
type settings struct {
	Embedder string `json:"embedder,omitempty"`
	online.Config
}

// chosen returns the settings that differ from the defaults.
func (s settings) chosen() settings {
	fresh, _ := online.New(online.Config{}) // the defaults are sound
	own, usual := reflect.ValueOf(&s.Config).Elem(), reflect.ValueOf(fresh.Config())
	for i := range own.NumField() {
		if own.Field(i).Equal(usual.Field(i)) {
			own.Field(i).SetZero()
		}
	}
	return s
}

// check refuses a given setting that differs from the one in s. Zero means not given.
func (s settings) check(given settings) error {
	var errs []error
	for _, field := range reflect.VisibleFields(reflect.TypeOf(s)) {
		has, want := reflect.ValueOf(s).FieldByIndex(field.Index), reflect.ValueOf(given).FieldByIndex(field.Index)
		name, _, _ := strings.Cut(strings.ReplaceAll(field.Tag.Get("json"), "_", "-"), ",")
		switch {
		case field.Anonymous || want.IsZero() || want.Equal(has):
		case has.IsZero():
			errs = append(errs, fmt.Errorf("%s is %v, but the model was made without one", name, want))
		default:
			errs = append(errs, fmt.Errorf("%s is %v, but the model has %v", name, want, has))
		}
	}
	if errs != nil {
		return fmt.Errorf("%w (leave them out, or start another model; learner set changes the precision): %w", errSettings, errors.Join(errs...))
	}
	return nil
}
