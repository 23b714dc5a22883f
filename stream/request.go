package stream

import (
	"bytes"
	"cmp"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/report"
)

// Failure is the reply to a request that could not be served.
type Failure struct {
	Message string `json:"error"`
}

func (f *Failure) Error() string { return f.Message }

// The Nats-Service-Error-Code of a Failure that is no fault of the request. Any other has 400.
const (
	CodeBusy    = "503" // nothing was done, and the same request may succeed later
	CodeUnsure  = "504" // the points of a learn may or may not be stored
	CodePending = "202" // they are stored, and will be learned
)

// The number of entries that a request gets if it names none, and the most it can get.
const (
	DefaultLimit = 20
	MaxLimit     = 10000
)

// Request holds the arguments of suspects, queries, lookup, similar and export. A reply
// may have fewer entries than Limit, so as to fit in one message.
type Request struct {
	Limit int    `json:"limit,omitempty"`
	ID    string `json:"id,omitempty"`    // lookup: the point
	After string `json:"after,omitempty"` // export: the Next of the page before

	Source  string `json:"source,omitempty"`  // queries: who holds the points for some minutes
	Label   string `json:"label,omitempty"`   // similar: the name
	Vectors bool   `json:"vectors,omitempty"` // export: give the points' values too
}

// DecodeRequest reads a request, which may be empty, and brings Limit into 1 to [MaxLimit].
func DecodeRequest(body []byte) (q Request, err error) {
	if len(bytes.TrimSpace(body)) > 0 {
		err = decodeObject(body, func(r *reader, object token) {
			var m struct {
				Limit scalar `json:"limit"`
				ID    scalar `json:"id"`
				After scalar `json:"after"`

				Source  scalar `json:"source"`
				Label   scalar `json:"label"`
				Vectors bool   `json:"vectors"`
			}
			r.library(object, &m)
			q = Request{Limit: int(min(m.Limit.count(r, "limit"), MaxLimit)), ID: m.ID.name(r, "id"), After: m.After.name(r, "after")}
			q.Source, q.Label, q.Vectors = m.Source.name(r, "source"), m.Label.name(r, "label"), m.Vectors
		})
	}
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	return q, err
}

func (q Request) encode() []byte {
	q.Limit = max(q.Limit, 0)
	body, _ := Marshal(MsgPack, q) // its fields cannot fail to encode
	return body
}

// SuspectsReply answers suspects, the most suspect first.
type SuspectsReply struct {
	Suspects []Diagnosis `json:"suspects"`
}

// SourcesReply answers sources, those with the most labels first.
type SourcesReply struct {
	Sources []Labeller `json:"sources"`
}

// SimilarReply answers similar.
type SimilarReply struct {
	Similar string `json:"similar,omitempty"` // a class that the name, if it is new, may be a slip for
}

// ExportReply is a page of the ledger, in order of id. A point's labels are on one page, oldest first.
type ExportReply struct {
	Labels []Diagnosis `json:"labels"`
	Next   string      `json:"next,omitempty"` // the After that gets the next page; empty on the last
}

// QueriesReply answers queries, the most useful first.
type QueriesReply struct {
	Queries []Query `json:"queries"`
}

// Explanation answers explain.
type Explanation struct {
	Prediction Prediction `json:"prediction"`
	Neighbors  []Neighbor `json:"neighbors"`        // nearest first
	Causes     []Cause    `json:"causes,omitempty"` // weightiest first
}

// Record answers lookup.
type Record struct {
	ID     string         `json:"id"`
	Note   string         `json:"note,omitempty"`
	Label  string         `json:"label,omitempty"`
	X      []float32      `json:"x,omitempty"`      // as the model keeps it, which may be rounded
	Fields map[string]any `json:"fields,omitempty"` // all that is not in X
	Then   Prediction     `json:"then"`             // the answer when the point came
	Now    Prediction     `json:"now"`

	Sources []Vote `json:"sources,omitempty"` // each source's label, oldest first
}

// Point returns the record's values as a point.
func (r *Record) Point() Point {
	return Point{ID: r.ID, X: Vector{Floats: r.X}, Fields: field.FromMap(r.Fields)}
}

// Snapshot describes the stored result of a batch job.
type Snapshot struct {
	Version  uint64    `json:"version"`
	Created  time.Time `json:"created"`
	Bytes    uint64    `json:"bytes"`
	InUse    bool      `json:"in_use"`
	Declined string    `json:"declined,omitempty"` // why the learner did not take it

	Points  uint64   `json:"points"`  // learned when its sample was drawn
	Sampled int      `json:"sampled"` // in that sample
	Labels  int      `json:"labels"`
	Classes int      `json:"classes"`
	Anchors int      `json:"anchors"`
	Flagged int      `json:"flagged"`
	Error   *float64 `json:"label_error"` // on held-out labels; nil if they were too few
	Metric  string   `json:"metric"`
	Dims    int      `json:"dims"`
}

// SnapshotsReply answers snapshots, the newest first.
type SnapshotsReply struct {
	Snapshots []Snapshot `json:"snapshots"`
}

// RebuildReply answers rebuild.
type RebuildReply struct {
	Snapshot uint64 `json:"snapshot"` // the version that the job made
	Adopted  bool   `json:"adopted"`
	Reason   string `json:"reason,omitempty"` // why it was declined
}

// These are described in package report.
//
//nolint:revive // their comments are there
type (
	Score     = report.Score
	Neighbor  = report.Neighbor
	Diagnosis = report.Diagnosis
	Vote      = report.Vote
	Labeller  = report.Labeller
	Query     = report.Query
	Map       = report.Map
	MapNode   = report.MapNode
	Source    = report.Source
	Estimate  = report.Estimate
	Promise   = report.Promise
	Setting   = report.Setting
	Limit     = report.Limit
	Feature   = report.Feature
	Cause     = report.Cause
	Confusion = report.Confusion
)
