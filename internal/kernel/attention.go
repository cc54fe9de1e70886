package kernel

import "math"

// Scratch is memory that Attention and MatMulInt8 reuse. The zero value is ready, and serves
// one goroutine at a time.
type Scratch struct {
	queries, keys, values Matrix
	scores, bias          []float32

	bytes  []byte
	spread []float32
	scales [blockRows]float32
}

// Relative is what attention makes of the distance between two tokens. The zero value is nothing.
type Relative struct {
	// Reach, unless it is zero, hides the keys that are more tokens from the query than this.
	Reach int
	// Bias, unless it is nil, is added to the scores. It is [heads][2×span+1], for keys from
	// span tokens before the query to span after it. One farther away gets the last value.
	Bias []float32
}

// lanes has a value for each query of a panel.
type lanes = [panelWidth]float32

// Attention computes softmax(q·kᵀ/√headSize)·v for each head of one sequence. A token's
// row of qkv is q, k and v, each [heads][headSize], and its row of dst is
// [heads][headSize]. dst must not overlap qkv.
func Attention(dst, qkv []float32, tokens, heads, headSize int, relative Relative, scratch *Scratch) {
	require(heads > 0 && covers(math.MaxInt/3, heads, headSize), "Attention: heads or headSize is out of range")
	width, distances := heads*headSize, len(relative.Bias)/heads
	require(covers(len(qkv), tokens, 3*width), "Attention: qkv is shorter than tokens × 3 × heads × headSize")
	require(covers(len(dst), tokens, width), "Attention: dst is shorter than tokens × heads × headSize")
	require(relative.Bias == nil || distances%2 == 1 && distances*heads == len(relative.Bias), "Attention: Bias is not heads × an odd number")
	if tokens == 0 {
		return
	}
	reach := tokens - 1
	if relative.Reach > 0 {
		reach = min(reach, relative.Reach)
	}
	s := scratch
	s.scores, s.bias = resize(s.scores, wholePanels(tokens)*panelWidth), s.bias[:0]
	for head := range heads {
		at := head * headSize
		s.queries.pack(qkv[at:], tokens, headSize, 3*width)
		s.keys.pack(qkv[width+at:], tokens, headSize, 3*width)
		s.values.packTransposed(qkv[2*width+at:], headSize, tokens, 3*width)
		if distances > 0 || head == 0 && reach < tokens-1 {
			s.fillBias(relative.Bias[head*distances:][:distances], tokens, reach)
		}
		for first := 0; first < tokens; first += panelWidth {
			s.attend(strided{dst[first*width+at:], width}, first, reach)
		}
	}
}

// hidden is the bias of a key that is out of reach.
const hidden = -1e30

// fillBias lays a head's bias out so that query i finds that of key j at i − j + tokens − 1.
// The queries of a panel then read neighbouring values.
func (s *Scratch) fillBias(table []float32, tokens, reach int) {
	s.bias = resize(s.bias, tokens-1+wholePanels(tokens))
	span := len(table) / 2
	for i := range s.bias {
		switch ahead := tokens - 1 - i; {
		case max(ahead, -ahead) > reach:
			s.bias[i] = hidden
		case len(table) == 0:
			s.bias[i] = 0
		default:
			s.bias[i] = table[span+min(max(ahead, -span), span)]
		}
	}
}

// attend serves one panel of queries of the packed head. Their scores are [key][query], and
// stay in the L1 cache.
func (s *Scratch) attend(dst strided, first, reach int) {
	tokens, headSize := s.keys.out, s.keys.in
	from, to := max(first-reach, 0)/panelWidth*panelWidth, min(first+panelWidth+reach, tokens)
	var factors lanes
	for i, factor := 0, float32(1/math.Sqrt(float64(headSize))); i < panelWidth; i++ {
		factors[i] = factor
	}
	for key := from; key < to; key += panelWidth {
		outerProducts(strided{s.scores[(key-from)*panelWidth:], panelWidth}, s.keys.panel(key), s.queries.panel(first), &factors)
	}
	weights := s.scores[:(to-from)*panelWidth]
	var bias []float32
	if len(s.bias) > 0 {
		bias = s.bias[first-to+tokens : first-from+tokens-1+panelWidth]
	}
	softmax(weights, bias, &factors)

	for column := 0; column < headSize; column += panelWidth {
		values, out := s.values.panel(column)[from*panelWidth:], dst.from(0, column)
		rows, columns := min(panelWidth, tokens-first), min(panelWidth, headSize-column)
		if rows == panelWidth && columns == panelWidth {
			outerProducts(out, weights, values, &factors)
			continue
		}
		var whole [panelWidth * panelWidth]float32
		outerProducts(strided{whole[:], panelWidth}, weights, values, &factors)
		for r := range rows {
			copy(out.from(r, 0).data[:columns], whole[r*panelWidth:])
		}
	}
}

// outerProductsPortable stores dst[r][c] = factors[r] × Σ a[k][r] × b[k][c], for the rows k
// of panel a. Panel b has at least as many.
func outerProductsPortable(dst strided, a, b []float32, factors *lanes) {
	for r := 0; r < panelWidth; r += 2 {
		for c := 0; c < panelWidth; c += 4 {
			var x0, x1, x2, x3, y0, y1, y2, y3 float32
			for k := 0; k < len(a); k += panelWidth {
				x, y, w := a[k+r], a[k+r+1], (*[4]float32)(b[k+c:k+c+4])
				x0, y0 = x0+x*w[0], y0+y*w[0]
				x1, y1 = x1+x*w[1], y1+y*w[1]
				x2, y2 = x2+x*w[2], y2+y*w[2]
				x3, y3 = x3+x*w[3], y3+y*w[3]
			}
			f, g := factors[r], factors[r+1]
			*(*[4]float32)(dst.from(r, c).data) = [4]float32{f * x0, f * x1, f * x2, f * x3}
			*(*[4]float32)(dst.from(r+1, c).data) = [4]float32{g * y0, g * y1, g * y2, g * y3}
		}
	}
}

// softmaxFloor is the lowest exponent that softmax uses. A weight of e⁻⁴⁴ adds
// nothing to a float32 sum, and far smaller ones would make the products that
// follow subnormal, which is a hundred times slower.
const softmaxFloor = -44

// softmaxPortable takes the softmax down each lane of a panel of scores, but leaves it to
// the caller to multiply by inverses. Unless bias is nil, row k of n first gets bias[n−1−k:] added.
func softmaxPortable(scores, bias []float32, inverses *lanes) {
	keys := len(scores) / panelWidth
	for lane := range panelWidth {
		top := float32(math.Inf(-1))
		for k := range keys {
			score := &scores[k*panelWidth+lane]
			if bias != nil {
				*score += bias[keys-1-k+lane]
			}
			top = max(top, *score)
		}
		var sum float64
		for i := lane; i < len(scores); i += panelWidth {
			e := math.Exp(float64(max(scores[i]-top, softmaxFloor)))
			scores[i], sum = float32(e), sum+e
		}
		inverses[lane] = float32(1 / sum)
	}
}

// A Rotary turns queries and keys by their tokens' positions. The zero value is ready, and
// serves one goroutine at a time.
type Rotary struct {
	base     float32
	headSize int
	// turns has, for each position so far, the cosines and then the sines of its angles.
	turns []float32
}

// Rotate applies rotary position embeddings to the q and k of one sequence, whose rows are
// as in Attention. Values i and i + headSize/2 of a head turn by position / base^(2i/headSize).
func (r *Rotary) Rotate(qkv []float32, tokens, heads, headSize int, base float32) {
	require(heads > 0 && covers(math.MaxInt/3, heads, headSize) && headSize%2 == 0, "Rotate: heads is out of range, or headSize is or is odd")
	require(covers(len(qkv), tokens, 3*heads*headSize), "Rotate: qkv is shorter than tokens × 3 × heads × headSize")
	if r.base != base || r.headSize != headSize {
		*r = Rotary{base, headSize, r.turns[:0]}
	}
	half := headSize / 2
	for position := len(r.turns) / headSize; position < tokens; position++ {
		r.turns = append(r.turns, make([]float32, headSize)...)
		for i := range half {
			// The angles are rounded as in the float32 that models were trained with.
			frequency := 1 / float32(math.Pow(float64(base), float64(i)/float64(half)))
			sin, cos := math.Sincos(float64(float32(position) * frequency))
			r.turns[position*headSize+i], r.turns[position*headSize+half+i] = float32(cos), float32(sin)
		}
	}
	for position := range tokens {
		turn := r.turns[position*headSize:][:headSize]
		rotate(qkv[position*3*heads*headSize:][:2*heads*headSize], turn[:half], turn[half:])
	}
}

func rotatePortable(x, cos, sin []float32) {
	for half := len(cos); len(x) > 0; x = x[2*half:] {
		for i, c := range cos {
			a, b := x[i], x[half+i]
			x[i], x[half+i] = a*c-b*sin[i], b*c+a*sin[i]
		}
	}
}
