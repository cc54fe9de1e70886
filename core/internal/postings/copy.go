package postings

import (
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// A Copier moves postings from lists to a Writer, a block at a time.
type Copier struct {
	block     Block
	rows      kernel.Rows
	freqs     [Fields][BlockSize]uint32
	ends      [BlockSize + 1]uint32 // where each posting's positions start
	positions []uint32
}

// Copy adds block i of a list to w. Moved gives each row's new number, or
// kernel.NoRow to leave it out.
func (c *Copier) Copy(w *Writer, l *List, i int, moved []uint32) {
	b := &c.block
	b.Load(l, i)
	b.Rows(&c.rows)
	if b.used > w.fields {
		corrupt.Fail("a block of postings has a field that its segment lacks")
	}
	for f, field := range b.fields[:w.fields] {
		packed.Unpack(c.freqs[f][:b.N], b.Data[field.Offset:], uint(field.Width))
	}
	total := 0
	for j := range b.N {
		c.rows[j] = moved[c.rows[j]]
		total += int(c.freqs[0][j] + c.freqs[1][j] + c.freqs[2][j] + c.freqs[3][j])
		for f := BaseFields; f < b.used; f++ {
			total += int(c.freqs[f][j])
		}
		c.ends[j+1] = uint32(total)
	}
	if total > MaxRows { // More than Positions gives at once.
		c.positions = c.positions[:0]
		for j := range b.N {
			c.positions = b.Positions(c.positions, int(c.ends[j]), int(c.ends[j+1]-c.ends[j]))
		}
	} else {
		c.positions = b.Positions(c.positions[:0], 0, total)
	}
	for from := 0; from < b.N; {
		to := b.N
		if dead := slices.Index(c.rows[from:to], kernel.NoRow); dead >= 0 {
			to = from + dead
		}
		c.addRun(w, from, to)
		from = to + 1
	}
}

func (c *Copier) addRun(w *Writer, from, to int) {
	for from < to {
		if w.n == BlockSize {
			w.flush()
		}
		n := copy(w.rows[w.n:], c.rows[from:to])
		for f := range w.fields {
			copy(w.freqs[f][w.n:], c.freqs[f][from:from+n])
		}
		w.positions = append(w.positions, c.positions[c.ends[from]:c.ends[from+n]]...)
		w.n, w.count, from = w.n+n, w.count+n, from+n
	}
}
