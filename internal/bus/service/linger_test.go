package service

import (
	"testing"
	"testing/synctest"
	"time"
)

// busyShare plays a leader whose settling takes 10 ms, on a pretended clock, and
// returns the share of the time that it spent settling. A label comes once each
// period or, if that is 0, as soon as the last has its outcome.
func busyShare(g *linger, period time.Duration) float64 {
	const took, span = 10 * time.Millisecond, 10 * time.Second
	labels := time.Tick(period)
	var busy time.Duration
	for began, unsettled := time.Now(), false; time.Since(began) < span; {
		if unsettled || period == 0 {
			g.begin(false)
		}
		select {
		case <-labels:
			g.cancel()
			unsettled = true
		case <-g.over:
			time.Sleep(took)
			select {
			case <-labels:
			default:
				unsettled = false
			}
			g.settled(took, unsettled)
			busy += took
		}
	}
	return float64(busy) / float64(span)
}

func TestSettlingRestsUnlessAClientAwaitsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g linger
		for _, period := range []time.Duration{3, 7, 17, 31, 47, 71} {
			if share := busyShare(&g, period*time.Millisecond); share > 0.25 {
				t.Errorf("with a label every %d ms, settling takes %.2f of the time", period, share)
			}
		}
		if share := busyShare(&g, 0); share < 0.8 {
			t.Errorf("for a client that waits, settling takes only %.2f of the time", share)
		}
		if share := busyShare(&g, 7*time.Millisecond); share > 0.25 {
			t.Errorf("after that client, settling takes %.2f of the time", share)
		}
	})
}
