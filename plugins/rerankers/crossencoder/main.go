// Crossencoder is the reranker for models of the BERT family that read a query and a text
// together, and give one score. Its options are in docs/reranking.md.
package main

import (
	"errors"

	"searchd/plugins/internal/transformer"
	"searchd/plugins/sdk"
)

//go:wasmexport searchd_rerank
func SearchdRerank() int32 { return sdk.RunRerank(instance.rerank) }

func main() {}

var instance reranker

// A reranker loads its model on first use, and again after a failure.
type reranker struct {
	*transformer.Model
	loaded      bool
	query, text []int32
}

func (r *reranker) load(c sdk.Call) (err error) {
	if r.loaded {
		return nil
	}
	if r.Model, err = transformer.Open(c); err != nil {
		return err
	}
	switch pair := r.Tokeniser.Pair; {
	case r.Width() != 1:
		return errors.New("the model does not give one score for a query with a text; set the option model to a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2")
	case len(pair) != pair.Markers()+2:
		return errors.New("the model's tokenizer.json has no template for a pair of texts")
	case r.Window < pair.Markers()+2:
		return errors.New("the model's window leaves no room for a query and a text; raise the option window")
	}
	err = r.LoadWeights()
	r.loaded = err == nil
	return err
}

func (r *reranker) rerank(c sdk.Candidates) error {
	if err := r.load(c.Call); err != nil {
		return err
	}
	template := r.Tokeniser.Pair
	room := r.Window - template.Markers()
	batch := r.NewBatch(r.Precision, func(result []float32) { c.Score(result[0]) })
	r.query = r.Tokeniser.Append(r.query[:0], r.Cased(c.Query), room)
	for _, text := range c.Texts {
		r.text = r.Tokeniser.Append(r.text[:0], r.Cased(text), room)
		// The longer of the two is cut first, and keeps an odd token.
		query := min(len(r.query), max(room/2, room-len(r.text)))
		if len(r.query) > len(r.text) {
			query = min(len(r.query), max(room-room/2, room-len(r.text)))
		}
		batch.Add(template, r.query[:query], r.text[:min(len(r.text), room-query)], 0)
	}
	batch.Flush()
	return nil
}
