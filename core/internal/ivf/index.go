// Package ivf owns a segment's vector index: its bytes, and how they are built.
//
// The vectors are split into lists, each around its centroid. A vector's code
// is the signs of its rotated difference from that centroid, as in RaBitQ (Gao
// and Long, 2024), and gives an estimate of any dot product with a known error.
// The centroids have codes too, around their own mean. An index of one list is
// flat. Vectors of all zeros are in no list.
//
// Every number in an index is computed from the vectors that it lists, so a
// rebuilt index keeps nothing of a removed one. Readers run under corrupt.Guard.
package ivf

import (
	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/simd"
)

const (
	// MinRows is the size from which codes beat an exact scan.
	MinRows = 256
	// MaxDimensions is the most that an index can have.
	MaxDimensions = 4096

	headerSize = 64
)

// Wanted reports whether a segment of this size should have an index.
func Wanted(rows, dimensions int) bool {
	return rows >= MinRows && dimensions > 0 && dimensions <= MaxDimensions
}

// An Index is read in place. Its bytes are a header with the uvarint counts of
// lists and of their batches, and then its slices in order.
type Index struct {
	dimensions, batchSize int

	// directory has a slot for each list, which estimates its Closeness.
	directory []byte
	batches   []byte
	// centroids and their squares, the squared lengths, end with the centroids' mean.
	centroids, squares []float32
	// starts has each list's first batch, and then the number of batches.
	starts []uint32
}

func batchesFor(slots int) int { return (slots + simd.BatchSlots - 1) / simd.BatchSlots }

// Read decodes an index of vectors that have the given dimensions.
func Read(r *packed.Reader, dimensions int) Index {
	if dimensions < 1 || dimensions > MaxDimensions {
		corrupt.Fail("a vector index has impossible dimensions")
	}
	header := packed.Reader(r.Take(headerSize))
	lists, batches := header.Count(len(*r)), header.Count(len(*r))
	x := Index{dimensions: dimensions, batchSize: simd.BatchSize(widthOf(dimensions))}
	x.directory = r.Take(batchesFor(lists) * x.batchSize)
	x.batches = r.Take(batches * x.batchSize)
	x.centroids = packed.As[float32](r.Take(4 * (lists + 1) * dimensions))
	x.squares = packed.As[float32](r.Take(4 * (lists + 1)))
	x.starts = packed.As[uint32](r.Take(4 * (lists + 1)))
	return x
}

// size returns the bytes that Read takes.
func size(dimensions, lists, batches int) int {
	return headerSize + (batchesFor(lists)+batches)*simd.BatchSize(widthOf(dimensions)) + 4*(lists+1)*(dimensions+2)
}

// Lists returns the number of lists.
func (x *Index) Lists() int { return len(x.starts) - 1 }

// BatchSize returns the bytes of each simd.Batch.
func (x *Index) BatchSize() int { return x.batchSize }

// Directory returns the centroids' codes. They are around Centroid(Lists()).
func (x *Index) Directory() []byte { return x.directory }

// List returns a list's batches. A slot that is not used has the value -Inf.
func (x *Index) List(list int) []byte {
	from, to := int(x.starts[list])*x.batchSize, int(x.starts[list+1])*x.batchSize
	if from > to || to > len(x.batches) {
		corrupt.Fail("a list of vectors lies outside its index")
	}
	return x.batches[from:to]
}

// Centroid returns a list's centroid.
func (x *Index) Centroid(list int) []float32 { return x.centroids[list*x.dimensions:][:x.dimensions] }

// Closeness orders lists as their centroids' distances from a query do, given
// the query's dot product with the centroid.
func (x *Index) Closeness(list int, dot float32) float32 { return dot - x.squares[list]/2 }

// ListsOf returns the list of each of a segment's rows, or simd.NoRow.
func (x *Index) ListsOf(rows int) []uint32 {
	lists := make([]uint32, rows)
	for row := range lists {
		lists[row] = simd.NoRow
	}
	for list := range x.Lists() {
		for b := x.List(list); len(b) > 0; b = b[x.batchSize:] {
			for slot := range simd.BatchSlots {
				if row := simd.Batch(b[:x.batchSize]).Row(slot); int(row) < rows {
					lists[row] = uint32(list)
				}
			}
		}
	}
	return lists
}
