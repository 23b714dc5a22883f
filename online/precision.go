package online

import "github.com/wickml/wick/internal/learn/answer"

// SetPrecision changes [Config.Precision], from the next point on.
func (l *Learner) SetPrecision(precision float64) error {
	config := l.config
	config.Precision = precision
	if err := config.check(); err != nil {
		return err
	}
	l.config, l.trainer.Precision = config, precision
	l.Settle()
	return nil
}

// outlook returns the parts of the status that say what to expect of the next answers.
func (l *Learner) outlook() (estimate *Estimate, promise *Promise, tradeoff []Promise) {
	policy, records := &l.trainer.Policy, l.trainer.Pool.Records()
	if l.config.Precision > 0 {
		promise = new(policy.Promise(records, l.config.Precision))
	}
	if estimate = answer.Estimate(records); estimate != nil {
		for _, precision := range []float64{0.9, 0.95, 0.99} {
			tradeoff = append(tradeoff, policy.Promise(records, precision))
		}
	}
	return estimate, promise, tradeoff
}
