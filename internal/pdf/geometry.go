package pdf

import (
	"encoding/binary"
	"math"
)

// resultBytes holds four doubles, or a matrix of six floats.
const resultBytes = 32

// A point is a place on the page, or the way from one to another.
type point struct{ x, y float64 }

// A box is the least one around a glyph's ink.
type box struct{ left, right, bottom, top float64 }

func (b box) centre() point { return point{(b.left + b.right) / 2, (b.bottom + b.top) / 2} }

// A frame measures from a glyph's origin, along and above its baseline, in units of its font's
// size. So what is measured in it holds however the text is turned or scaled.
type frame struct {
	origin point
	// along is of length 1.
	along point
	size  float64
}

func (f frame) measure(p point) point {
	x, y := (p.x-f.origin.x)/f.size, (p.y-f.origin.y)/f.size
	return point{x*f.along.x + y*f.along.y, y*f.along.x - x*f.along.y}
}

func (p *textPage) origin(i int) point {
	p.call("FPDFText_GetCharOrigin", p.handle, i, p.results, p.results+8)
	return point{p.double(0), p.double(1)}
}

func (p *textPage) box(i int) box {
	p.call("FPDFText_GetCharBox", p.handle, i, p.results, p.results+8, p.results+16, p.results+24)
	return box{p.double(0), p.double(1), p.double(2), p.double(3)}
}

func (p *textPage) frame(i int) frame {
	p.call("FPDFText_GetMatrix", p.handle, i, p.results)
	a, b, c, d := p.float(0), p.float(1), p.float(2), p.float(3)
	width := math.Hypot(a, b)
	size := p.callForFloat("FPDFText_GetFontSize", p.handle, i) * (a*d - b*c) / width
	return frame{p.origin(i), point{a / width, b / width}, math.Abs(size)}
}

func (x *extraction) double(n int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(x.memory.Live[x.results+8*n:]))
}

func (x *extraction) float(n int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(x.memory.Live[x.results+4*n:])))
}
