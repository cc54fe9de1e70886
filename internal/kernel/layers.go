package kernel

import "math"

// Add adds x to dst, which has the same length.
func Add(dst, x []float32) {
	require(len(dst) == len(x), "Add: lengths differ")
	add(dst, x)
}

// LayerNorm gives each row of x, len(gain) long, mean 0 and variance 1, then
// multiplies it by gain and adds bias. eps is added to the variance.
func LayerNorm(x []float32, gain, bias []float32, eps float32) {
	width := len(gain)
	require(width > 0 && len(bias) == width, "LayerNorm: gain and bias are empty or differ in length")
	require(len(x)%width == 0, "LayerNorm: x is not whole rows")
	for ; len(x) > 0; x = x[width:] {
		layerNorm(x[:width], gain, bias, eps)
	}
}

// Scratch is memory that Attention reuses. The zero value is ready, and serves
// one goroutine at a time.
type Scratch struct {
	keys, values Matrix
	scores       []float32
}

// Attention computes softmax(q·kᵀ/√headSize)·v for each head of one sequence,
// with no mask. A token's row of qkv is q, k and v, each [heads][headSize], and
// its row of dst is [heads][headSize]. dst must not overlap qkv.
func Attention(dst, qkv []float32, tokens, heads, headSize int, scratch *Scratch) {
	require(heads > 0 && covers(math.MaxInt/3, heads, headSize), "Attention: heads or headSize is out of range")
	width := heads * headSize
	require(covers(len(qkv), tokens, 3*width), "Attention: qkv is shorter than tokens × 3 × heads × headSize")
	require(covers(len(dst), tokens, width), "Attention: dst is shorter than tokens × heads × headSize")
	if tokens == 0 {
		return
	}
	if scratch == nil {
		scratch = new(Scratch)
	}
	// Few queries at a time, so that their scores stay in the L1 cache.
	const queries = 2 * tileRows
	padded := wholePanels(tokens)
	scratch.scores = resize(scratch.scores, queries*padded)
	in, out, scores := strided{qkv, 3 * width}, strided{dst, width}, strided{scratch.scores, padded}
	factor := float32(1 / math.Sqrt(float64(headSize)))
	for head := 0; head < width; head += headSize {
		scratch.keys.pack(qkv[width+head:], tokens, headSize, in.stride)
		scratch.keys.out = padded // scores has room, so the last panel needs no copy
		scratch.values.packTransposed(qkv[2*width+head:], headSize, tokens, in.stride)
		for first := 0; first < tokens; first += queries {
			rows := min(queries, tokens-first)
			scratch.keys.multiply(scores, in.from(first, head), rows, nil, None)
			for r := range rows {
				softmax(scores.from(r, 0).data[:tokens], factor)
			}
			scratch.values.multiply(out.from(first, head), scores, rows, nil, None)
		}
	}
}

func addPortable(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}

func layerNormPortable(x, gain, bias []float32, eps float32) {
	var mean, variance float64
	for _, v := range x {
		mean += float64(v)
	}
	mean /= float64(len(x))
	for _, v := range x {
		variance += (float64(v) - mean) * (float64(v) - mean)
	}
	factor := 1 / math.Sqrt(variance/float64(len(x))+float64(eps))
	for i, v := range x {
		x[i] = float32((float64(v)-mean)*factor)*gain[i] + bias[i]
	}
}

// softmaxFloor is the lowest exponent that softmax uses. A weight of e⁻⁴⁴ adds
// nothing to a float32 sum, and far smaller ones would make the products that
// follow subnormal, which is a hundred times slower.
const softmaxFloor = -44

// softmaxPortable replaces x, which is not empty, by softmax(factor × x).
func softmaxPortable(x []float32, factor float32) {
	top := x[0]
	for _, v := range x {
		if v > top {
			top = v
		}
	}
	var sum float64
	for i, v := range x {
		e := math.Exp(float64(max((v-top)*factor, softmaxFloor)))
		x[i] = float32(e)
		sum += e
	}
	inverse := 1 / sum
	for i, v := range x {
		x[i] = float32(float64(v) * inverse)
	}
}

func geluPortable(x []float32) {
	for i, v := range x {
		x[i] = v * float32(0.5+0.5*math.Erf(float64(v)/math.Sqrt2))
	}
}
