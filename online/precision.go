package online

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/num"
)

const confidenceBins = 100

// precision finds the least confidence at which answers, taken together, are as
// often right as was asked. Every point tells how confidence is distributed; the
// labelled ones tell by how much it misstates the errors.
type precision struct {
	threshold     float32
	count, errors [confidenceBins]float32 // of recent answers; errors as expected
	wrong, feared float32                 // among labelled answers: found, and expected
}

func (p *precision) observe(results []model.Result, wanted float32) {
	if wanted == 0 {
		return
	}
	keep := num.Pow(0.9995, float32(len(results)))
	for bin := range confidenceBins {
		p.count[bin], p.errors[bin] = keep*p.count[bin]+1e-9, keep*p.errors[bin]+1e-9
	}
	for _, r := range results {
		if r.Doubt == model.Sure {
			bin := num.Clamp(int(r.Chance[0]*confidenceBins), 0, confidenceBins-1)
			p.count[bin]++
			p.errors[bin] += 1 - r.Chance[0]
		}
	}
	// Until labels have shown otherwise, confidence is taken to be too high.
	excess := max((p.wrong+8)/(p.feared+5), 0.6)
	var count, errors float32
	p.threshold = 1 - (1-wanted)/excess
	for bin := confidenceBins - 1; bin >= 0; bin-- {
		count, errors = count+p.count[bin], errors+p.errors[bin]
		if count > 20 && excess*errors <= (1-wanted)*count {
			p.threshold = min(p.threshold, float32(bin)/confidenceBins)
		}
	}
}

// score notes whether an answer proved right, by labels of which the share noise is wrong.
func (p *precision) score(g given, right bool, noise float32) {
	if g.class == noClass || g.confidence < min(p.threshold, 0.8) {
		return
	}
	p.wrong, p.feared = 0.999*p.wrong, 0.999*p.feared+1-g.confidence
	if !right {
		p.wrong++
	}
	// A few wrong labels cannot be told from the model's own sure errors.
	p.wrong = max(0, p.wrong-max(0, noise-0.05)*g.confidence)
}

func (p *precision) code(c *codec.Coder) {
	c.Float(&p.threshold, &p.wrong, &p.feared)
	for bin := range confidenceBins {
		c.Float(&p.count[bin], &p.errors[bin])
	}
}
