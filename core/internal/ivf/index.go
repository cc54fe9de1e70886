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
	"encoding/binary"
	"math"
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

	// HeaderSize is how much of an index Sizes reads.
	HeaderSize = 64
	// spillBit marks a slot's row in its second list.
	spillBit = 1 << 31
)

// Wanted reports whether a segment of this size should have an index.
func Wanted(rows, dimensions int) bool {
	return rows >= MinRows && dimensions > 0 && dimensions <= MaxDimensions
}

// Bytes are an index as it is stored.
type Bytes struct {
	// Front is a header, with the uvarint counts of lists and of their batches, and the directory.
	Front []byte
	// Lists has the batches of one list after another.
	Lists []byte
	// Back has the rest of an Index's slices, in order.
	Back []byte
}

// An Index is all but the lists, and is read in place.
type Index struct {
	dimensions, batchSize, batches int

	// directory has a slot for each list, which estimates its direction's cosine.
	directory []byte
	// A centroid is a direction and a length. The last is the directions' mean.
	directions, lengths []float32
	// starts has each list's first batch, and then the number of batches.
	starts []uint32
}

func batchesFor(slots int) int { return (slots + kernel.BatchSlots - 1) / kernel.BatchSlots }

func readHeader(header packed.Reader, dimensions int) (x Index, lists int) {
	if dimensions < 1 || dimensions > MaxDimensions {
		corrupt.Fail("a vector index has impossible dimensions")
	}
	lists = header.Count(math.MaxInt32)
	return Index{dimensions: dimensions, batchSize: kernel.BatchSize(widthOf(dimensions)), batches: header.Count(math.MaxInt32)}, lists
}

// Sizes returns the lengths of the Front and the Lists of an index, given its header.
func Sizes(header []byte, dimensions int) (front, lists int) {
	x, n := readHeader(header, dimensions)
	return HeaderSize + batchesFor(n)*x.batchSize, x.batches * x.batchSize
}

// Read decodes an index of vectors that have the given dimensions.
func Read(front, back packed.Reader, dimensions int) Index {
	x, lists := readHeader(front.Take(HeaderSize), dimensions)
	x.directory = front.Take(batchesFor(lists) * x.batchSize)
	x.directions = packed.As[float32](back.Take(4 * (lists + 1) * dimensions))
	x.lengths = packed.As[float32](back.Take(4 * (lists + 1)))
	x.starts = packed.As[uint32](back.Take(4 * (lists + 1)))
	return x
}

// blank returns an index with room for the lists that start at these batches, and no Lists yet.
func blank(dimensions int, starts []uint32) (Bytes, Index) {
	lists := len(starts) - 1
	header := binary.AppendUvarint(binary.AppendUvarint(make([]byte, 0, HeaderSize), uint64(lists)), uint64(starts[lists]))
	front, _ := Sizes(header, dimensions)
	data := Bytes{Front: make([]byte, front), Back: make([]byte, 4*(lists+1)*(dimensions+2))}
	copy(data.Front, header)
	x := Read(data.Front, data.Back, dimensions)
	copy(x.starts, starts)
	return data, x
}

// Estimate returns about the most that the lists of an index take, and the rest of it.
func Estimate(rows, dimensions int) (lists, rest int) {
	if dimensions == 0 {
		return 0, 0
	}
	// Each row is in two lists, and the last batch of a list is half full on average.
	slot := kernel.BatchSize(widthOf(dimensions)) / kernel.BatchSlots
	return rows * slot * (2*listRows + kernel.BatchSlots/2) / listRows, rows * (4*(dimensions+2) + slot) / listRows
}

// Lists returns the number of lists.
func (x *Index) Lists() int { return len(x.starts) - 1 }

// BatchSize returns the bytes of each kernel.Batch.
func (x *Index) BatchSize() int { return x.batchSize }

// Directory returns the centroids' codes. Their centroid is number Lists().
func (x *Index) Directory() []byte { return x.directory }

// Span returns where in the Lists a list's batches are. A slot that is not used has the value -Inf.
func (x *Index) Span(list int) (from, to int) {
	first, end := int(x.starts[list]), int(x.starts[list+1])
	if first > end || end > x.batches {
		corrupt.Fail("a list of vectors lies outside its index")
	}
	return first * x.batchSize, end * x.batchSize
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

// Places returns the place of each of a segment's rows, given the batches of each list.
func (x *Index) Places(rows int, batchesOf func(list int) []byte) []Place {
	places := slices.Repeat([]Place{{NoList, NoList}}, rows)
	for list := range x.Lists() {
		for data := range slices.Chunk(batchesOf(list), x.batchSize) {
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
