package service

import (
	"fmt"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics counts what the process does, and reads the model's status when scraped.
type metrics struct {
	service *Service
	own     *prometheus.Registry
	labels  prometheus.Labels

	takeovers, recoveries, damaged, commitRetries prometheus.Counter
	diverged, checkpointBytes, objectBytes        prometheus.Gauge
	checkpoints, jobs, requests                   *prometheus.CounterVec
	commitSeconds, jobSeconds                     prometheus.Histogram
	requestSeconds                                *prometheus.HistogramVec

	queued atomic.Int64 // requests not yet answered
}

func newMetrics(s *Service) *metrics {
	m := &metrics{service: s, own: prometheus.NewRegistry(), labels: prometheus.Labels{"model": string(s.name)}}
	add := promauto.With(m.own)
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "wick", Name: name, Help: help, ConstLabels: m.labels}
	}
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts(opts(name, help)))
	}
	gauge := func(name, help string) prometheus.Gauge { return add.NewGauge(prometheus.GaugeOpts(opts(name, help))) }
	byResult := func(name, help string, results ...string) *prometheus.CounterVec {
		v := add.NewCounterVec(prometheus.CounterOpts(opts(name, help)), []string{"result"})
		for _, result := range results {
			v.WithLabelValues(result)
		}
		return v
	}
	seconds := func(name, help string, shortest float64) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Namespace: "wick", Name: name, Help: help, ConstLabels: m.labels, Buckets: prometheus.ExponentialBuckets(shortest, 4, 9)}
	}

	m.takeovers = counter("takeovers_total", "Times that this process has become the leader.")
	m.recoveries = counter("recoveries_total", "Times that this process has begun to load the model from storage.")
	m.damaged = counter("damaged_objects_total", "Checkpoints and snapshots that failed to load.")
	m.commitRetries = counter("commit_retries_total", "Failed tries at writing a feed record.")
	m.diverged = gauge("diverged", "1 while this copy's answers differ from the leader's.")
	m.checkpointBytes = gauge("checkpoint_bytes", "Size of the last checkpoint that this process wrote.")
	m.objectBytes = gauge("object_bytes", "Size of the stored checkpoints and snapshots, as of the last checkpoint.")
	m.checkpoints = byResult("checkpoints_total", "Checkpoints, by result.", "written", "failed")
	m.jobs = byResult("jobs_total", "Batch jobs, by result.", "adopted", "declined", "failed", "taken_back")
	m.requests = add.NewCounterVec(prometheus.CounterOpts(opts("requests_total", "Requests, by result: ok, failed or refused.")), []string{"endpoint", "result"})
	m.commitSeconds = add.NewHistogram(seconds("commit_seconds", "Time to write a feed record.", 100e-6))
	m.jobSeconds = add.NewHistogram(seconds("job_seconds", "Time from a job's sample to its snapshot.", 4e-3))
	m.requestSeconds = add.NewHistogramVec(seconds("request_seconds", "Time from a request's arrival to its reply.", 25e-6), []string{"endpoint"})
	return m
}

// Describe describes nothing, because the series depend on the model's classes.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.own.Collect(out)
	send := func(kind prometheus.ValueType) func(name, help string, value float64, label ...string) {
		return func(name, help string, value float64, label ...string) {
			half := len(label) / 2 // names, then values
			desc := prometheus.NewDesc("wick_"+name, help, label[:half], m.labels)
			if metric, err := prometheus.NewConstMetric(desc, kind, value, label[half:]...); err == nil {
				out <- metric
			}
		}
	}
	gauge, counter := send(prometheus.GaugeValue), send(prometheus.CounterValue)
	ratio := func(name, help string, value *float64, label ...string) {
		if value != nil {
			gauge(name, help, *value, label...)
		}
	}

	v := *m.service.view.Load()
	for _, role := range []Role{Starting, Standby, Leader, Replica} {
		gauge("role", "1 for what this process is doing.", oneIf(role == v.role), "role", string(role))
	}
	gauge("ready", "1 while this process has caught up and is making progress.", oneIf(m.service.Serving()))
	gauge("requests_waiting", "Requests not yet answered.", float64(m.queued.Load()))
	if v.model == nil {
		return
	}
	s := v.status()
	counter("points_total", "Points learned from.", float64(s.Points))
	counter("rejected_total", "Points, labels and messages rejected.", float64(s.Rejected))
	counter("drifts_total", "Times that a class was found to have changed its meaning.", float64(s.Drifts))
	gauge("labels_scored", "Recent labels that the live figures rest on.", float64(s.Live.Scored))
	gauge("labels_flagged", "Labels judged wrong.", float64(s.Flagged))
	gauge("labels", "Labels now live.", float64(s.Labels))
	gauge("labels_waiting", "Labels whose point has not come.", float64(s.Waiting))
	gauge("classes", "Classes that have a live label.", float64(len(s.Classes)))
	gauge("nodes", "Nodes of the summary graph.", float64(s.Nodes))
	gauge("snapshot_version", "The snapshot in use; 0 before the first.", float64(s.Snapshot))
	gauge("input_seq", "The last input message learned.", float64(s.Seq))
	gauge("input_lag_messages", "Input messages not yet learned.", float64(s.Lag))
	ratio("live_error_ratio", "Share of scored labels that the model would have missed just before they came.", s.Live.Error)
	ratio("baseline_error_ratio", "The same for a classifier that has only the labels.", s.Live.BaselineError)
	ratio("audit_error_ratio", "The live error on the points picked at random.", s.Audit.Error)
	ratio("coverage_ratio", "Share of recent points that got a class.", s.Live.Coverage)
	ratio("precision_ratio", "Share of the answers given that their labels bore out.", s.Live.Precision)
	ratio("audit_precision_ratio", "The same on the points picked at random.", s.Audit.Precision)
	if e := s.Estimate; e != nil {
		gauge("estimated_error_ratio", "Error of the model as it is now.", e.Error)
		gauge("estimated_error_low_ratio", "The low end of its interval.", e.Low)
		gauge("estimated_error_high_ratio", "The high end of its interval.", e.High)
	}
	if p := s.Promise; p != nil {
		gauge("precision_asked_ratio", "Share of answers that must be right.", p.Precision)
		gauge("labels_needed", "About how many more labels it takes to answer at that precision.", float64(p.LabelsNeeded))
	}
	for _, p := range s.Tradeoff {
		gauge("answerable_ratio", "Share of recent points that could be answered, by precision.", p.Coverage, "precision", fmt.Sprint(p.Precision))
	}
	for _, source := range s.Sources {
		gauge("source_weight_ratio", "A source's share of the answer.", float64(source.Weight), "source", source.Name)
	}
	for _, c := range s.PerClass {
		gauge("class_labels", "Live labels, by class.", float64(c.Labels), "class", c.Name)
		ratio("class_recall_ratio", "Share of a class's scored labels that the model had answered rightly.", c.Recall, "class", c.Name)
		ratio("class_baseline_recall_ratio", "The same for a classifier that has only the labels.", c.BaselineRecall, "class", c.Name)
	}
	for _, l := range s.Limits {
		gauge("limit_used", "How much of something bounded is in use.", float64(l.Used), "limit", l.Name)
		gauge("limit_cap", "Its cap.", float64(l.Cap), "limit", l.Name)
		counter("limit_dropped_total", "What was evicted or refused because it was full.", float64(l.Dropped), "limit", l.Name)
	}
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
