package codec

import (
	"fmt"
	"hash/crc32"
	"slices"
)

// Section is a part of a file that can change without the rest. It is stored as its
// tag, its version, whether it is derived, its length, a checksum and its fields.
//
// A section of facts is read in every version up to its own, which Walk tells apart
// by [Coder.Version]. A derived section is read only in its own version; any other is
// passed over, and its owner must compute it again from the facts.
type Section struct {
	Tag     string
	Version int
	Derived bool
	Walk    func(*Coder) // not called for a section that the file lacks
}

// Sections codes a list of sections, which may hold lists of their own. They are
// read in the order in which they were written.
func (c *Coder) Sections(known ...Section) {
	count := c.length(len(known))
	for i := 0; i < count && c.err == nil; i++ {
		if c.in == nil {
			c.writeSection(known[i])
		} else {
			c.readSection(known)
		}
	}
}

func (s *Section) codeHead(c *Coder, size *int) {
	Text(c, &s.Tag)
	c.Count(&s.Version)
	c.Bool(&s.Derived)
	c.Count(size)
	// The head has a checksum of its own, so that damage to it cannot pass for a later release.
	sum := crc32.Checksum(fmt.Append(nil, s.Tag, " ", s.Version), castagnoli)
	stored := sum
	Int(c, &stored)
	c.Check(stored == sum, "a section's head fails its checksum")
}

func (c *Coder) writeSection(s Section) {
	body := &Coder{version: s.Version}
	s.Walk(body)
	body.parts = append(body.parts, body.tail)
	s.codeHead(c, new(total(body.parts)))
	c.parts = append(append(c.parts, c.tail), body.parts...)
	c.tail = c.tail[len(c.tail):]
}

func (c *Coder) readSection(known []Section) {
	var stored Section
	var size int
	stored.codeHead(c, &size)
	if c.Check(int64(size) <= c.end-c.at, "a section runs past its end"); c.err != nil {
		return
	}
	end, version := c.end, c.version
	c.end, c.version = c.at+int64(size), stored.Version
	i := slices.IndexFunc(known, func(s Section) bool { return s.Tag == stored.Tag })
	switch {
	case stored.Derived && (i < 0 || stored.Version != known[i].Version):
		c.Skip()
	case i < 0 || stored.Version > known[i].Version:
		c.err = fmt.Errorf("its section %q has version %d: %w", stored.Tag, stored.Version, ErrLater)
	default:
		known[i].Walk(c)
		c.Check(c.at == c.end, "a section ends early")
	}
	c.end, c.version = end, version
}

// Skip passes over the rest of the section being read. A derived section calls it
// when one that it builds on was passed over.
func (c *Coder) Skip() {
	room := make([]byte, min(c.end-c.at, 1<<16))
	for c.Reading() && c.at < c.end {
		c.fill(room[:min(c.end-c.at, int64(len(room)))])
	}
}

// Until reads the bytes up to the given offset in the file, as they are.
func (c *Coder) Until(offset int) []byte { return c.readLong(offset - int(c.at)) }

// Frame returns the file of an earlier version whose fields are already laid out.
func (f Format) Frame(version uint32, fields []byte) []byte {
	f.Version = version
	file, _ := f.Marshal(func(c *Coder) { c.tail = append(c.tail, fields...) }) // writing to memory cannot fail
	return file
}
