package transformer

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/tidwall/gjson"

	"searchd/plugins/sdk"
)

const bertWords = "embeddings.word_embeddings"

// bert is the layers of BERT, RoBERTa and MPNet, which norm after each sum.
type bert struct {
	*config
	// types is the zero Tensor in MPNet.
	words, places, types sdk.Tensor
	first                affine
	stack                []bertLayer
	// relative has MPNet's bias for the distance between two tokens.
	relative sdk.Relative
}

type bertLayer struct{ qkv, mix, mixNorm, up, down, downNorm affine }

// attentionNames are those of a layer's query, key, value, output and norm.
type attentionNames [5]string

func (c *config) readBERT(keys gjson.Result) error {
	c.epsilon = float32(cmp.Or(keys.Get("layer_norm_eps").Num, 1e-12))
	return cmp.Or(require(keys, "hidden_act", "gelu"), require(keys, "position_embedding_type", "absolute"))
}

func (c *config) readRoBERTa(keys gjson.Result) error {
	padding := int64(1)
	if id := keys.Get("pad_token_id"); id.Type == gjson.Number {
		padding = id.Int()
	}
	if padding < 0 || padding >= int64(min(c.positions, maxWindow)) {
		return errors.New("config.json has a pad_token_id that is not among the positions")
	}
	c.padding = int32(padding)
	return c.readBERT(keys)
}

func loadBERT(l *loader, c *config, tokens int) layers {
	b := loadLayers(l, c, tokens, attentionNames{"self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"})
	b.types = l.table("embeddings.token_type_embeddings", 1, c.width)
	return b
}

// MPNet has a bias for each head and each of 32 buckets of distances. All beyond span share one.
const (
	buckets = 32
	span    = 91
)

func loadMPNet(l *loader, c *config, tokens int) layers {
	b := loadLayers(l, c, tokens, attentionNames{"attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"})
	table := l.open(exactly(buckets), c.heads, "encoder.relative_attention_bias.weight")
	if l.err != nil {
		return nil
	}
	const distances = 2*span + 1
	ids, rows := make([]int32, distances), make([]float32, distances*c.heads)
	for i := range ids {
		ids[i] = bucket(i - span)
	}
	sdk.Gather(rows, ids, table, sdk.Store)
	b.relative.Bias = make([]float32, len(rows))
	for i, bias := range rows {
		b.relative.Bias[i%c.heads*distances+i/c.heads] = bias
	}
	return b
}

// bucket has one for each distance under 8 to either side, and then two for each doubling.
func bucket(ahead int) int32 {
	bucket := max(ahead, -ahead)
	if bucket >= 8 {
		bucket = 7 + bits.Len(uint(ahead*ahead/64))
	}
	if ahead > 0 {
		bucket += buckets / 2
	}
	return int32(bucket)
}

func loadLayers(l *loader, c *config, tokens int, names attentionNames) *bert {
	b := &bert{
		config: c,
		words:  l.table(bertWords, tokens, c.width),
		places: l.table("embeddings.position_embeddings", c.positions, c.width),
		first:  l.norm("embeddings.LayerNorm", c.width),
	}
	for i := 0; i < c.depth && l.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		square := func(name string) affine { return l.linear(at+"attention."+name, c.width, c.width) }
		q, k, v := square(names[0]), square(names[1]), square(names[2])
		if l.err != nil {
			break
		}
		b.stack = append(b.stack, bertLayer{
			qkv:      affine{sdk.Stack(q.weight, k.weight, v.weight), sdk.Stack(q.bias, k.bias, v.bias)},
			mix:      square(names[3]),
			mixNorm:  l.norm(at+"attention."+names[4], c.width),
			up:       l.linear(at+"intermediate.dense", c.inner, c.width),
			down:     l.linear(at+"output.dense", c.width, c.inner),
			downNorm: l.norm(at+"output.LayerNorm", c.width),
		})
	}
	return b
}

func (b *bert) encode(w *workspace, s *sequences, firstOnly bool) []float32 {
	sdk.Gather(w.state, s.ids, b.words, sdk.Store)
	if b.types.Rows == 1 {
		clear(s.types)
	}
	if b.types.Rows > 0 {
		sdk.Gather(w.state, s.types, b.types, sdk.Accumulate)
	}
	w.indexes = b.appendPositions(w.indexes[:0], s)
	sdk.Gather(w.state, w.indexes, b.places, sdk.Accumulate)
	sdk.LayerNorm(w.state, b.first.weight, b.first.bias, b.epsilon)

	for i := range b.stack {
		l := &b.stack[i]
		w.linear(w.qkv, w.state, l.qkv, sdk.Store)
		w.eachSequence(s, func(dst, qkv []float32) { sdk.AttentionRelative(dst, qkv, b.heads, b.width/b.heads, b.relative) })
		if firstOnly && i == len(b.stack)-1 {
			w.keepFirsts(s)
		}
		w.eachBlock(b.inner, func(state, attended []float32) {
			w.linear(state, attended, l.mix, sdk.Accumulate)
			sdk.LayerNorm(state, l.mixNorm.weight, l.mixNorm.bias, b.epsilon)
			w.linear(w.inner, state, l.up, sdk.GELU)
			w.linear(state, w.inner, l.down, sdk.Accumulate)
			sdk.LayerNorm(state, l.downNorm.weight, l.downNorm.bias, b.epsilon)
		})
	}
	return w.state
}

func (b *bert) appendPositions(positions []int32, s *sequences) []int32 {
	for _, length := range s.lengths {
		position := b.padding
		for _, id := range s.ids[len(positions):][:length] {
			if id == b.padding {
				positions = append(positions, id)
			} else {
				position++
				positions = append(positions, position)
			}
		}
	}
	return positions
}
