// Package ivf owns a segment's vector index: its bytes, and how they are built.
//
// The vectors are split into lists, each around its centroid. A vector's code
// is the signs of its rotated difference from that centroid, as in RaBitQ (Gao
// and Long, 2024), and gives an estimate of any dot product with a known error.
// The centroids have codes too, around their own mean. An index of one list is
// flat. In any other, a vector is in its home list and is also spilled into a
// second. That is chosen as in SOAR (Sun et al., 2023), to be near the queries that
// are far from the home list's centroid.
// Vectors of all zeros are in no list.
//
// Every number in an index is computed from the vectors that it lists, so a
// rebuilt index keeps nothing of a removed one. Readers run under corrupt.Guard.
package ivf

import (
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
	"searchd/internal/limits"
)

const (
	// MinRows is the size from which codes beat an exact scan.
	MinRows = 256
	// MaxDimensions is the most that an index can have.
	MaxDimensions = limits.Dimensions

	headerSize = 64
	// spillBit marks a slot's row in its second list.
	spillBit = 1 << 31
)

// Wanted reports whether a segment of this size should have an index.
func Wanted(rows, dimensions int) bool {
	return rows >= MinRows && dimensions > 0 && dimensions <= MaxDimensions
}

// An Index is read in place. Its bytes are a header with the uvarint counts of
// lists and of their batches, and then its slices in order.
type Index struct {
	dimensions, batchSize int

	// directory has a slot for each list, which estimates its direction's cosine.
	directory []byte
	batches   []byte
	// A centroid is a direction and a length. The last is the directions' mean.
	directions, lengths []float32
	// starts has each list's first batch, and then the number of batches.
	starts []uint32
}

func batchesFor(slots int) int { return (slots + kernel.BatchSlots - 1) / kernel.BatchSlots }

// Read decodes an index of vectors that have the given dimensions.
func Read(r *packed.Reader, dimensions int) Index {
	if dimensions < 1 || dimensions > MaxDimensions {
		corrupt.Fail("a vector index has impossible dimensions")
	}
	header := packed.Reader(r.Take(headerSize))
	lists, batches := header.Count(len(*r)), header.Count(len(*r))
	x := Index{dimensions: dimensions, batchSize: kernel.BatchSize(widthOf(dimensions))}
	x.directory = r.Take(batchesFor(lists) * x.batchSize)
	x.batches = r.Take(batches * x.batchSize)
	x.directions = packed.As[float32](r.Take(4 * (lists + 1) * dimensions))
	x.lengths = packed.As[float32](r.Take(4 * (lists + 1)))
	x.starts = packed.As[uint32](r.Take(4 * (lists + 1)))
	return x
}

// size returns the bytes that Read takes.
func size(dimensions, lists, batches int) int {
	return headerSize + (batchesFor(lists)+batches)*kernel.BatchSize(widthOf(dimensions)) + 4*(lists+1)*(dimensions+2)
}

// Lists returns the number of lists.
func (x *Index) Lists() int { return len(x.starts) - 1 }

// BatchSize returns the bytes of each kernel.Batch.
func (x *Index) BatchSize() int { return x.batchSize }

// Directory returns the centroids' codes. Their centroid is number Lists().
func (x *Index) Directory() []byte { return x.directory }

// List returns a list's batches. A slot that is not used has the value -Inf.
func (x *Index) List(list int) []byte {
	from, to := int(x.starts[list])*x.batchSize, int(x.starts[list+1])*x.batchSize
	if from > to || to > len(x.batches) {
		corrupt.Fail("a list of vectors lies outside its index")
	}
	return x.batches[from:to]
}

// Direction returns a list's centroid, scaled to unit length unless it is zero.
func (x *Index) Direction(list int) []float32 { return x.directions[list*x.dimensions:][:x.dimensions] }

// Length returns the length of a list's centroid.
func (x *Index) Length(list int) float32 { return x.lengths[list] }

// Row returns the row in a slot of a list's batch.
func Row(b kernel.Batch, slot int) uint32 { return b.Row(slot) &^ spillBit }

// A Place is a row's two lists. Either may be NoList.
type Place struct{ Home, Second uint32 }

// NoList is above every list's number.
const NoList = 1<<32 - 1

// Places returns the place of each of a segment's rows.
func (x *Index) Places(rows int) []Place {
	places := slices.Repeat([]Place{{NoList, NoList}}, rows)
	for list := range x.Lists() {
		for data := range slices.Chunk(x.List(list), x.batchSize) {
			for slot := range kernel.BatchSlots {
				switch row := Row(data, slot); {
				case int(row) >= rows:
				case row == kernel.Batch(data).Row(slot):
					places[row].Home = uint32(list)
				default:
					places[row].Second = uint32(list)
				}
			}
		}
	}
	return places
}
