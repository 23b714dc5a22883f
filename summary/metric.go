package summary

import "slices"

// Metric is a way to compare vectors: "auto", "raw", "unit", "root", "scaled" or "weighted".
type Metric string

// Known reports whether m is one of the metrics.
func (m Metric) Known() bool {
	return slices.Contains([]Metric{"auto", "raw", "unit", "root", "scaled", "weighted"}, m)
}

// Angular reports whether m ignores a vector's length.
func (m Metric) Angular() bool { return m == "unit" || m == "root" }
