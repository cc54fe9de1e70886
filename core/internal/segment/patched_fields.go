package segment

import (
	"bytes"
	"iter"
	"slices"
	"sort"

	"searchd/core/internal/corrupt"
)

// Filters and columns go by field. One that no patch has changed is read from the segment alone,
// and keeps what is cached of it. So patching prices costs a facet of brands nothing.

// linksChanging returns the links in which some patch has other values for a field than the segment.
func (s *Segment) linksChanging(name string) (links []link) {
	for _, l := range s.links() {
		names := l.differing.Load()
		if names == nil {
			names = new(differingFields(s.FieldIndex(), l.view.waitingAs(s.wait).FieldIndex(), l.pairing))
			l.differing.Store(names)
		}
		if (*names)[name] {
			links = append(links, l)
		}
	}
	return links
}

// differingFields walks the sorted keys of each pair side by side.
func differingFields(stored, patched *FieldIndex, p *pairing) map[string]bool {
	names := map[string]bool{}
	note := func(key []byte) {
		if name, _, _ := bytes.Cut(key, []byte{0}); !names[string(name)] {
			names[string(name)] = true
		}
	}
	var was, now []uint32
	for i, source := range p.sources {
		was, now = stored.KeysOf(was[:0], source), patched.KeysOf(now[:0], p.patches[i])
		for a, b := was, now; len(a)+len(b) > 0; {
			order := len(b) - len(a)
			if len(a) > 0 && len(b) > 0 {
				order = bytes.Compare(stored.Keys.At(int(a[0])), patched.Keys.At(int(b[0])))
			}
			switch {
			case order < 0:
				note(stored.Keys.At(int(a[0])))
				a = a[1:]
			case order > 0:
				note(patched.Keys.At(int(b[0])))
				b = b[1:]
			default:
				a, b = a[1:], b[1:]
			}
		}
	}
	return names
}

// IsPatched reports whether patches may have changed a subject.
func (s *Segment) IsPatched(subject string) bool {
	return s.overlay != nil && IsField(subject) && len(s.linksChanging(subject)) > 0
}

// PatchCache is for what depends on a subject that IsPatched. It lasts until the next patch.
func (s *Segment) PatchCache() *Cache { return &s.overlay.cache }

// FieldIndexes yields every index that has values of a field.
func (s *Segment) FieldIndexes(name string) iter.Seq[*FieldIndex] {
	return func(yield func(*FieldIndex) bool) {
		more := yield(s.FieldIndex())
		for _, l := range s.linksChanging(name) {
			more = more && yield(l.view.waitingAs(s.wait).FieldIndex())
		}
	}
}

// FindByField returns the sources that find appends from each of a field's indexes, in any order.
// It reuses buffer.
func (s *Segment) FindByField(buffer []uint32, name string, find func([]uint32, *FieldIndex) []uint32) []uint32 {
	found, links := find(buffer[:0], s.FieldIndex()), s.linksChanging(name)
	if len(links) == 0 {
		return found
	}
	replaced := s.replacedBy(links)
	found = slices.DeleteFunc(found, func(source uint32) bool { return int(source) < len(replaced) && replaced[source] })
	var own []uint32
	for _, l := range links {
		own = find(own[:0], l.view.waitingAs(s.wait).FieldIndex())
		has := make([]bool, l.view.counts.Sources)
		for _, patch := range own {
			if int(patch) >= len(has) {
				corrupt.Fail("an index names a source that is not there")
			}
			has[patch] = true
		}
		for source, patch := range l.live {
			if has[patch] {
				found = append(found, source)
			}
		}
	}
	return found
}

// replacedBy tells of each source whether it has a live patch in any of the links.
func (s *Segment) replacedBy(links []link) []bool {
	replaced := make([]bool, s.counts.Sources)
	for _, l := range links {
		for source := range l.live {
			replaced[source] = true
		}
	}
	return replaced
}

// patchedColumn lays the columns of patches over the stored one, which stay cached with their segments.
func (s *Segment) patchedColumn(name string, links []link) *Column {
	stored, columns := s.Unpatched().CheapColumn(name), make([]*Column, len(links))
	several := stored.HasSeveral()
	var keys [][]byte
	for i, l := range slices.Backward(links) { // The newest are the smallest.
		columns[i] = l.view.waitingAs(s.wait).CheapColumn(name)
		keys, several = columns[i].mergeKeys(keys), several || columns[i].HasSeveral()
	}
	keys = stored.mergeKeys(keys)

	c := newColumn(len(stored.Least), len(keys), func(code uint32) []byte { return keys[code-1] })
	c.ofField = true
	storedCodes, codes := stored.codesIn(keys), make([][]uint32, len(links))
	for source, code := range stored.Least {
		c.Least[source] = storedCodes[code]
	}
	for i, l := range links {
		codes[i] = columns[i].codesIn(keys)
		for source, patch := range l.live {
			c.Least[source] = codes[i][columns[i].Least[patch]]
		}
	}
	if !several {
		return c
	}
	replaced := s.replacedBy(links)
	c.listAll(func(visit func(source, code uint32)) {
		for source := range uint32(len(replaced)) {
			for _, code := range stored.All(source) {
				if !replaced[source] {
					visit(source, storedCodes[code])
				}
			}
		}
		for i, l := range links {
			for source, patch := range l.live {
				for _, code := range columns[i].All(patch) {
					visit(source, codes[i][code])
				}
			}
		}
	})
	return c
}

// mergeKeys returns the union of the column's keys and some sorted others.
func (c *Column) mergeKeys(others [][]byte) [][]byte {
	merged := make([][]byte, 0, c.Codes+len(others))
	for code := 1; code <= c.Codes; code++ {
		key := c.key(uint32(code))
		for ; len(others) > 0 && bytes.Compare(others[0], key) <= 0; others = others[1:] {
			if !bytes.Equal(others[0], key) {
				merged = append(merged, others[0])
			}
		}
		merged = append(merged, key)
	}
	return append(merged, others...)
}

// codesIn returns, for each of the column's codes, its code among sorted keys that include its own.
func (c *Column) codesIn(keys [][]byte) []uint32 {
	codes, at := make([]uint32, c.Codes+1), 0
	for code := 1; code <= c.Codes; code++ {
		if key := c.key(uint32(code)); !bytes.Equal(keys[at], key) {
			at += sort.Search(len(keys)-at, func(i int) bool { return bytes.Compare(keys[at+i], key) >= 0 })
		}
		at++
		codes[code] = uint32(at)
	}
	return codes
}
