// Bert is the embedder for sentence-transformers models of the BERT family. It
// reads a model's own files, tokenises, and drives the host's kernels. Its
// options are in docs/models.md.
//
// A text's vector has length 1, and does not depend on the rest of its batch.
package main

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"searchd/plugins/embedders/internal/wordpiece"
	"searchd/plugins/sdk"
)

// batchTokens is how many tokens pass through the layers together: enough to
// pay for streaming the weights, and few enough to stay near the L2 cache.
const batchTokens = 256

//go:wasmexport searchd_describe
func SearchdDescribe() int32 { return sdk.RunDescribe(instance.describe) }

//go:wasmexport searchd_embed
func SearchdEmbed() int32 { return sdk.RunEmbed(instance.embed) }

//go:wasmexport searchd_count_tokens
func SearchdCountTokens() int32 { return sdk.RunCountTokens(instance.countTokens) }

func main() {}

var instance model

// A model loads on first use, and again after a failure.
type model struct {
	*config
	tokeniser                   *wordpiece.Tokeniser
	encoder                     *encoder // nil until all is loaded
	queryPrefix, documentPrefix string

	// The sequences that wait to be encoded, end to end.
	ids     []int32
	lengths []int
	vector  []float32
}

func (m *model) load(c sdk.Call) (err error) {
	if m.encoder != nil {
		return nil
	}
	// The weights come last, so that an unsupported model is refused before
	// they are downloaded.
	if m.config, err = readConfig(); err != nil {
		return err
	}
	if m.tokeniser, err = m.readTokeniser(); err != nil {
		return err
	}
	m.queryPrefix, _ = c.Option("query_prefix")
	m.documentPrefix, _ = c.Option("document_prefix")
	if !m.poolPrefix && m.queryPrefix+m.documentPrefix != "" {
		return errors.New("the model pools without its prefix (include_prompt is false), which is not supported")
	}
	if min(m.room(m.queryPrefix), m.room(m.documentPrefix)) < 1 {
		return errors.New("the model's window leaves no room for text; shorten query_prefix and document_prefix")
	}
	encoder, err := newEncoder(m.config, m.tokeniser.Size())
	if err != nil {
		return err
	}
	m.encoder, m.vector = encoder, make([]float32, m.width)
	return nil
}

// room is the window without the two markers and a prefix.
func (m *model) room(prefix string) int { return m.window - 2 - m.tokeniser.Count(m.cased(prefix)) }

func (m *model) cased(text string) string {
	if m.lowercase {
		return strings.ToLower(text)
	}
	return text
}

func (m *model) describe(c sdk.Call) (sdk.Description, error) {
	if err := m.load(c); err != nil {
		return sdk.Description{}, err
	}
	chosen, _ := c.Option("name")
	name, _ := c.Arg("model")
	d := sdk.Description{
		Model: cmp.Or(chosen, name), Dimensions: m.width, Window: m.room(m.documentPrefix),
		Pooling: "mean", QueryPrefix: m.queryPrefix, DocumentPrefix: m.documentPrefix,
	}
	if m.poolFirst {
		d.Pooling = "cls"
	}
	return d, nil
}

func (m *model) countTokens(c sdk.Call, text string) (int, error) {
	if err := m.load(c); err != nil {
		return 0, err
	}
	return m.tokeniser.Count(m.cased(text)), nil
}

func (m *model) embed(b sdk.Batch) error {
	if err := m.load(b.Call); err != nil {
		return err
	}
	prefix := m.documentPrefix
	if b.Queries {
		prefix = m.queryPrefix
	}
	for _, text := range b.Texts {
		waiting := len(m.ids)
		m.ids = append(m.ids, m.tokeniser.Start)
		m.ids = m.tokeniser.Append(m.ids, m.cased(prefix+text), m.window-2)
		m.ids = append(m.ids, m.tokeniser.End)
		length := len(m.ids) - waiting
		if len(m.ids) > batchTokens {
			m.flush(b, waiting)
		}
		m.lengths = append(m.lengths, length)
	}
	m.flush(b, len(m.ids))
	return nil
}

// flush gives the vectors of the sequences in m.lengths, which have so many tokens.
func (m *model) flush(b sdk.Batch, tokens int) {
	if tokens == 0 {
		return
	}
	rows := m.encoder.encode(m.ids[:tokens], m.lengths)
	for _, length := range m.lengths {
		if m.poolFirst {
			copy(m.vector, rows)
		} else {
			sdk.Mean(m.vector, rows[:length*m.width])
		}
		normalise(m.vector)
		b.Vector(m.vector)
		rows = rows[length*m.width:]
	}
	m.ids, m.lengths = append(m.ids[:0], m.ids[tokens:]...), m.lengths[:0]
}

func normalise(v []float32) {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scale := 1 / max(math.Sqrt(squares), 1e-12)
	for i, x := range v {
		v[i] = float32(float64(x) * scale)
	}
}
