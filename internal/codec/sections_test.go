package codec

import (
	"bytes"
	"errors"
	"testing"
)

var testFormat = Format{Name: "test file", Magic: "wicktest", Version: 2}

func number(tag string, version int, derived bool, n *int) Section {
	return Section{tag, version, derived, func(c *Coder) { c.Count(n) }}
}

func written(sections ...Section) []byte {
	data, _ := testFormat.Marshal(func(c *Coder) { c.Sections(sections...) })
	return data
}

func read(data []byte, sections ...Section) error {
	return testFormat.Decode(bytes.NewReader(data), func(c *Coder) { c.Sections(sections...) })
}

func TestDerivedSectionsOfAnotherReleaseArePassedOver(t *testing.T) {
	data := written(number("gone", 1, true, new(1)), number("older", 1, true, new(2)), number("newer", 3, true, new(3)), number("fact", 1, false, new(4)))
	var older, newer, fact int
	err := read(data, number("older", 2, true, &older), number("newer", 2, true, &newer), number("fact", 1, false, &fact))
	if err != nil || older != 0 || newer != 0 || fact != 4 {
		t.Fatalf("read %d, %d and %d: %v", older, newer, fact, err)
	}
}

func TestEarlierFactsAreReadInTheirOwnVersion(t *testing.T) {
	var version, n int
	err := read(written(number("fact", 1, false, new(4))), Section{"fact", 3, false, func(c *Coder) { version = c.Version(); c.Count(&n) }})
	if err != nil || version != 1 || n != 4 {
		t.Fatalf("read %d in version %d: %v", n, version, err)
	}
}

func TestLaterFactsAreNotDamage(t *testing.T) {
	laterFile := written()
	laterFile[len(testFormat.Magic)]++
	for _, data := range [][]byte{written(number("fact", 2, false, new(4))), written(number("other", 1, false, new(4))), laterFile} {
		if err := read(data, number("fact", 1, false, new(0))); !errors.Is(err, ErrLater) || errors.Is(err, ErrDamaged) {
			t.Errorf("reading gave %v", err)
		}
	}
}

func TestSectionsNestAndEveryCutIsDamage(t *testing.T) {
	outer := func(a, b *int) []Section {
		return []Section{{"outer", 1, false, func(c *Coder) { c.Sections(number("inner", 1, true, a)) }}, number("last", 1, false, b)}
	}
	data := written(outer(new(300), new(7))...)
	var a, b int
	if err := read(data, outer(&a, &b)...); err != nil || a != 300 || b != 7 {
		t.Fatalf("read %d and %d: %v", a, b, err)
	}
	for n := range data {
		if err := read(data[:n], outer(&a, &b)...); !errors.Is(err, ErrDamaged) {
			t.Errorf("cut to %d bytes, it gave %v", n, err)
		}
	}
}
