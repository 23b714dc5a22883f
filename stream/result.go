package stream

import "errors"

// Result is what became of a point that was sent to learn.
type Result struct {
	// Prediction is the answer, made before the point was learned from. Its Error is set if the point was refused.
	Prediction
	// Seq is the input message that holds the point, or 0 if it was not stored.
	Seq uint64
	// Duplicate, unless empty, says that the point had been learned before. The answer is the one that it got then.
	Duplicate string
	// Outcome is that of its label, or of one that waited for it; or nil.
	Outcome *LabelOutcome
}

// Refusal returns the first point's error if nothing was taken, not even a label; and otherwise nil.
func Refusal(results []Result) error {
	for i := range results {
		if results[i].Error == "" || results[i].Outcome != nil {
			return nil
		}
	}
	if len(results) == 0 {
		return nil
	}
	return &Failure{results[0].Error}
}

// LastSeq returns the last input message that holds any of the points.
func LastSeq(results []Result) (seq uint64) {
	for i := range results {
		seq = max(seq, results[i].Seq)
	}
	return seq
}

// AppendLearnReply appends a reply to learn, which is also a [Failure] unless failure
// is nil. With [ErrPending] it has no predictions.
func AppendLearnReply(dst []byte, enc Encoding, results []Result, failure error) []byte {
	receipt := Receipt{Seq: LastSeq(results)}
	for i := range results {
		r := &results[i]
		if r.Outcome != nil {
			receipt.Labels = append(receipt.Labels, *r.Outcome)
			receipt.Labels[len(receipt.Labels)-1].Index = i
		}
		if cause := r.Error + r.Duplicate; cause != "" {
			receipt.Rejected = append(receipt.Rejected, Rejection{r.Seq, i, r.ID, cause})
		}
	}
	answered := !errors.Is(failure, ErrPending)
	w := newWriter(dst, enc)
	w.object(1 + present(failure != nil, answered, len(receipt.Labels) > 0, len(receipt.Rejected) > 0))
	if failure != nil {
		w.key("error").text(clip(failure.Error(), maxEcho))
	}
	if w.key("seq").count(receipt.Seq); answered {
		writeList(w.key("predictions"), results, func(w *writer, r *Result) { w.prediction(&r.Prediction) })
	}
	writeField(w, "labels", receipt.Labels)
	writeField(w, "rejected", receipt.Rejected)
	w.close('}')
	return w.finish()
}

// results reads the reply to points that were stored in one message.
func (f *Feed) results() []Result {
	n := len(f.Predictions)
	results := make([]Result, n)
	for i := range results {
		results[i] = Result{Prediction: f.Predictions[i], Seq: f.Seq}
	}
	for i, o := range f.Labels {
		if uint(o.Index) < uint(n) {
			results[o.Index].Outcome, f.Labels[i].Index = &f.Labels[i], 0
		}
	}
	for _, j := range f.Rejected {
		if uint(j.Index) < uint(n) && results[j.Index].Error == "" {
			results[j.Index].Duplicate = j.Error
		}
	}
	return results
}
