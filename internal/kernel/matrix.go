package kernel

import "unsafe"

const (
	panelWidth = 16 // columns in a panel: one cache line
	tileRows   = 6  // rows of the result that a kernel keeps in registers
	tilePanels = 4  // panels that the widest kernel keeps in registers
	tileWidth  = tilePanels * panelWidth

	// blockSize is how many weights are applied to every row before the next
	// are touched. Two blocks, this one and the next, should fit the L2 cache.
	blockSize = 48 << 10
)

// Matrix is a linear layer's weights, laid out for MatMul at every level. It is
// immutable, and safe for concurrent use.
type Matrix struct {
	// data is [panel][in][panelWidth]: output o lies in lane o%panelWidth of
	// panel o/panelWidth. Zeros fill the last panel.
	data    []float32
	out, in int
}

// Pack copies weights stored as [out][in], which is PyTorch's order.
func Pack(w []float32, out, in int) *Matrix {
	return PackInto(nil, w, out, in)
}

// PackInto is Pack into the caller's memory, which holds PackedSize values, must
// outlast the Matrix, and is fastest if it starts on a cache line. Given nil, it
// allocates.
func PackInto(room, w []float32, out, in int) *Matrix {
	require(out > 0 && covers(len(w), out, in) && len(w) == out*in, "Pack: w is not out × in")
	require(room == nil || len(room) == PackedSize(out, in), "PackInto: room is not PackedSize long")
	m := &Matrix{data: room}
	m.pack(w, out, in, in)
	return m
}

// PackedSize is how many values a Matrix holds.
func PackedSize(out, in int) int { return wholePanels(out) * in }

// reshape makes room in m, keeping its memory if that is enough.
func (m *Matrix) reshape(out, in int) {
	m.out, m.in = out, in
	m.data = resize(m.data, PackedSize(out, in))
	clear(m.data[out/panelWidth*panelWidth*in:])
}

// pack fills m from [out][in] values whose rows start stride apart.
func (m *Matrix) pack(w []float32, out, in, stride int) {
	m.reshape(out, in)
	for o := m.packSome(w, stride); o < out; o++ {
		lane := m.panel(o)[o%panelWidth:]
		for k, v := range w[o*stride:][:in] {
			lane[k*panelWidth] = v
		}
	}
}

// packTransposed fills m from [in][out] values whose rows start stride apart.
func (m *Matrix) packTransposed(w []float32, out, in, stride int) {
	m.reshape(out, in)
	for k := range in {
		row, at := w[k*stride:][:out], k*panelWidth
		for ; len(row) >= panelWidth; row, at = row[panelWidth:], at+in*panelWidth {
			values := lanes(row) // Through a variable, the copy needs no call.
			*(*lanes)(m.data[at:]) = values
		}
		if len(row) > 0 {
			copy(m.data[at:], row)
		}
	}
}

// panel returns the one that has an output.
func (m *Matrix) panel(output int) []float32 {
	return m.data[output/panelWidth*panelWidth*m.in:][:panelWidth*m.in]
}

func wholePanels(columns int) int { return roundUp(columns, panelWidth) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// resize returns n elements that start on a cache line, in s if it has room.
func resize(s []float32, n int) []float32 {
	if n <= cap(s) {
		return s[:n]
	}
	s = make([]float32, n+panelWidth-1)
	return s[-uintptr(unsafe.Pointer(&s[0]))%64/4:][:n]
}

// Epilogue is what MatMul does with each piece of the product while it is still
// in registers or the nearest cache.
type Epilogue int

const (
	None       Epilogue = iota // dst = product
	GELU                       // dst = GELU(product), the erf form
	Accumulate                 // dst += product
)

// MatMul multiplies the first rows of x, [rows][in], by m, adds bias unless it
// is nil, and writes the first rows of dst, [rows][out]. dst must not overlap x.
func MatMul(dst, x []float32, rows int, m *Matrix, bias []float32, then Epilogue) {
	checkProduct(dst, x, rows, m.out, m.in, bias, then)
	m.multiply(strided{dst, m.out}, strided{x, m.in}, rows, bias, then)
}

func checkProduct(dst, x []float32, rows, out, in int, bias []float32, then Epilogue) {
	require(covers(len(x), rows, in), "MatMul: x is shorter than rows × in")
	require(covers(len(dst), rows, out), "MatMul: dst is shorter than rows × out")
	require(bias == nil || len(bias) == out, "MatMul: bias is not as long as a row of dst")
	require(then >= None && then <= Accumulate, "MatMul: unknown epilogue")
}

// strided is a matrix whose rows start stride apart.
type strided struct {
	data   []float32
	stride int
}

func (s strided) from(row, column int) strided {
	return strided{s.data[row*s.stride+column:], s.stride}
}

// A tile is the work of one kernel call: dst = bias + x × weights, for at most
// tileRows rows and tilePanels whole panels.
type tile struct {
	dst, x              strided
	weights, bias       []float32
	rows, panels, depth int
	accumulate          bool

	// ahead is weights needed later. They are prefetched during the arithmetic,
	// or else the first rows of every block would wait for memory.
	ahead []float32
}

var noBias [tileWidth]float32

func (m *Matrix) multiply(dst, x strided, rows int, bias []float32, then Epilogue) {
	if rows == 0 {
		return
	}
	blockWidth := max(1, blockSize/m.in/tileWidth) * tileWidth
	strips := (rows + tileRows - 1) / tileRows
	share := blockWidth*m.in/(strips*blockWidth/tileWidth) + 1
	t := tile{depth: m.in, accumulate: then == Accumulate}
	for first := 0; first < m.out; first += blockWidth {
		end := min(first+blockWidth, m.out)
		next := m.data[wholePanels(end)*m.in:]
		for strip, row := 0, 0; row < rows; strip, row = strip+1, row+t.rows {
			// Even strips, since a last one of few rows would leave the FMA units idle.
			t.rows = rows / strips
			if strip < rows%strips {
				t.rows++
			}
			t.x = x.from(row, 0)
			for column := first; column < end; {
				t.dst, t.weights, t.bias = dst.from(row, column), m.data[column*m.in:], noBias[:]
				if bias != nil {
					t.bias = bias[column:]
				}
				t.ahead = next[:min(share, len(next))]
				next = next[len(t.ahead):]
				t.panels = min(tilePanels, (end-column)/panelWidth)
				if t.panels == 0 {
					t.multiplyPartialPanel(end - column)
					break
				}
				t.multiply()
				column += t.panels * panelWidth
			}
			if then == GELU {
				for r := range t.rows {
					gelu(dst.from(row+r, first).data[:end-first])
				}
			}
		}
	}
}

// multiplyPartialPanel handles a last panel of fewer columns, through a copy that a
// kernel may write whole.
func (t tile) multiplyPartialPanel(columns int) {
	var whole [tileRows * panelWidth]float32
	var bias [panelWidth]float32
	copy(bias[:], t.bias[:columns])
	for r := range t.rows {
		copy(whole[r*panelWidth:], t.dst.from(r, 0).data[:columns])
	}
	padded := t
	padded.dst, padded.bias, padded.panels = strided{whole[:], panelWidth}, bias[:], 1
	padded.multiply()
	for r := range t.rows {
		copy(t.dst.from(r, 0).data[:columns], whole[r*panelWidth:])
	}
}

func (t *tile) multiplyPortable() {
	for column := 0; column < t.panels*panelWidth; column += 4 {
		lanes := t.weights[column/panelWidth*panelWidth*t.depth+column%panelWidth:]
		for r := 0; r < t.rows; r += 2 {
			last := min(r+1, t.rows-1)
			sums := twoByFour(t.x.from(r, 0).data[:t.depth], t.x.from(last, 0).data, lanes)
			for i := range last - r + 1 {
				dst := t.dst.from(r+i, column).data[:4]
				for j, sum := range sums[i] {
					sum += t.bias[column+j]
					if t.accumulate {
						sum += dst[j]
					}
					dst[j] = sum
				}
			}
		}
	}
}

// twoByFour multiplies two rows by four lanes of a panel: the most sums that
// the compiler keeps in registers on amd64.
func twoByFour(x, y, lanes []float32) [2][4]float32 {
	var x0, x1, x2, x3, y0, y1, y2, y3 float32
	y = y[:len(x)]
	for k, a := range x {
		w := (*[4]float32)(lanes[k*panelWidth : k*panelWidth+4])
		b := y[k]
		x0, y0 = x0+a*w[0], y0+b*w[0]
		x1, y1 = x1+a*w[1], y1+b*w[1]
		x2, y2 = x2+a*w[2], y2+b*w[2]
		x3, y3 = x3+a*w[3], y3+b*w[3]
	}
	return [2][4]float32{{x0, x1, x2, x3}, {y0, y1, y2, y3}}
}
