package features

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// mostTexts is the number of fields that are read as text; any more are categories.
const mostTexts = 4

// Sample is what an encoder is fitted to.
type Sample struct {
	Layout
	Rows     []packed.Row
	Labelled []packed.Row // oldest first
	Class    []int32      // of each of those
	Classes  int
	Seed     uint64
}

// column gathers a field's values.
type column struct {
	numbers  []float32
	strings  tally[string]
	labelled map[string]int
	present  int
}

// Fit returns the encoder that suits a sample, which must have a row.
func Fit(s Sample) *Encoder {
	e := Plain(s.Width)
	columns := s.gather()
	if e.layout = s.Layout; !s.Named && !s.Late && len(columns) == 0 {
		return e
	}
	flag := func(n *number, oftenMissing bool) {
		if oftenMissing {
			n.flag, e.width = e.width, e.width+1
		}
	}
	e.usual = s.fitDense(flag)
	texts := findTexts(columns, s.Width == 0 && len(columns) == 1)
	e.fields = make([]encoding, len(columns))
	limit := categoryLimit(columns, texts)
	for j := range columns {
		c, f := &columns[j], &e.fields[j]
		switch f.at = e.width; {
		case c.numbers != nil:
			n, oftenMissing := fitNumber(c.numbers, len(s.Rows))
			f.number, e.width = &n, e.width+1
			flag(f.number, oftenMissing)
		case c.strings.keys != nil && !slices.Contains(texts, j):
			if absent := len(s.Rows) - c.present; absent > 0 {
				place := c.strings.place("")
				c.strings.counts[place] = int32(absent)
			}
			f.category = fitCategory(&c.strings, c.labelled, len(s.Rows), limit)
			e.width += f.width()
		}
	}
	table := e.width
	for _, j := range texts {
		f := &e.fields[j]
		f.at, f.text, f.isText = e.width, s.fitText(&columns[j]), true
		e.width += f.width()
	}
	e.width = max(e.width, 1)
	e.index()
	e.balance(s, table, texts)
	return e
}

// gather returns the values of each field outside the dense part.
func (s Sample) gather() (columns []column) {
	for i, row := range slices.Concat(s.Rows, s.Labelled) {
		for e := range s.entries(row) {
			if e.field >= len(columns) {
				columns = append(columns, make([]column, e.field+1-len(columns))...)
			}
			c, sampled := &columns[e.field], i < len(s.Rows)
			if e.text == nil {
				if sampled || c.numbers == nil {
					c.numbers = append(c.numbers, e.number)
				}
				continue
			}
			place, ok := c.strings.places[string(e.text)]
			if !ok {
				place = c.strings.place(string(e.text))
			}
			if sampled {
				c.strings.counts[place]++
				c.present++
				continue
			}
			if c.labelled == nil {
				c.labelled = make(map[string]int)
			}
			c.labelled[c.strings.keys[place]]++
			c.strings.counts[place] = max(c.strings.counts[place], int32(c.labelled[c.strings.keys[place]]))
		}
	}
	return columns
}

func (s Sample) fitDense(flag func(*number, bool)) []number {
	if s.Width == 0 {
		return nil
	}
	places := num.Spread(len(s.Rows), num.Clamp(1<<17/s.Width, 128, 4096))
	x := vec.NewMatrix(len(places), s.Width)
	for i, place := range places {
		s.unpack(x.Row(i), s.Rows[place])
	}
	x = x.T()
	usual := make([]number, s.Width)
	for j := range usual {
		values := slices.DeleteFunc(x.Row(j), isMissing)
		if !s.Named { // a vector is missing as a whole, and has no stand-ins
			usual[j] = number{median: num.Quantile(values, 0.5), standIn: missing}
			continue
		}
		var oftenMissing bool
		usual[j], oftenMissing = fitNumber(values, len(places))
		flag(&usual[j], oftenMissing)
	}
	return usual
}

// findTexts returns the fields whose strings are better read by their words than as
// categories: sentences, a large stock of phrases, and names that seldom recur.
func findTexts(columns []column, alone bool) (texts []int) {
	length := make([]float32, len(columns))
	for j := range columns {
		all, single := &columns[j].strings, 0
		places := num.Spread(len(all.keys), 256)
		for _, place := range places {
			for range words(fold(nil, []byte(all.keys[place]))) {
				length[j] += 1 / float32(len(places))
			}
			if all.counts[place] <= 1 {
				single++
			}
		}
		sentences, phrases := length[j] >= 4.5, length[j] >= 2 && len(all.keys) > 128
		names := 2*single*len(all.keys) > columns[j].present*len(places) && len(all.keys) > 128
		if length[j] > 0 && (sentences || phrases || names || alone) {
			texts = append(texts, j)
		}
	}
	slices.SortStableFunc(texts, func(a, b int) int { return cmp.Compare(length[b], length[a]) })
	return texts[:min(len(texts), mostTexts)]
}

// categoryLimit returns the most columns that each field can have within categoryColumns.
func categoryLimit(columns []column, texts []int) int {
	for limit := categoryColumns / 4; ; limit = limit * 3 / 4 {
		total := 0
		for j := range columns {
			if !slices.Contains(texts, j) {
				total += min(len(columns[j].strings.keys), limit)
			}
		}
		if total <= categoryColumns || limit <= 4 {
			return limit
		}
	}
}

// fitText fits components to a field's distinct texts, so that one that is sent again
// and again does not take them over. Labelled ones have a budget of their own.
func (s Sample) fitText(c *column) *text {
	var texts [][]byte
	for _, labelled := range []bool{true, false} {
		var keys []string
		size := 0
		for _, key := range c.strings.keys {
			if (c.labelled[key] > 0) == labelled {
				keys, size = append(keys, key), size+len(key)
			}
		}
		for _, place := range num.Spread(len(keys), 1+len(keys)*textBudget/(size+1)) {
			texts = append(texts, []byte(keys[place]))
		}
	}
	return fitText(texts, s.Seed)
}
