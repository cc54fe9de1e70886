package segment

import (
	"sync/atomic"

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
	tagVectorLists
	tagCentroids
	tagHashBytes
	tagRevisionBytes
	tagErased
	tagOwed
	tagOriginals
	tagFieldLengths
	tagFieldRecords
	tagFieldRecordIndex
	tagPatches
	tagCount
)

// firstFormatTags is the number of regions that every footer lists, even if they are empty.
const firstFormatTags = tagVectorIndex + 1

// needed reports whether a reader that skipped the region would answer wrongly. Every reader
// knows those of format 1.
func (t tag) needed() bool { return t >= firstFormatTags }

// A place says where a region lies in a segment that has packs.
type place int

const (
	// inHead is for what every search reads whole, so that one round of requests brings it.
	inHead place = iota
	// inRebuiltPacks is for the rest of what an erasure writes again in full.
	inRebuiltPacks
	// inFieldPacks is written again by every erasure too, and also when only patches are folded in.
	inFieldPacks
	// A region in any other place has packs of its own, and an erasure replaces only some.
	inTextPacks
	inVectorPacks
	inListPacks
	inSmallPacks
)

// narrowVector is the size up to which vectors lie in packs as small as those of the lists. A larger
// pack would hold so many sources that a few hundred removals touched every one.
const narrowVector = 512

// packSize weighs what an erasure writes against the number of objects and mappings.
func (p place) packSize() int {
	if p == inTextPacks {
		return Sizes.TextPack
	}
	return Sizes.Pack * [...]int{inRebuiltPacks: 8, inFieldPacks: 8, inVectorPacks: 8, inListPacks: 1, inSmallPacks: 2}[p]
}

// packSizeFor is packSize for a region of a segment with vectors of some dimensions, and is no more.
func (r *region) packSizeFor(dimensions int) int {
	if r.tag == tagVectors && 4*dimensions <= narrowVector || r.tag == tagHalfVectors && 2*dimensions <= narrowVector {
		return Sizes.Pack
	}
	return r.place.packSize()
}

// A region is one row of the table that Write, Merge, Erase and Values walk.
type region struct {
	tag   tag
	place place
	// wanted reports whether the new segment has this region. Nil means always.
	wanted func(*builder) bool
	// write writes the region's bytes.
	write func(*builder)
	// merge takes the place of write in a merge. Most regions need none, since
	// bySource, bySection and byRow read both kinds of input.
	merge func(*builder)
	// erase takes the place of both in Erase. A region with packs of its own must have one.
	erase func(*builder)
	// patched says that it has something that a patch changes.
	patched bool
	// values gives all that a user sent and the region holds, so that a check can show
	// that it was erased. It is nil for a region of numbers, for the field records, which come with the
	// text, and for the terms, which a check looks up with RowsWith.
	values func(*Segment, visitor)
}

// regions is in the order of writing, so a region may use what an earlier one left in
// the builder. Each is described beside its functions.
var regions = [tagCount]region{
	{tag: tagText, place: inTextPacks, write: writeText, merge: mergeText, erase: eraseText, values: textValues},
	{tag: tagTextIndex, write: writeBlockIndex(tagText)},
	{tag: tagFieldRecords, place: inTextPacks, wanted: wantsFieldRecords, patched: true, write: writeFieldRecords, merge: mergeFieldRecords, erase: eraseFieldRecords},
	{tag: tagFieldRecordIndex, wanted: wantsFieldRecords, patched: true, write: writeBlockIndex(tagFieldRecords)},
	{tag: tagPatches, wanted: (*builder).isPatches, write: writePatchMark},
	{tag: tagVectors, place: inVectorPacks, wanted: wantsFullVectors, write: writeVectors, merge: mergeVectors, erase: zeroRows},
	{tag: tagHalfVectors, place: inVectorPacks, wanted: wantsHalfVectors, write: writeHalfVectors, merge: mergeHalfVectors, erase: zeroRows},
	{tag: tagVectorIndex, wanted: wantsWholeIndex, write: writeVectorIndex},
	{tag: tagVectorLists, place: inListPacks, wanted: wantsIndexApart, write: writeVectorLists, erase: eraseVectorLists},
	{tag: tagCentroids, wanted: wantsIndexApart, write: writeCentroids},
	{tag: tagHashBytes, place: inSmallPacks, wanted: (*builder).hasPacks, write: writeHashBytes, erase: zeroRows},
	{tag: tagRevisionBytes, place: inSmallPacks, wanted: (*builder).hasPacks, write: writeRevisionBytes, erase: eraseRevisionBytes},
	{tag: tagShape, write: writeShape, erase: keepShape},
	{tag: tagIDs, write: writeIDs, values: idValues},
	{tag: tagSectionIDs, write: writeSectionIDs, values: sectionIDValues},
	{tag: tagRevisions, write: writeRevisions, values: revisionValues},
	{tag: tagVersions, patched: true, write: writeVersions},
	{tag: tagTimes, write: writeTimes, values: timeValues},
	{tag: tagFields, place: inFieldPacks, patched: true, write: writeFields, merge: mergeFields, values: fieldValues},
	{tag: tagLengths, write: writeLengths},
	{tag: tagFieldLengths, wanted: wantsFieldLengths, write: writeFieldLengths},
	{tag: tagHashes, place: inRebuiltPacks, write: writeHashes, erase: eraseHashOrder, values: hashValues},
	{tag: tagOwed, wanted: wantsOwed, write: writeOwed},
	{tag: tagOriginals, place: inRebuiltPacks, wanted: wantsOwed, write: writeOriginals, values: originalValues},
	{tag: tagErased, wanted: wantsErased, write: writeErased},
	{tag: tagPostings, place: inRebuiltPacks, write: writePostings, merge: mergePostings},
	{tag: tagTerms, place: inRebuiltPacks, write: writeTerms},
	{tag: tagTermIndex, write: writeTermIndex},
}

// decoded has the regions that an open segment reads whole, each on its first use. The
// others (text, field records, vectors, lists, postings, terms, and the bytes of hashes and revisions) are read a range at a time.
type decoded struct {
	textIndex        lazy[blockIndex]
	fieldRecordIndex lazy[blockIndex]
	vectorIndex      lazy[vectorIndex]
	shape            lazy[shapeColumns]
	ids              lazy[idColumns]
	sectionIDs       lazy[packed.Strings]
	revisions        lazy[revisionColumns]
	versions         lazy[packed.Column]
	times            lazy[timeColumns]
	fields           lazy[FieldIndex]
	lengths          lazy[lengthColumns]
	hashes           lazy[hashColumns]
	termIndex        lazy[termIndex]
	erased           lazy[erasedSets]
	owed             lazy[packed.Column]
	originals        lazy[packed.Strings]
}

// lazy is a region's decoded header. The region is verified whole on first use,
// which keeps checks out of the random accesses that follow.
type lazy[T any] struct{ value atomic.Pointer[T] }

func (l *lazy[T]) done() bool { return l.value.Load() != nil }

func (l *lazy[T]) get(s *Segment, t tag, read func(*packed.Reader) T) *T {
	if v := l.value.Load(); v != nil {
		return v
	}
	r := packed.Reader(s.wholeRegion(t))
	v := read(&r)
	l.value.Store(&v)
	return &v
}
