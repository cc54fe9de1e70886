package transformer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"searchd/plugins/sdk"
)

const modernWords = "embeddings.tok_embeddings"

// modernBERT is the layers of ModernBERT, which norm before each step, know positions only
// by rotating, and mostly attend to near tokens alone.
type modernBERT struct {
	*config
	words       sdk.Tensor
	first, last affine
	stack       []modernLayer
}

// A modernLayer has no qkvNorm if it is the first.
type modernLayer struct {
	qkvNorm, qkv, mix, upNorm, up, down affine
	rotaryAttention
}

type rotaryAttention struct {
	base float32
	// reach is zero in a layer that attends to all tokens.
	reach int
}

// readModernBERT knows the keys of the transformers library both before version 5 and since.
func (c *config) readModernBERT(keys gjson.Result) error {
	c.epsilon = float32(cmp.Or(keys.Get("norm_eps").Num, 1e-5))
	base := func(kind, oldKey string, usual float64) float32 {
		return float32(cmp.Or(keys.Get("rope_parameters."+kind+".rope_theta").Num, keys.Get(oldKey).Num, usual))
	}
	global := rotaryAttention{base: base("full_attention", "global_rope_theta", 160_000)}
	local := rotaryAttention{base("sliding_attention", "local_rope_theta", 10_000), int(cmp.Or(keys.Get("local_attention").Int(), 128) / 2)}
	if old := keys.Get("local_rope_theta"); old.Exists() && old.Type == gjson.Null {
		local.base = base("sliding_attention", "global_rope_theta", 160_000)
	}
	kinds, period := keys.Get("layer_types").Array(), int(cmp.Or(keys.Get("global_attn_every_n_layers").Int(), 3))
	c.attention = func(layer int) rotaryAttention {
		if layer < len(kinds) && kinds[layer].Str == "full_attention" || layer >= len(kinds) && layer%period == 0 {
			return global
		}
		return local
	}
	if local.reach < 1 || c.width/c.heads%2 != 0 {
		return errors.New("config.json needs a local_attention of 2 or more, and heads of an even size")
	}
	return cmp.Or(require(keys, "hidden_activation", "gelu"), require(keys, "rope_scaling.rope_type", "default"),
		require(keys, "rope_parameters.full_attention.rope_type", "default"), require(keys, "rope_parameters.sliding_attention.rope_type", "default"))
}

func loadModernBERT(l *loader, c *config, tokens int) layers {
	l.biasOptional = true
	m := &modernBERT{config: c, words: l.table(modernWords, tokens, c.width), first: l.norm("embeddings.norm", c.width), last: l.norm("final_norm", c.width)}
	for i := 0; i < c.depth && l.err == nil; i++ {
		at := fmt.Sprintf("layers.%d.", i)
		layer := modernLayer{
			qkv:             l.linear(at+"attn.Wqkv", 3*c.width, c.width),
			mix:             l.linear(at+"attn.Wo", c.width, c.width),
			upNorm:          l.norm(at+"mlp_norm", c.width),
			up:              l.linear(at+"mlp.Wi", 2*c.inner, c.width),
			down:            l.linear(at+"mlp.Wo", c.width, c.inner),
			rotaryAttention: c.attention(i),
		}
		if i > 0 {
			layer.qkvNorm = l.norm(at+"attn_norm", c.width)
		}
		m.stack = append(m.stack, layer)
	}
	return m
}

func (m *modernBERT) encode(w *workspace, s *sequences, firstOnly bool) []float32 {
	headSize := m.width / m.heads
	// normed returns the norm of state, in a copy.
	normed := func(spare, state []float32, norm affine) []float32 {
		copy(spare, state)
		if norm.weight.Rows > 0 {
			sdk.LayerNorm(spare, norm.weight, norm.bias, m.epsilon)
		}
		return spare
	}
	sdk.Gather(w.state, s.ids, m.words, sdk.Store)
	sdk.LayerNorm(w.state, m.first.weight, m.first.bias, m.epsilon)
	for i := range m.stack {
		l := &m.stack[i]
		w.linear(w.qkv, normed(w.attended, w.state, l.qkvNorm), l.qkv, sdk.Store)
		w.eachSequence(s, func(dst, qkv []float32) {
			sdk.Rotate(qkv, m.heads, headSize, l.base)
			sdk.AttentionRelative(dst, qkv, m.heads, headSize, sdk.Relative{Reach: l.reach})
		})
		if firstOnly && i == len(m.stack)-1 {
			w.keepFirsts(s)
		}
		w.eachBlock(m.inner, func(state, attended []float32) {
			w.linear(state, attended, l.mix, sdk.Accumulate)
			w.gates = room(w.gates, 2*len(w.inner))
			w.linear(w.gates, normed(attended, state, l.upNorm), l.up, sdk.Store)
			sdk.GatedGELU(w.inner, w.gates, m.inner, w.int8)
			w.linear(state, w.inner, l.down, sdk.Accumulate)
		})
	}
	sdk.LayerNorm(w.state, m.last.weight, m.last.bias, m.epsilon)
	return w.state
}
