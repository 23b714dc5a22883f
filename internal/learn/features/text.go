package features

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	textDims  = 256
	textSteps = 2
	mostWords = 1 << 14
	mostGrams = 1 << 15
	// textBudget is the most bytes of unlabelled text that components are fitted to, and of labelled.
	textBudget = 1 << 20
)

// text is latent semantic analysis of letter n-grams: it projects a text's TF-IDF on
// the leading singular vectors of a sample's.
//
// The sample's matrix is D G, where D has each text's words and G each word's grams.
// The singular vectors are G'A for some A with a row a word, so all the work is done
// among words, which are far fewer. A text is then the sum of its words' vectors.
type text struct {
	texts  int // in the sample
	words  []string
	counts []int32    // of the texts that have each word
	a      vec.Matrix // A

	wordRows map[string]int32
	gramRows map[uint64]int32
	vectors  vec.Matrix // of the words, and then of the grams, for words that are new
}

// fitText returns the components of some texts.
func fitText(texts [][]byte, seed uint64) *text {
	t := &text{texts: len(texts)}
	bags := t.countWords(texts)
	g, idf := t.grams()
	lengths := make([]float32, g.Rows) // squared
	for i := range lengths {
		_, values := g.Row(i)
		lengths[i] = vec.Dot(values, values)
	}
	d := sparse.New(len(t.words), 0)
	for _, b := range bags {
		var length float32 // as if no two of its words shared a gram
		for k, word := range b.rows {
			length += b.weights[k] * b.weights[k] * lengths[word]
		}
		for k, word := range b.rows {
			d.Add(word, b.weights[k]/num.Sqrt(max(length, 1e-6)))
		}
		d.EndRow()
	}

	// Random mixtures of the texts, after one step of subspace iteration, span their leading
	// directions well enough: more steps gave no lower error.
	dt, gt, rng := d.T(), g.T(), rand.New(rand.NewPCG(seed, 0))
	mixtures := vec.NewMatrix(d.Rows, max(1, min(textDims, d.Rows, g.Rows)))
	for i := range mixtures.Data {
		mixtures.Data[i] = rng.Float32() - 0.5
	}
	var vectors vec.Matrix // G G'A
	for step := range textSteps {
		if step == 0 {
			t.a = dt.Apply(mixtures)
		} else {
			t.a = dt.ApplyBoth(d, vectors)
		}
		vectors = g.ApplyBoth(gt, t.a)
		gram := vec.NewMatrix(t.a.Cols, t.a.Cols)
		vec.MulAddT(gram, t.a, vectors)
		inverse := linalg.InverseFactor(gram) // makes G'A orthonormal
		if t.a = linalg.Product(t.a, inverse); step+1 < textSteps {
			vectors = linalg.Product(vectors, inverse)
		}
	}
	t.project(g, idf)
	return t
}

// A bag lists rows of vectors, each with its weight.
type bag struct {
	rows    []int32
	weights []float32
}

// count replaces the repeats of each row by a weight of 1 + ln n.
func (b *bag) count() {
	slices.Sort(b.rows)
	b.weights = b.weights[:0]
	for i, n := 0, 1; i < len(b.rows); i, n = i+1, n+1 {
		if i+1 == len(b.rows) || b.rows[i+1] != b.rows[i] {
			b.rows[len(b.weights)] = b.rows[i]
			if b.weights = append(b.weights, 1); n > 1 {
				b.weights[len(b.weights)-1] += num.Log(float32(n))
			}
			n = 0
		}
	}
	b.rows = b.rows[:len(b.weights)]
}

// countWords keeps the commonest words, and returns each text's.
func (t *text) countWords(texts [][]byte) []bag {
	var all tally[string]
	var folded []byte
	bags := make([]bag, len(texts))
	for i, text := range texts {
		b := &bags[i]
		folded = fold(folded[:0], text)
		for word := range words(folded) {
			place, ok := all.places[string(word)]
			if !ok {
				place = all.place(string(word))
			}
			b.rows = append(b.rows, place)
		}
		b.count()
		for _, place := range b.rows {
			all.counts[place]++
		}
	}
	rows := slices.Repeat([]int32{-1}, len(all.keys))
	for _, place := range all.commonest(mostWords) {
		rows[place] = int32(len(t.words))
		t.words, t.counts = append(t.words, all.keys[place]), append(t.counts, all.counts[place])
	}
	for i, b := range bags {
		kept := bag{b.rows[:0], b.weights[:0]}
		for k, place := range b.rows {
			if rows[place] >= 0 {
				kept = bag{append(kept.rows, rows[place]), append(kept.weights, b.weights[k])}
			}
		}
		bags[i] = kept
	}
	return bags
}

// grams numbers the commonest grams, and returns G and their inverse frequencies.
func (t *text) grams() (g *sparse.Matrix, idf []float32) {
	var all tally[uint64]
	var hashes []uint64
	for i, word := range t.words {
		hashes = appendGrams(hashes[:0], []byte(word))
		for _, hash := range hashes {
			place := all.place(hash)
			all.counts[place] += t.counts[i]
		}
	}
	t.gramRows = make(map[uint64]int32)
	for _, place := range all.commonest(mostGrams) {
		t.gramRows[all.keys[place]] = int32(len(idf))
		idf = append(idf, 1+num.Log(float32(1+t.texts)/float32(1+min(int(all.counts[place]), t.texts))))
	}
	g = sparse.New(len(idf), 0)
	for _, word := range t.words {
		hashes = appendGrams(hashes[:0], []byte(word))
		scale := gramWeight(hashes)
		for _, hash := range hashes {
			if row, ok := t.gramRows[hash]; ok {
				g.Add(row, scale*idf[row])
			}
		}
		g.EndRow()
	}
	return g, idf
}

// project derives the vectors of words and grams from A.
func (t *text) project(g *sparse.Matrix, idf []float32) {
	t.wordRows = make(map[string]int32, len(t.words))
	for i, word := range t.words {
		t.wordRows[word] = int32(i)
	}
	t.vectors = vec.NewMatrix(g.Rows+g.Cols, t.a.Cols)
	grams := t.vectors.Slice(g.Rows, t.vectors.Rows)
	g.T().MulAdd(grams, t.a)
	g.MulAdd(t.vectors.Slice(0, g.Rows), grams)
	for i, weight := range idf {
		vec.Scale(grams.Row(i), weight)
	}
}

// encode adds a text's vector to dst, and scales that to length 1.
func (t *text) encode(dst []float32, text []byte, s *scratch) {
	s.folded, s.known.rows = fold(s.folded[:0], text), s.known.rows[:0]
	s.novel = bag{s.novel.rows[:0], s.novel.weights[:0]}
	for word := range words(s.folded) {
		if row, ok := t.wordRows[string(word)]; ok {
			s.known.rows = append(s.known.rows, row)
			continue
		}
		s.hashes = appendGrams(s.hashes[:0], word)
		scale := gramWeight(s.hashes)
		for _, hash := range s.hashes {
			if row, ok := t.gramRows[hash]; ok {
				s.novel = bag{append(s.novel.rows, int32(len(t.words))+row), append(s.novel.weights, scale)}
			}
		}
	}
	s.known.count()
	vec.Combine(dst, t.vectors, s.known.rows, s.known.weights)
	vec.Combine(dst, t.vectors, s.novel.rows, s.novel.weights)
	normalize(dst)
}

// gramWeight returns the weight of each gram of a word. It is halfway, in the exponent,
// between counting all grams alike, which favours long words, and all words alike.
func gramWeight(grams []uint64) float32 { return 1 / num.Sqrt(num.Sqrt(float32(len(grams)))) }

func normalize(x []float32) {
	if top := vec.MaxAbs(x); top > 1e-30 {
		vec.Scale(x, 1/top)
		vec.Scale(x, 1/num.Sqrt(vec.Dot(x, x)))
	}
}

func (t *text) code(c *codec.Coder) {
	c.Count(&t.texts)
	codec.Texts(c, &t.words)
	codec.Numbers(c, &t.counts)
	c.Matrix(&t.a)
	c.Check(len(t.counts) == len(t.words) && t.a.Rows == len(t.words) && t.a.Rows <= mostWords && t.a.Cols <= textDims, "the components of a text have the wrong shape")
	if c.Reading() {
		t.project(t.grams())
	}
}

// A tally counts keys, and keeps them in the order in which they came.
type tally[K comparable] struct {
	places map[K]int32
	keys   []K
	counts []int32
}

func (t *tally[K]) place(key K) int32 {
	place, ok := t.places[key]
	if !ok {
		if place = int32(len(t.keys)); place == 0 {
			t.places = make(map[K]int32)
		}
		t.places[key], t.keys, t.counts = place, append(t.keys, key), append(t.counts, 0)
	}
	return place
}

// commonest returns the places of at most limit keys, the commonest first.
func (t *tally[K]) commonest(limit int) []int {
	places := num.Spread(len(t.keys), len(t.keys))
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(t.counts[b], t.counts[a]), a-b) })
	return places[:min(len(places), limit)]
}
