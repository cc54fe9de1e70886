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
	// maxRotaryHead also bounds the memory of a worker's angles.
	maxRotaryHead = 256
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

	row     []float32
	scratch kernel.Scratch
	// rotaries keeps the angles of two bases, as ModernBERT's layers take turns with them.
	rotaries [2]kernel.Rotary
	bases    [2]float32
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
	return k.multiply(m, dst, x, rows, weight, bias, then, false)
}

// MatMulInt8 is MatMul in 8-bit integers.
func (k *Worker) MatMulInt8(m Memory, dst, x, rows, weight, bias, then uint32) error {
	return k.multiply(m, dst, x, rows, weight, bias, then, true)
}

func (k *Worker) multiply(m Memory, dst, x, rows, weight, bias, then uint32, inIntegers bool) error {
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
	epilogue := [...]kernel.Epilogue{store: kernel.None, accumulate: kernel.Accumulate, gelu: kernel.GELU}[then]
	if inIntegers {
		quantised, err := t.quantised()
		if err == nil {
			kernel.MatMulInt8(out, in, n, quantised, offsets, epilogue, &k.scratch)
		}
		return err
	}
	packed, err := t.packed()
	if err == nil {
		kernel.MatMul(out, in, n, packed, offsets, epilogue)
	}
	return err
}

// GatedGELU stores the GELU of the first half of each row of x, times its second half.
func (k *Worker) GatedGELU(m Memory, dst, x, rows, columns, rough uint32) error {
	var c checker
	n, width := c.checkRange("rows", rows, maxRows), c.checkRange("columns", columns, maxColumns)
	out, in := view[float32](&c, m, "dst", dst, n, width), view[float32](&c, m, "x", x, n, 2*width)
	c.checkNoOverlap(dst, len(out), x, len(in))
	if rough > 1 {
		c.fail("rough is %d, and must be 0 or 1", rough)
	}
	if c.err == nil {
		kernel.GatedGELU(out, in, width, rough == 1)
	}
	return c.err
}

// LayerNorm normalises the rows of x in place. A bias of 0 is none.
func (k *Worker) LayerNorm(m Memory, x, rows, gain, bias uint32, epsilon float32) error {
	var c checker
	n, t := c.checkRange("rows", rows, maxRows), c.tensor(k.Weights, "gain", gain)
	values := view[float32](&c, m, "x", x, n, t.columns)
	gains := c.vector(k.Weights, "gain", gain, t.columns)
	var offsets []float32
	if bias != 0 {
		offsets = c.vector(k.Weights, "bias", bias, t.columns)
	} else {
		k.row = append(k.row[:0], make([]float32, len(gains))...)
		offsets = k.row
	}
	if !(epsilon >= 0 && epsilon <= 1) {
		c.fail("epsilon is %g, and must be from 0 to 1", epsilon)
	}
	if c.err == nil {
		kernel.LayerNorm(values, gains, offsets, epsilon)
	}
	return c.err
}

// Attention lets the tokens of one sequence attend to each other. With a reach and distances
// of 0, each attends to all alike.
func (k *Worker) Attention(m Memory, dst, qkv, rows, heads, headSize, reach, bias, distances uint32) error {
	var c checker
	n, h, size := c.checkHeads(rows, heads, headSize)
	out, in := view[float32](&c, m, "dst", dst, n, h*size), view[float32](&c, m, "qkv", qkv, n, 3*h*size)
	c.checkNoOverlap(dst, len(out), qkv, len(in))
	relative := kernel.Relative{Reach: int(reach), Bias: view[float32](&c, m, "bias", bias, h, int(distances))}
	if distances > 0 {
		c.checkNoOverlap(dst, len(out), bias, len(relative.Bias))
		if distances%2 == 0 {
			c.fail("distances is %d, and must be 0 or odd", distances)
		}
	}
	if c.err == nil {
		kernel.Attention(out, in, n, h, size, relative, &k.scratch)
	}
	return c.err
}

// Rotate applies rotary position embeddings to the queries and keys of one sequence.
func (k *Worker) Rotate(m Memory, qkv, rows, heads, headSize uint32, base float32) error {
	var c checker
	n, h, size := c.checkHeads(rows, heads, headSize)
	values := view[float32](&c, m, "qkv", qkv, n, 3*h*size)
	if headSize%2 != 0 || headSize > maxRotaryHead {
		c.fail("head_size is %d, and must be even and at most %d", headSize, maxRotaryHead)
	}
	if !(base >= 1 && base <= 1e12) {
		c.fail("base is %g, and must be from 1 to 1e12", base)
	}
	if c.err != nil {
		return c.err
	}
	if k.bases[0] != base {
		k.bases, k.rotaries = [2]float32{base, k.bases[0]}, [2]kernel.Rotary{k.rotaries[1], k.rotaries[0]}
	}
	k.rotaries[0].Rotate(values, n, h, size, base)
	return nil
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
