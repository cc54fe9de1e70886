package segment

import (
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/sparse"
)

// A Prefetch gathers what is about to be read of segments that are not hydrated, so that it all
// comes in one round of requests. It is only a hint: a read fetches whatever it still lacks. The
// zero value is ready for use by one goroutine, under Guard.
type Prefetch struct {
	files  []*sparse.File
	ranges map[*sparse.File][]sparse.Range
	wait   sparse.Wait
	// evictable counts the bytes that would push each other out if they were too many.
	evictable int
}

func (p *Prefetch) add(s *Segment, t tag, from, to int) {
	r := s.locate(t, from, to)
	if s.isVerified(r) {
		return
	}
	for part, own := range s.partsIn(r) {
		file := part.file
		if file == nil || file.Has(own) {
			continue
		}
		if !file.Kept() {
			p.evictable += own.To - own.From + s.sums.BlockSize
			if p.evictable > 2*file.Spare() {
				return
			}
		}
		if p.ranges == nil {
			p.ranges = map[*sparse.File][]sparse.Range{}
		}
		if p.ranges[file] == nil {
			p.files = append(p.files, file)
		}
		p.ranges[file], p.wait = append(p.ranges[file], own), s.wait
	}
}

func (p *Prefetch) addRegion(s *Segment, t tag) { p.add(s, t, 0, s.regions[t].size) }

// Run fetches what has been gathered, and empties the Prefetch.
func (p *Prefetch) Run() {
	var fetches []*sparse.Fetch
	for _, file := range p.files {
		fetches = append(fetches, file.Start(p.ranges[file])...)
	}
	wait := p.wait
	*p = Prefetch{}
	corrupt.AbortOn(sparse.Await(wait, fetches))
}

// Columns adds the regions that every search reads whole. A head has them all, so only a segment
// of one object, or a head that may be evicted, can lack them.
func (p *Prefetch) Columns(s *Segment) {
	d := &s.decoded
	for _, column := range []struct {
		tag
		decoded bool
	}{
		{tagTextIndex, d.textIndex.done()}, {tagFieldRecordIndex, d.fieldRecordIndex.done()},
		{tagShape, d.shape.done()}, {tagIDs, d.ids.done()}, {tagSectionIDs, d.sectionIDs.done()},
		{tagRevisions, d.revisions.done()}, {tagTimes, d.times.done()}, {tagLengths, d.lengths.done()},
		{tagFieldLengths, d.lengths.done()}, {tagTermIndex, d.termIndex.done()}, {tagCentroids, d.vectorIndex.done()},
	} {
		if !column.decoded {
			p.addRegion(s, column.tag)
		}
	}
}

// Fields adds what filters, facets and sorting read.
func (p *Prefetch) Fields(s *Segment) {
	if !s.decoded.fields.done() {
		p.addRegion(s, tagFields)
	}
}

// Dictionary adds all terms, for words that may be misspelt or unfinished.
func (p *Prefetch) Dictionary(s *Segment) {
	if !s.termSummary.built.Load() {
		p.addRegion(s, tagTerms)
	}
}

// Term adds the blocks of the dictionary in which a term is looked up.
func (p *Prefetch) Term(s *Segment, term string) {
	index, prefix := s.termIndex(), prefixOf(term)
	low, _ := slices.BinarySearch(index.prefixes, prefix)
	high := low
	for high < len(index.prefixes) && index.prefixes[high] == prefix {
		high++
	}
	if n := len(index.prefixes); n > 0 {
		from, _ := index.offsets.Span(max(low-1, 0), s.regions[tagTerms].size)
		_, to := index.offsets.Span(min(high, n-1), s.regions[tagTerms].size)
		p.add(s, tagTerms, from, to)
	}
}

// Postings adds a term's list, and returns how much memory reading it takes. It reads the dictionary.
func (p *Prefetch) Postings(s *Segment, term string) (memory int) {
	var t Terms
	t.Reset(s)
	if !t.Seek(term) || string(t.Term()) != term {
		return 0
	}
	p.add(s, tagPostings, t.offset, t.offset+t.size)
	for part, own := range s.partsIn(s.locate(tagPostings, t.offset, t.offset+t.size)) {
		if part.file != nil && !part.file.Kept() {
			memory += own.To - own.From
		}
	}
	return memory
}

// List adds one list of the vector index.
func (p *Prefetch) List(s *Segment, list int) {
	t, from, to := s.listRange(list)
	p.add(s, t, from, to)
}

// Vectors adds the vectors of a range of rows.
func (p *Prefetch) Vectors(s *Segment, from, to int) {
	t, size := s.vectorRegion()
	p.add(s, t, from*size, to*size)
}

// Hit adds what a hit shows of a row, its section and its source.
func (p *Prefetch) Hit(s *Segment, row uint32) {
	section := s.SectionOf(row)
	source := s.SourceOf(section)
	for _, record := range []int{s.sourceRecord(source), s.sectionRecord(section), s.chunkRecord(row)} {
		p.addRecord(s.textRecords(), record)
	}
	if s.HasPacks() {
		from, to := s.revisionSpan(source)
		p.add(s, tagRevisionBytes, from, to)
	}
}

// FieldsOf adds the fields of a row's source, where they lie apart from what Hit adds.
func (p *Prefetch) FieldsOf(s *Segment, row uint32) {
	if in, source := s.current(s.SourceOf(s.SectionOf(row))); in.hasFieldRecords() {
		p.addRecord(in.fieldRecords(), int(source))
	}
}

func (p *Prefetch) addRecord(in recordBlocks, record int) {
	from, to := in.span(in.blockOf(record))
	p.add(in.segment, in.tag, from, to)
}

// HasVector reports whether a row's vector can be read without a request.
func (s *Segment) HasVector(row int) bool {
	t, size := s.vectorRegion()
	return s.has(t, row*size, (row+1)*size)
}

// HasList is HasVector for a list of the vector index.
func (s *Segment) HasList(list int) bool { return s.has(s.listRange(list)) }

func (s *Segment) has(t tag, from, to int) bool {
	for part, own := range s.partsIn(s.locate(t, from, to)) {
		if part.file != nil && !part.file.Has(own) {
			return false
		}
	}
	return true
}
