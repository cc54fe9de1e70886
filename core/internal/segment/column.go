package segment

import (
	"math"
	"slices"
	"sort"

	"searchd/core/internal/corrupt"
)

// The subjects that are not fields. Each has one string at most, and an empty one is none.
const (
	SubjectSource = "$source"
	SubjectAt     = "$at"
	SubjectTitle  = "$title"
)

// IsField reports whether a subject is a field's name.
func IsField(subject string) bool { return subject[0] != '$' }

// A Column has one subject's values for every source, dead or not, as flat arrays of codes.
// Codes count the distinct values from 1 in their order, and 0 stands for none. It is derived on
// first use and never stored, and the caller must not change it.
type Column struct {
	// Least and Greatest are the same slice unless a source has several values.
	Least, Greatest []uint32
	// BySection says that they are indexed by section, as those of SubjectAt are.
	BySection bool
	// Codes is the greatest code.
	Codes int

	// all has each source's codes from its place in starts, if any has several.
	starts, all []uint32
	key         func(code uint32) []byte
	ofField     bool
	// short is a copy of Least, if that is a field's only codes and they fit.
	short []uint16
}

// A Hold is told of the memory that deriving a column takes, and may stop the work.
type Hold func(bytes int) error

// holdEvery is the number of values between two calls of a Hold.
const holdEvery = 1024

// Key returns bytes that sort as a code's value does, in any segment.
func (c *Column) Key(code uint32) []byte { return c.key(code) }

// Value returns the scalar that a code stands for. A reordered column has none.
func (c *Column) Value(code uint32) any {
	if c.ofField {
		return FieldValue(string(c.key(code)))
	}
	return string(c.key(code))
}

// Search returns the first code whose key is at least this one, or else Codes+1.
func (c *Column) Search(key string) uint32 {
	return 1 + uint32(sort.Search(c.Codes, func(i int) bool { return string(c.key(uint32(i+1))) >= key }))
}

// HasSeveral reports whether any source has more than one value.
func (c *Column) HasSeveral() bool { return c.starts != nil }

// All returns a source's codes, ascending.
func (c *Column) All(source uint32) []uint32 {
	switch {
	case c.starts != nil:
		return c.all[c.starts[source]:c.starts[source+1]]
	case c.Least[source] == 0:
		return nil
	}
	return c.Least[source : source+1]
}

// Code returns the least or the greatest code of a source or section.
func (c *Column) Code(owner uint32, greatest bool) uint32 {
	switch {
	case c.short != nil:
		return uint32(c.short[owner])
	case greatest:
		return c.Greatest[owner]
	}
	return c.Least[owner]
}

// Gather fills a buffer with the Code of each owner. Its loop does nothing else, so that the
// processor waits for many of them at once.
func (c *Column) Gather(buffer, owners []uint32, greatest bool) []uint32 {
	switch {
	case c.short != nil:
		return gather(buffer, owners, c.short)
	case greatest:
		return gather(buffer, owners, c.Greatest)
	}
	return gather(buffer, owners, c.Least)
}

func gather[Code uint16 | uint32](buffer, owners []uint32, codes []Code) []uint32 {
	buffer = buffer[:len(owners)]
	for i, owner := range owners {
		buffer[i] = uint32(codes[owner])
	}
	return buffer
}

// shorten lets Code and Gather read half as much memory.
func (c *Column) shorten() {
	if c.HasSeveral() || c.Codes > math.MaxUint16 {
		return
	}
	c.short = make([]uint16, len(c.Least))
	for source, code := range c.Least {
		c.short[source] = uint16(code)
	}
}

func (c *Column) size() int {
	if c.starts != nil {
		return 4 * (3*len(c.Least) + len(c.all))
	}
	return 4*len(c.Least) + 2*len(c.short)
}

// Column returns a subject's column. Only that of titles needs hold, as it reads all the text.
func (s *Segment) Column(subject string, hold Hold) (*Column, error) {
	return Cached(s.CacheFor(subject), CacheKey{"column", subject}, func() (c *Column, bytes int, err error) {
		switch subject {
		case SubjectTitle:
			return s.titleColumn(hold)
		case SubjectSource:
			c = s.idColumn()
		case SubjectAt:
			c = s.atColumn()
		default:
			if links := s.linksChanging(subject); len(links) > 0 {
				c = s.patchedColumn(subject, links)
			} else {
				c = s.FieldIndex().column(subject, int(s.counts.Sources))
			}
			c.shorten()
		}
		return c, c.size(), nil
	})
}

// CheapColumn is Column for any subject but SubjectTitle.
func (s *Segment) CheapColumn(subject string) *Column {
	c, _ := s.Column(subject, nil) // Only a Hold fails.
	return c
}

func newColumn(owners, codes int, key func(code uint32) []byte) *Column {
	c := &Column{Least: make([]uint32, owners), Codes: codes, key: key}
	c.Greatest = c.Least
	return c
}

func (x *FieldIndex) column(name string, sources int) *Column {
	from, to := x.Scalars(name)
	c := newColumn(sources, to-from, func(code uint32) []byte { return x.Keys.At(from + int(code) - 1) })
	c.ofField = true
	var having []uint32
	each := func(visit func(source, code uint32)) {
		for key := from; key < to; key++ {
			having = x.Sources(having[:0], key, key+1)
			for _, source := range having {
				if int(source) >= sources {
					corrupt.Fail("an index names a source that is not there")
				}
				visit(source, uint32(key-from+1))
			}
		}
	}
	several := false
	each(func(source, code uint32) {
		if c.Least[source] == 0 {
			c.Least[source] = code
		} else {
			several = true
		}
	})
	if several {
		c.listAll(each)
	}
	return c
}

// listAll is a counting sort of the pairs that each visits, with each source's codes ascending.
func (c *Column) listAll(each func(visit func(source, code uint32))) {
	sources := len(c.Least)
	c.starts, c.Greatest = make([]uint32, sources+1), make([]uint32, sources)
	each(func(source, _ uint32) { c.starts[source+1]++ })
	for source := range sources {
		c.starts[source+1] += c.starts[source]
	}
	c.all = make([]uint32, c.starts[sources])
	next := slices.Clone(c.starts)
	each(func(source, code uint32) {
		c.all[next[source]], c.Greatest[source] = code, code
		next[source]++
	})
}

func (s *Segment) idColumn() *Column {
	ids := s.ids()
	c := newColumn(int(s.counts.Sources), ids.sorted.Len(), func(code uint32) []byte { return ids.ids.At(int(ids.sorted.At(int(code) - 1))) })
	for i := range c.Codes {
		source := ids.sorted.At(i)
		if source >= uint64(len(c.Least)) {
			corrupt.Fail("an index names a source that is not there")
		}
		c.Least[source] = uint32(i + 1)
	}
	return c
}

func (s *Segment) atColumn() *Column {
	values, bySection := s.Times()
	first := values.Search("\x00") // An empty at is none.
	c := newColumn(s.sections, values.Len()-first, func(code uint32) []byte { return values.At(first + int(code) - 1) })
	c.BySection = true
	for section := range c.Least {
		at := bySection.At(section)
		if at >= uint64(values.Len()) {
			corrupt.Fail("an index lies outside its column")
		}
		c.Least[section] = uint32(int(at) + 1 - first)
	}
	return c
}

func (s *Segment) titleColumn(hold Hold) (_ *Column, size int, _ error) {
	var p Prefetch
	p.addRegion(s, tagText)
	p.Run()
	var text TextReader
	var titles []byte
	sources, held := int(s.counts.Sources), 0
	starts := make([]int, sources+1)
	for source := range sources {
		record := text.record(s, s.sourceRecord(uint32(source)))
		titles = append(titles, record.Bytes()...)
		if starts[source+1] = len(titles); source%holdEvery == 0 {
			if err := hold(len(titles) - held); err != nil {
				return nil, 0, err
			}
			held = len(titles)
		}
	}
	title := func(source uint32) []byte { return titles[starts[source]:starts[source+1]] }
	var holders []uint32 // a source for each code
	c := newColumn(sources, 0, func(code uint32) []byte { return title(holders[code-1]) })
	last := ""
	for _, source := range order(sources, title) {
		if own := title(source); string(own) != last {
			holders, last = append(holders, source), string(own)
		}
		c.Least[source] = uint32(len(holders))
	}
	c.Codes = len(holders)
	return c, len(titles) + 16*sources, nil
}
