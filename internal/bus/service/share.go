package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wickml/wick/stream"
)

// A beat is what a host tells the others. They all work out the same shares from the
// beats; while they differ, the leases still give each model one leader.
type beat struct {
	Host    string                `json:"host"`
	Own     stream.Model          `json:"own"` // it runs this one by name, so that is not shared
	Models  map[stream.Model]Role `json:"models"`
	Leaving bool                  `json:"leaving,omitempty"`

	missed int // the listener's own beats since this one
}

// allot returns the host that is to run each model. A model stays where it is unless
// one host would have two more than another.
func allot(models []stream.Model, beats map[string]*beat) map[stream.Model]string {
	hosts := slices.Sorted(maps.Keys(beats))
	load := make(map[string][]stream.Model)
	byLoad := func(a, b string) int { return cmp.Compare(len(load[a]), len(load[b])) }
	var free []stream.Model
	for _, m := range models {
		if slices.ContainsFunc(hosts, func(h string) bool { return beats[h].Own == m }) {
			continue
		}
		// A host that has a model and does not lead it is taking it over.
		owner := ""
		for _, h := range hosts {
			if _, has := beats[h].Models[m]; has && (owner == "" || beats[owner].Models[m] == Leader) {
				owner = h
			}
		}
		if owner == "" {
			free = append(free, m)
		} else {
			load[owner] = append(load[owner], m)
		}
	}
	for _, m := range free {
		least := slices.MinFunc(hosts, byLoad)
		load[least] = append(load[least], m)
	}
	for {
		least, most := slices.MinFunc(hosts, byLoad), slices.MaxFunc(hosts, byLoad)
		last := len(load[most]) - 1
		if last <= len(load[least]) {
			break
		}
		load[least], load[most] = append(load[least], load[most][last]), load[most][:last]
	}
	owners := make(map[stream.Model]string, len(models))
	for h, own := range load {
		for _, m := range own {
			owners[m] = h
		}
	}
	return owners
}
