package stream

import (
	"fmt"
	"regexp"
)

// Model is the name of a model. Many models share one NATS server.
type Model string

// DefaultModel is the model that the commands use unless told another.
const DefaultModel Model = "default"

var modelName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

// Validate reports whether the name can be part of a subject and a stream name.
func (m Model) Validate() error {
	if !modelName.MatchString(string(m)) {
		return fmt.Errorf("model name %q must be 1 to 64 of a-z, 0-9, _ and -", string(m))
	}
	return nil
}

// Topic is the last token of one of a model's subjects.
type Topic string

// The topics of the input stream, and the feed.
const (
	TopicPoints      Topic = "points"      // Point
	TopicLabels      Topic = "labels"      // Label
	TopicControl     Topic = "control"     // Control
	TopicPredictions Topic = "predictions" // Feed
)

// The request topics, each with its request and its reply. Any of them may
// reply with a [Failure].
const (
	TopicPredict   Topic = "predict"   // points; PredictReply
	TopicLearn     Topic = "learn"     // points; see Result
	TopicExplain   Topic = "explain"   // one point; Explanation
	TopicStatus    Topic = "status"    // nothing; Status
	TopicRebuild   Topic = "rebuild"   // nothing; RebuildReply
	TopicSnapshots Topic = "snapshots" // nothing; SnapshotsReply
	TopicMap       Topic = "map"       // nothing; Map
	TopicSuspects  Topic = "suspects"  // Request.Limit; SuspectsReply
	TopicQueries   Topic = "queries"   // Request.Limit and Source; QueriesReply
	TopicSources   Topic = "sources"   // nothing; SourcesReply
	TopicSimilar   Topic = "similar"   // Request.Label; SimilarReply
	TopicLookup    Topic = "lookup"    // Request.ID; Record
	TopicFind      Topic = "find"      // FindRequest; FindReply
	TopicSave      Topic = "save"      // Request.After; SavePart
	TopicExport    Topic = "export"    // Request.After, Limit and Vectors; ExportReply
)

// Subject returns the model's subject for a topic, such as wick.default.points.
func (m Model) Subject(t Topic) string { return "wick." + string(m) + "." + string(t) }

// InputStream names the stream that holds points, labels and controls in one order.
func (m Model) InputStream() string { return "WICK_" + string(m) + "_IN" }

// OutputStream names the stream that holds the feed.
func (m Model) OutputStream() string { return "WICK_" + string(m) + "_OUT" }

// InputSubjects lists the subjects of the input stream.
func (m Model) InputSubjects() []string {
	return []string{m.Subject(TopicPoints), m.Subject(TopicLabels), m.Subject(TopicControl)}
}
