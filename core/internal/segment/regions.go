package segment

import (
	"sync/atomic"

	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
)

// A tag names a region in the footer. The numbers are stored, so a new one goes last.
type tag int

const (
	tagText tag = iota
	tagTextIndex
	tagVectors
	tagPostings
	tagTerms
	tagTermIndex
	tagShape
	tagIDs
	tagSectionIDs
	tagRevisions
	tagVersions
	tagTimes
	tagFields
	tagLengths
	tagHashes
	tagVectorIndex
	tagHalfVectors
	tagCount
)

// firstFormatTags is the number of regions that every footer lists, even if they are empty.
const firstFormatTags = tagVectorIndex + 1

// needed reports whether a reader that skipped the region would answer wrongly. Every reader
// knows those of format 1.
func (t tag) needed() bool { return t == tagHalfVectors }

// A region is one row of the table that Write, Merge and Values walk.
type region struct {
	tag tag
	// wanted reports whether the new segment has this region. Nil means always.
	wanted func(*builder) bool
	// write writes the region's bytes.
	write func(*builder)
	// merge takes the place of write in a merge. Most regions need none, since
	// bySource, bySection and byRow read both kinds of input.
	merge func(*builder)
	// values gives all that a user sent and the region holds, so that a check can show
	// that it was erased. It is nil for a region of numbers, and for the terms,
	// which a check looks up with RowsWith.
	values func(*Segment, visitor)
}

// regions is in the order of the file, so a region may use what an earlier one left in
// the builder. Each is described beside its functions.
var regions = [tagCount]region{
	{tag: tagText, write: writeText, merge: mergeText, values: textValues},
	{tag: tagTextIndex, write: writeTextIndex},
	{tag: tagVectors, wanted: wantsFullVectors, write: writeVectors, merge: mergeVectors},
	{tag: tagHalfVectors, wanted: wantsHalfVectors, write: writeHalfVectors, merge: mergeHalfVectors},
	{tag: tagVectorIndex, wanted: wantsVectorIndex, write: writeVectorIndex},
	{tag: tagShape, write: writeShape},
	{tag: tagIDs, write: writeIDs, values: idValues},
	{tag: tagSectionIDs, write: writeSectionIDs, values: sectionIDValues},
	{tag: tagRevisions, write: writeRevisions, values: revisionValues},
	{tag: tagVersions, write: writeVersions},
	{tag: tagTimes, write: writeTimes, values: timeValues},
	{tag: tagFields, write: writeFields, merge: mergeFields, values: fieldValues},
	{tag: tagLengths, write: writeLengths},
	{tag: tagHashes, write: writeHashes, values: hashValues},
	{tag: tagPostings, write: writePostings, merge: mergePostings},
	{tag: tagTerms, write: writeTerms},
	{tag: tagTermIndex, write: writeTermIndex},
}

// decoded has the regions that an open segment reads whole, each on its first use. The
// others (text, vectors, postings and terms) are read a range at a time.
type decoded struct {
	textIndex   lazy[textIndex]
	vectorIndex lazy[ivf.Index]
	shape       lazy[shapeColumns]
	ids         lazy[idColumns]
	sectionIDs  lazy[packed.Strings]
	revisions   lazy[revisionColumns]
	versions    lazy[packed.Column]
	times       lazy[timeColumns]
	fields      lazy[FieldIndex]
	lengths     lazy[lengthColumns]
	hashes      lazy[hashColumns]
	termIndex   lazy[termIndex]
}

// lazy is a region's decoded header. The region is verified whole on first use,
// which keeps checks out of the random accesses that follow.
type lazy[T any] struct{ value atomic.Pointer[T] }

func (l *lazy[T]) get(s *Segment, t tag, read func(*packed.Reader) T) *T {
	if v := l.value.Load(); v != nil {
		return v
	}
	r := packed.Reader(s.wholeRegion(t))
	v := read(&r)
	l.value.Store(&v)
	return &v
}
