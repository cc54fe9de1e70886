package postings

import (
	"encoding/binary"
	"math/bits"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// A List reads one term's postings in place.
type List struct {
	// Count is the number of postings, those of deleted rows included.
	Count int
	// Last holds each block's last row. It is nil for a list of one block.
	Last []uint32

	data                 []byte // goes on for kernel.Slack past the list
	rows                 uint32
	blockAt, positionsAt []uint32
	floors               [3][]float32
}

// Open reads a list of count postings in a segment of the given rows. Data is
// the list and kernel.Slack bytes more.
func Open(data []byte, count, rows int) List {
	if count < 1 || count > rows || rows > MaxRows || len(data) < kernel.Slack {
		corrupt.Fail("a term's count of postings is out of range")
	}
	l := List{Count: count, data: data, rows: uint32(rows)}
	if blocks := l.Blocks(); blocks > 1 {
		r := l.from(0)
		l.Last = packed.As[uint32](r.Take(4 * blocks))
		l.blockAt = packed.As[uint32](r.Take(4 * blocks))
		l.positionsAt = packed.As[uint32](r.Take(4 * blocks))
		for i := range l.floors {
			l.floors[i] = packed.As[float32](r.Take(4 * blocks))
		}
	}
	return l
}

// Blocks returns the number of blocks.
func (l *List) Blocks() int { return (l.Count + BlockSize - 1) / BlockSize }

// Seek returns the first block from i on that may hold row or a later one, or
// Blocks if there is none. The only block of a list may hold any row.
func (l *List) Seek(i int, row uint32) int {
	last := l.Last
	if i >= len(last) || last[i] >= row {
		return i
	}
	// Gallop, since the block is usually near.
	step := 1
	for i+step < len(last) && last[i+step] < row {
		i += step
		step *= 2
	}
	for step /= 2; step > 0; step /= 2 {
		if i+step < len(last) && last[i+step] < row {
			i += step
		}
	}
	return i + 1
}

// Prefetch starts to bring into the cache the blocks from i on that some
// ascending rows fall in, if the rows are too sparse for the processor to guess.
func (l *List) Prefetch(i int, rows []uint32) {
	if len(rows) < 2 || len(rows) > BlockSize || i >= len(l.Last) {
		return
	}
	for _, row := range rows {
		if row <= l.Last[i] {
			continue
		}
		i = l.Seek(i+1, row)
		if i == len(l.Last) {
			return
		}
		block := l.data[min(int(l.blockAt[i]), len(l.data)):]
		kernel.PrefetchBytes(block[:min(len(block), usualBlock)])
	}
}

// usualBlock is about the bytes of a block's header and rows.
const usualBlock = 192

func (l *List) from(offset uint32) packed.Reader {
	r := packed.Reader(l.data[:len(l.data)-kernel.Slack])
	r.Take(int(offset))
	return r
}

// A Block is one block of a list, whose rows, frequencies and positions are decoded on demand.
type Block struct {
	// N is the number of postings, and First the first one's row.
	N     int
	First uint32
	// Data holds the packed frequencies, which Fields locates.
	Data []byte

	// fields is zero from used on.
	fields        [Fields]kernel.Field
	used          int
	list          *List
	index         int
	rowsAt, size  int // of the gaps or the bitset
	rowWidth      uint
	positionWidth uint
	end           uint32
}

// Load reads the header of block i.
func (b *Block) Load(l *List, i int) {
	b.list, b.index, b.Data = l, i, l.data
	b.N = min(BlockSize, l.Count-i*BlockSize)
	var at, next uint32
	if l.Last != nil {
		at = l.blockAt[i]
		if i > 0 {
			next = l.Last[i-1] + 1
		}
	}
	r := l.from(at)
	header := uint(binary.LittleEndian.Uint32(r.Take(4)))
	clear(b.fields[BaseFields:max(b.used, BaseFields)])
	if b.used = BaseFields; header&hasFurther != 0 {
		b.readFurther(&r)
	}
	b.First = next + uint32(r.Count(MaxRows))
	const mask = 1<<widthBits - 1
	b.rowWidth, b.positionWidth = header&mask, header>>(widthBits*(BaseFields+1))&mask
	widest := b.positionWidth
	if b.rowWidth == bitsetWidth {
		b.size = r.Count(BlockSize * 4)
	} else {
		b.size, widest = packed.Size(b.N, b.rowWidth), max(widest, b.rowWidth)
	}
	limit := len(l.data) - kernel.Slack
	b.rowsAt = limit - len(r)
	end := b.rowsAt + b.size
	for f := range BaseFields {
		header >>= widthBits
		b.fields[f] = kernel.Field{Offset: uint32(end), Width: uint32(header & mask)}
		end += packed.Size(b.N, header&mask)
		widest = max(widest, header&mask)
	}
	for f := BaseFields; f < b.used; f++ {
		b.fields[f].Offset = uint32(end)
		end += packed.Size(b.N, uint(b.fields[f].Width))
		widest = max(widest, uint(b.fields[f].Width))
	}
	if end > limit || end == b.rowsAt+b.size || widest > kernel.MaxWidth || b.First >= l.rows || b.rowWidth == bitsetWidth && b.size == 0 {
		corrupt.Fail("a block of postings is malformed")
	}
	b.end = uint32(end)
}

func (b *Block) readFurther(r *packed.Reader) {
	present := uint(r.Count(1<<(Fields-BaseFields) - 1))
	b.used = BaseFields + bits.Len(present)
	for ; present != 0; present &= present - 1 {
		b.fields[BaseFields+bits.TrailingZeros(present)].Width = uint32(r.Byte())
	}
}

// Fields locates the frequencies of each field, up to the last that the block has.
func (b *Block) Fields() []kernel.Field { return b.fields[:b.used] }

// Rows decodes the block's rows.
func (b *Block) Rows(dst *kernel.Rows) {
	n := b.N
	if b.IsBitset() {
		n = kernel.BitsetRows(dst, b.Data[b.rowsAt:], b.size, b.First)
	} else {
		kernel.GapRows(dst, b.Data[b.rowsAt:], n, b.rowWidth, b.First)
	}
	if l := b.list; n != b.N || dst[n-1] >= l.rows || l.Last != nil && dst[n-1] != l.Last[b.index] {
		corrupt.Fail("a block of postings has rows out of range")
	}
}

// IsBitset reports whether Find may be used in place of Rows.
func (b *Block) IsBitset() bool { return b.rowWidth == bitsetWidth }

// Find returns the index of row in a bitset block, or -1.
func (b *Block) Find(row uint32) int {
	bit := row - b.First
	set := b.Data[b.rowsAt:]
	if bit/8 >= uint32(b.size) || set[bit/8]>>(bit%8)&1 == 0 {
		return -1
	}
	index := 0
	for ; bit >= 64; bit, set = bit-64, set[8:] {
		index += bits.OnesCount64(binary.LittleEndian.Uint64(set))
	}
	index += bits.OnesCount64(binary.LittleEndian.Uint64(set) & (1<<bit - 1))
	if index >= b.N || row >= b.list.rows {
		corrupt.Fail("a block of postings has too many rows")
	}
	return index
}

// Freq returns a field's frequency in posting i.
func (b *Block) Freq(i, field int) uint32 {
	f := &b.fields[field]
	if f.Width == 0 {
		return 0
	}
	return uint32(packed.Bits(b.Data[f.Offset:], i, uint(f.Width)))
}

// Freqs returns each field's frequency in posting i.
func (b *Block) Freqs(i int) (freqs [Fields]uint32) {
	for f := range b.used {
		freqs[f] = b.Freq(i, f)
	}
	return freqs
}
