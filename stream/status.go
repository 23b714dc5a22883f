package stream

// Status is the state of a model. A figure that is not defined yet is nil.
type Status struct {
	Model    string   `json:"model"`
	Points   uint64   `json:"points"`   // learned from
	Labels   int      `json:"labels"`   // that teach
	Classes  []string `json:"classes"`  // never null on the wire
	Seq      uint64   `json:"seq"`      // the last input message learned
	Snapshot uint64   `json:"snapshot"` // the version in use; 0 before the first

	Lag         uint64 `json:"lag"`     // input messages not yet learned
	Resting     int    `json:"resting"` // labels that count, and have no room to teach
	Waiting     int    `json:"waiting"` // labels whose point has not come
	Flagged     int    `json:"flagged"` // labels judged wrong
	Drifts      int    `json:"drifts"`  // times that a class has changed its meaning
	Rejected    uint64 `json:"rejected"`
	Nodes       int    `json:"nodes"`
	Width       int    `json:"width"`
	Provisional bool   `json:"provisional,omitempty"` // more points of another width would change it
	Embedder    string `json:"embedder,omitempty"`
	Role        string `json:"role,omitempty"`    // of the process that answered
	Digest      string `json:"digest,omitempty"`  // a hash of every answer so far
	Problem     string `json:"problem,omitempty"` // why the model is not making progress, if it is not

	Estimate *Estimate `json:"estimate"`
	Promise  *Promise  `json:"promise"`  // at the precision asked, if any
	Tradeoff []Promise `json:"tradeoff"` // at 0.9, 0.95 and 0.99; empty while Estimate is nil

	// Live is scored on the newest labels.
	Live     Accuracy      `json:"live"`
	Audit    Accuracy      `json:"audit"` // the part of Live that lies on points picked at random
	PerClass []ClassStatus `json:"per_class,omitempty"`

	Confusions []Confusion `json:"confusions,omitempty"` // the commonest mistakes in Live

	Sources []Source `json:"sources,omitempty"`

	// Features lists what the model knows by name. The first Columns of them are the values of x, in order.
	Features []Feature `json:"features,omitempty"`
	Columns  int       `json:"columns,omitempty"`

	// Chosen names the model's settings, those it chose itself among them.
	Chosen []Setting `json:"chosen,omitempty"`
	Limits []Limit   `json:"limits,omitempty"`
}

// Accuracy compares the model with a classifier that has only the labels.
type Accuracy struct {
	// The errors are those of each one's likeliest class, just before each label came.
	Scored        uint64   `json:"scored"` // the labels behind them
	Error         *float64 `json:"error_rate"`
	BaselineError *float64 `json:"baseline_error_rate"`

	Coverage  *float64 `json:"coverage"`  // the share of recent points that got a class
	Precision *float64 `json:"precision"` // of the labelled points that got one on arrival, the share that was right
}

// ClassStatus is the state of one class.
type ClassStatus struct {
	Name           string   `json:"name"`
	Labels         int      `json:"labels"`
	Scored         uint64   `json:"scored"`
	Recall         *float64 `json:"recall"`
	BaselineRecall *float64 `json:"baseline_recall"`
}
