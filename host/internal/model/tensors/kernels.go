package tensors

import (
	"fmt"
	"slices"

	"searchd/internal/kernel"
)

// A kernel cannot be interrupted, so these bound the time that one call takes.
const (
	maxRows    = 8192
	maxColumns = 8192
)

// The values of the argument "then". They are part of the ABI.
const (
	store = iota
	accumulate
	gelu
)

// A Worker runs kernels for one goroutine. Their arguments are those of the
// imports in docs/abi.md.
type Worker struct {
	Weights *Weights

	row       []float32
	attention kernel.Scratch
}

// Gather stores or adds the rows of a table that ids names.
func (k *Worker) Gather(m Memory, dst, ids, rows, table, then uint32) error {
	var c checker
	n, t := c.checkRange("rows", rows, maxRows), c.tensor(k.Weights, "table", table)
	out, list := view[float32](&c, m, "dst", dst, n, t.columns), view[uint32](&c, m, "ids", ids, 1, n)
	c.checkNoOverlap(dst, len(out), ids, len(list))
	if then != store && then != accumulate {
		c.fail("then is %d, and must be 0 or 1", then)
	}
	if c.err != nil {
		return c.err
	}
	k.row = slices.Grow(k.row[:0], t.columns)[:t.columns]
	for i, id := range list {
		if int(id) >= t.rows {
			return fmt.Errorf("id %d is outside a table of %d rows", id, t.rows)
		}
		if row := out[i*t.columns:][:t.columns]; then == store {
			t.readRow(row, int(id))
		} else {
			t.readRow(k.row, int(id))
			kernel.Add(row, k.row)
		}
	}
	return nil
}

// MatMul applies a linear layer to the rows of x. A bias of 0 is none.
func (k *Worker) MatMul(m Memory, dst, x, rows, weight, bias, then uint32) error {
	var c checker
	n, t := c.checkRange("rows", rows, maxRows), c.tensor(k.Weights, "weight", weight)
	out, in := view[float32](&c, m, "dst", dst, n, t.rows), view[float32](&c, m, "x", x, n, t.columns)
	c.checkNoOverlap(dst, len(out), x, len(in))
	var offsets []float32
	if bias != 0 {
		offsets = c.vector(k.Weights, "bias", bias, t.rows)
	}
	if then > gelu {
		c.fail("then is %d, and must be 0, 1 or 2", then)
	}
	if c.err != nil {
		return c.err
	}
	packed, err := t.packed()
	if err != nil {
		return err
	}
	epilogues := [...]kernel.Epilogue{store: kernel.None, accumulate: kernel.Accumulate, gelu: kernel.GELU}
	kernel.MatMul(out, in, n, packed, offsets, epilogues[then])
	return nil
}

// LayerNorm normalises the rows of x in place.
func (k *Worker) LayerNorm(m Memory, x, rows, gain, bias uint32, epsilon float32) error {
	var c checker
	n, t := c.checkRange("rows", rows, maxRows), c.tensor(k.Weights, "gain", gain)
	values := view[float32](&c, m, "x", x, n, t.columns)
	gains, offsets := c.vector(k.Weights, "gain", gain, t.columns), c.vector(k.Weights, "bias", bias, t.columns)
	if !(epsilon >= 0 && epsilon <= 1) {
		c.fail("epsilon is %g, and must be from 0 to 1", epsilon)
	}
	if c.err == nil {
		kernel.LayerNorm(values, gains, offsets, epsilon)
	}
	return c.err
}

// Attention lets every token of one sequence attend to all of them.
func (k *Worker) Attention(m Memory, dst, qkv, rows, heads, headSize uint32) error {
	var c checker
	n, h := c.checkRange("rows", rows, maxRows), c.checkRange("heads", heads, maxColumns)
	size := c.checkRange("head_size", headSize, uint32(maxColumns/max(h, 1)))
	out, in := view[float32](&c, m, "dst", dst, n, h*size), view[float32](&c, m, "qkv", qkv, n, 3*h*size)
	c.checkNoOverlap(dst, len(out), qkv, len(in))
	if c.err == nil {
		kernel.Attention(out, in, n, h, size, &k.attention)
	}
	return c.err
}

// Mean stores the mean of the rows of x.
func (k *Worker) Mean(m Memory, dst, x, rows, columns uint32) error {
	var c checker
	n, width := c.checkRange("rows", rows, maxRows), c.checkRange("columns", columns, maxColumns)
	out, in := view[float32](&c, m, "dst", dst, 1, width), view[float32](&c, m, "x", x, n, width)
	c.checkNoOverlap(dst, len(out), x, len(in))
	if c.err != nil {
		return c.err
	}
	clear(out)
	for row := range slices.Chunk(in, width) {
		kernel.Add(out, row)
	}
	for i := range out {
		out[i] /= float32(n)
	}
	return nil
}
