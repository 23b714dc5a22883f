// Package knob overrides constants while they are being measured.
package knob

import (
	"os"
	"strconv"
	"sync"
)

var cache sync.Map

// F returns the value of K_name, or def.
func F(name string, def float32) float32 {
	if v, ok := cache.Load(name); ok {
		return v.(float32)
	}
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 32); err == nil {
		def = float32(v)
	}
	cache.Store(name, def)
	return def
}
