package transformer

import (
	"math"
	"unsafe"

	"searchd/plugins/internal/tokeniser"
	"searchd/plugins/sdk"
)

// batchTokens is how many tokens pass through the layers together: enough to
// pay for streaming the weights, and few enough to stay near the L2 cache.
const batchTokens = 256

// sequences lie end to end.
type sequences struct {
	ids, types []int32
	lengths    []int
	// prompts has, for each, the number of first tokens that a mean leaves out.
	prompts []int
}

// A Batch encodes sequences, several at a time.
type Batch struct {
	model *Model
	emit  func(result []float32)
}

// NewBatch gives emit each sequence's result in turn, which it may change but not keep.
func (m *Model) NewBatch(precision string, emit func(result []float32)) Batch {
	m.work.int8 = precision == sdk.Int8
	return Batch{m, emit}
}

// Add takes one text or two, which fit the window. The first tokens of the first may be a prompt's.
func (b Batch) Add(template tokeniser.Template, first, second []int32, prompt int) {
	s := &b.model.waiting
	length := template.Markers() + len(first) + len(second)
	if len(s.ids)+length > batchTokens {
		b.Flush()
	}
	if b.model.poolsPrompt || prompt == 0 {
		prompt = 0
	} else {
		prompt = min(prompt+1, length-1) // The marker before it goes too.
	}
	s.ids, s.types = template.Fill(s.ids, s.types, first, second)
	s.lengths, s.prompts = append(s.lengths, length), append(s.prompts, prompt)
}

// Flush encodes all that has been added.
func (b Batch) Flush() {
	m, s := b.model, &b.model.waiting
	if len(s.ids) == 0 {
		return
	}
	m.work.resize(len(s.ids), m.width)
	rows := m.layers.encode(&m.work, s, m.poolFirst)
	for i, length := range s.lengths {
		if m.poolFirst {
			length = 1
		}
		m.pool(rows[s.prompts[i]*m.width : length*m.width])
		rows = rows[length*m.width:]
		result := m.pooled
		for step := range m.head {
			result = m.head[step].apply(result)
		}
		b.emit(result)
	}
	*s = sequences{s.ids[:0], s.types[:0], s.lengths[:0], s.prompts[:0]}
}

func (m *Model) pool(rows []float32) {
	m.pooled = room(m.pooled, m.width)
	sdk.Mean(m.pooled, rows)
	if m.rootLength {
		scale(m.pooled, math.Sqrt(float64(len(rows)/m.width)))
	}
}

// A workspace has the activations that pass through the layers.
type workspace struct {
	int8  bool
	width int
	// state, attended and qkv have a row for each token.
	state, attended, qkv []float32
	// inner and gates have one for each token of a block.
	inner, gates []float32
	indexes      []int32
}

func (w *workspace) resize(rows, width int) {
	w.width = width
	w.state, w.attended, w.qkv = room(w.state, rows*width), room(w.attended, rows*width), room(w.qkv, rows*3*width)
}

// room returns n values that start on a cache line, in buffer if it has as many.
func room(buffer []float32, n int) []float32 {
	if n <= cap(buffer) {
		return buffer[:n]
	}
	values := make([]float32, max(n, 2*cap(buffer))+15)
	return values[-uintptr(unsafe.Pointer(&values[0]))%64/4:][:n]
}

// linear applies a linear layer in the batch's precision.
func (w *workspace) linear(dst, x []float32, layer affine, then sdk.Then) {
	if w.int8 {
		sdk.MatMulInt8(dst, x, layer.weight, layer.bias, then)
	} else {
		sdk.MatMul(dst, x, layer.weight, layer.bias, then)
	}
}

// eachSequence gives attend the rows of one sequence at a time, which alone look at each other.
func (w *workspace) eachSequence(s *sequences, attend func(dst, qkv []float32)) {
	from := 0
	for _, length := range s.lengths {
		to := from + length*w.width
		attend(w.attended[from:to], w.qkv[3*from:3*to])
		from = to
	}
}

// keepFirsts drops the rows of all but each sequence's first token. After the last
// attention, no other can affect a model that pools by those.
func (w *workspace) keepFirsts(s *sequences) {
	from := 0
	for i, length := range s.lengths {
		copy(w.state[i*w.width:], w.state[from:from+w.width])
		copy(w.attended[i*w.width:], w.attended[from:from+w.width])
		from += length * w.width
	}
	w.state = w.state[:len(s.lengths)*w.width]
}

// eachBlock gives work the rows in even blocks, whose inner activations fit the L2 cache.
// Float32 weights are too large to stream that often.
func (w *workspace) eachBlock(inner int, work func(state, attended []float32)) {
	rows, most := len(w.state)/w.width, batchTokens
	if w.int8 {
		most = 96
	}
	for from, blocks := 0, (rows+most-1)/most; blocks > 0; blocks-- {
		to := from + (rows-from)/blocks
		w.inner = room(w.inner, (to-from)*inner)
		work(w.state[from*w.width:to*w.width], w.attended[from*w.width:to*w.width])
		from = to
	}
}
