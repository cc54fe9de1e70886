package main

import (
	"fmt"
	"unsafe"

	"searchd/plugins/sdk"
)

// An encoder is BERT's stack of layers, and the activations that pass through it.
type encoder struct {
	*config
	words, positions, types sdk.Tensor
	first                   affine
	stack                   []layer

	// Each has a row a token. wide holds q|k|v, and later the inner activations.
	state, attended, wide []float32
	indexes               []int32
}

type layer struct{ qkv, mix, mixNorm, up, down, downNorm affine }

// An affine is a linear layer, or the gain and bias of a layer norm.
type affine struct{ weight, bias sdk.Tensor }

func newEncoder(c *config, tokens int) (*encoder, error) {
	l := loader{file: c.path("model.safetensors")}
	// A model saved with a task's head has its encoder below "bert.".
	for _, l.prefix = range []string{"", "bert.", "?"} {
		if _, ok := sdk.OpenTensor(l.file, l.prefix+"embeddings.word_embeddings.weight"); ok {
			break
		}
	}
	if l.prefix == "?" {
		return nil, sdk.Unavailable("it has no " + l.file + " with BERT's weights; save the model as one safetensors file")
	}
	e := &encoder{
		config:    c,
		words:     l.table("embeddings.word_embeddings", tokens, c.width),
		positions: l.table("embeddings.position_embeddings", c.window, c.width),
		types:     l.table("embeddings.token_type_embeddings", 1, c.width),
		first:     l.norm("embeddings.LayerNorm", c.width),
	}
	for i := 0; i < c.layers && l.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		q := l.linear(at+"attention.self.query", c.width, c.width)
		k := l.linear(at+"attention.self.key", c.width, c.width)
		v := l.linear(at+"attention.self.value", c.width, c.width)
		if l.err != nil {
			break
		}
		e.stack = append(e.stack, layer{
			qkv:      affine{sdk.Stack(q.weight, k.weight, v.weight), sdk.Stack(q.bias, k.bias, v.bias)},
			mix:      l.linear(at+"attention.output.dense", c.width, c.width),
			mixNorm:  l.norm(at+"attention.output.LayerNorm", c.width),
			up:       l.linear(at+"intermediate.dense", c.inner, c.width),
			down:     l.linear(at+"output.dense", c.width, c.inner),
			downNorm: l.norm(at+"output.LayerNorm", c.width),
		})
	}
	return e, l.err
}

// encode returns a row for each token of the sequences that lie end to end in
// ids. Only attention looks beyond one row, and it gets one sequence at a time,
// so nothing is padded and no sequence affects another.
func (e *encoder) encode(ids []int32, lengths []int) []float32 {
	rows, width := len(ids), e.width
	if e.state == nil {
		room := max(e.window, batchTokens)
		e.state, e.attended, e.wide = aligned(room*width), aligned(room*width), aligned(room*max(3*width, e.inner))
	}
	state, attended := e.state[:rows*width], e.attended[:rows*width]
	qkv, inner := e.wide[:rows*3*width], e.wide[:rows*e.inner]

	sdk.Gather(state, ids, e.words, sdk.Store)
	e.indexes = append(e.indexes[:0], make([]int32, rows)...)
	sdk.Gather(state, e.indexes, e.types, sdk.Accumulate)
	e.indexes = e.indexes[:0]
	for _, length := range lengths {
		for position := range int32(length) {
			e.indexes = append(e.indexes, position)
		}
	}
	sdk.Gather(state, e.indexes, e.positions, sdk.Accumulate)
	sdk.LayerNorm(state, e.first.weight, e.first.bias, e.epsilon)

	for _, l := range e.stack {
		sdk.MatMul(qkv, state, l.qkv.weight, l.qkv.bias, sdk.Store)
		from := 0
		for _, length := range lengths {
			to := from + length*width
			sdk.Attention(attended[from:to], qkv[3*from:3*to], e.heads, width/e.heads)
			from = to
		}
		sdk.MatMul(state, attended, l.mix.weight, l.mix.bias, sdk.Accumulate)
		sdk.LayerNorm(state, l.mixNorm.weight, l.mixNorm.bias, e.epsilon)
		sdk.MatMul(inner, state, l.up.weight, l.up.bias, sdk.GELU)
		sdk.MatMul(state, inner, l.down.weight, l.down.bias, sdk.Accumulate)
		sdk.LayerNorm(state, l.downNorm.weight, l.downNorm.bias, e.epsilon)
	}
	return state
}

// aligned returns n values that start on a cache line, for the kernels' sake.
func aligned(n int) []float32 {
	values := make([]float32, n+15)
	return values[-uintptr(unsafe.Pointer(&values[0]))%64/4:][:n]
}

// A loader opens tensors, checks their shapes and keeps the first error.
type loader struct {
	file, prefix string
	err          error
}

// open takes the first of names that exists.
func (l *loader) open(fits func(rows int) bool, columns int, names ...string) sdk.Tensor {
	for _, name := range names {
		t, ok := sdk.OpenTensor(l.file, l.prefix+name)
		if !ok {
			continue
		}
		if l.err == nil && (!fits(t.Rows) || t.Columns != columns) {
			l.err = fmt.Errorf("tensor %q is %d by %d, which does not fit config.json and the vocabulary", name, t.Rows, t.Columns)
		}
		return t
	}
	if l.err == nil {
		l.err = fmt.Errorf("%s lacks the tensor %q", l.file, names[0])
	}
	return sdk.Tensor{}
}

func exactly(want int) func(int) bool { return func(rows int) bool { return rows == want } }

func (l *loader) table(name string, least, columns int) sdk.Tensor {
	return l.open(func(rows int) bool { return rows >= least }, columns, name+".weight")
}

func (l *loader) linear(name string, out, in int) affine {
	return affine{l.open(exactly(out), in, name+".weight"), l.open(exactly(1), out, name+".bias")}
}

func (l *loader) norm(name string, width int) affine {
	return affine{l.open(exactly(1), width, name+".weight", name+".gamma"), l.open(exactly(1), width, name+".bias", name+".beta")}
}
