// Static is the embedder for model2vec models, in which a text's vector is the
// mean of its tokens' rows in one table. Its options are in docs/models.md.
//
// As in model2vec, a text gets no markers, is cut at the window, and then loses
// its unknown tokens. One with no token left has the zero vector.
package main

import (
	"cmp"
	"slices"

	"searchd/plugins/sdk"
)

// batchBytes makes the cost of a call small beside that of its texts.
const batchBytes = 16 << 10

//go:wasmexport searchd_describe
func SearchdDescribe() int32 { return sdk.RunDescribe(instance.describe) }

//go:wasmexport searchd_embed
func SearchdEmbed() int32 { return sdk.RunEmbed(instance.embed) }

//go:wasmexport searchd_count_tokens
func SearchdCountTokens() int32 { return sdk.RunCountTokens(instance.countTokens) }

func main() {}

var instance embedder

// An embedder loads its model on first use, and again after a failure.
type embedder struct {
	*model
	ids          []int32
	rows, vector []float32
}

func (e *embedder) load(c sdk.Call) (err error) {
	if e.model == nil {
		e.model, err = readModel(c)
	}
	return err
}

func (e *embedder) describe(c sdk.Call) (sdk.Description, error) {
	if err := e.load(c); err != nil {
		return sdk.Description{}, err
	}
	chosen, _ := c.Option("name")
	name, _ := c.Arg("model")
	return sdk.Description{
		Model: cmp.Or(chosen, name), Dimensions: e.table.Columns, Window: e.room(e.documentPrefix), BatchBytes: batchBytes,
		Pooling: "mean", QueryPrefix: e.queryPrefix, DocumentPrefix: e.documentPrefix,
	}, nil
}

func (e *embedder) countTokens(c sdk.Call, text string) (int, error) {
	if err := e.load(c); err != nil {
		return 0, err
	}
	return e.tokeniser.Count(text), nil
}

func (e *embedder) embed(b sdk.Batch) error {
	if err := e.load(b.Call); err != nil {
		return err
	}
	prefix := e.documentPrefix
	if b.Queries {
		prefix = e.queryPrefix
	}
	for _, text := range b.Texts {
		e.ids = e.tokeniser.Append(e.ids[:0], prefix+text, e.window)
		b.Vector(e.mean(slices.DeleteFunc(e.ids, e.tokeniser.IsUnknown)))
	}
	return nil
}

// mean returns a vector that lasts until the next call.
func (e *embedder) mean(ids []int32) []float32 {
	width := e.table.Columns
	e.vector = append(e.vector[:0], make([]float32, width)...)
	if len(ids) == 0 {
		return e.vector
	}
	e.rows = slices.Grow(e.rows[:0], len(ids)*width)[:len(ids)*width]
	sdk.Gather(e.rows, ids, e.table, sdk.Store)
	if e.weights == nil {
		sdk.Mean(e.vector, e.rows)
		return e.vector
	}
	vector := e.vector
	for i, id := range ids {
		share := e.weights[id] / float32(len(ids))
		for j, x := range e.rows[i*width:][:len(vector)] {
			vector[j] += share * x
		}
	}
	return vector
}
