// Bert is the embedder for sentence-transformers models of the BERT family: BERT itself,
// RoBERTa, XLM-R, MPNet and ModernBERT. Its options are in docs/models.md.
//
// A text's vector has length 1, and does not depend on the rest of its batch.
package main

import (
	"cmp"
	"errors"

	"searchd/plugins/internal/modelfile"
	"searchd/plugins/internal/transformer"
	"searchd/plugins/sdk"
)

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
	*transformer.Model
	loaded          bool
	dimensions      int
	query, document prefix
	ids             []int32
}

// A prefix goes before each text of one role.
type prefix struct {
	text string
	// chosen says that an option gave it, and not the model's saved prompts.
	chosen bool
}

var errCrossEncoder = errors.New("the model is a cross-encoder, which scores a query with a text and makes no vectors; set module to builtin:crossencoder, and name it as a reranker")

func (e *embedder) load(c sdk.Call) (err error) {
	if e.loaded {
		return nil
	}
	if e.Model, err = transformer.Open(c); err != nil {
		return err
	}
	if e.IsCrossEncoder() {
		return errCrossEncoder
	}
	if e.dimensions, err = transformer.Limit(c, "dimensions", e.Width()); err != nil {
		return err
	}
	if err := e.readPrefixes(c); err != nil {
		return err
	}
	if min(e.room(e.query), e.room(e.document)) < 1 {
		return errors.New("the model's window leaves no room for text; shorten query_prefix and document_prefix")
	}
	err = e.LoadWeights()
	e.loaded = err == nil
	return err
}

// readPrefixes takes the options, and for one that is unset the prompt saved with the model.
func (e *embedder) readPrefixes(c sdk.Call) error {
	e.query.text, e.query.chosen = c.Option("query_prefix")
	e.document.text, e.document.chosen = c.Option("document_prefix")
	if e.query.chosen && e.document.chosen {
		return nil
	}
	saved, err := modelfile.JSON("config_sentence_transformers.json")
	prompts := saved.Get("prompts").Map()
	usual := prompts[saved.Get("default_prompt_name").Str].Str
	if !e.query.chosen {
		e.query.text = cmp.Or(prompts["query"].Str, usual)
	}
	if !e.document.chosen {
		e.document.text = cmp.Or(prompts["document"].Str, prompts["passage"].Str, prompts["corpus"].Str, usual)
	}
	return err
}

func (e *embedder) count(text string) int { return e.Tokeniser.Count(e.Cased(text)) }

// room is the window without the markers and a prefix.
func (e *embedder) room(p prefix) int {
	return e.Window - e.Tokeniser.Single.Markers() - e.count(p.text)
}

func (e *embedder) describe(c sdk.Call) (sdk.Description, error) {
	if err := e.load(c); err != nil {
		return sdk.Description{}, err
	}
	chosen, _ := c.Option("name")
	name, _ := c.Arg("model")
	return sdk.Description{
		Model: cmp.Or(chosen, name), Dimensions: e.dimensions, Window: e.room(e.document),
		Pooling: e.Pooling(), QueryPrefix: e.query.text, DocumentPrefix: e.document.text, Precision: e.Precision,
	}, nil
}

func (e *embedder) countTokens(c sdk.Call, text string) (int, error) {
	if err := e.load(c); err != nil {
		return 0, err
	}
	return e.count(text), nil
}

func (e *embedder) embed(b sdk.Batch) error {
	if err := e.load(b.Call); err != nil {
		return err
	}
	p := e.document
	if b.Queries {
		p = e.query
	}
	if b.Unprompted && !p.chosen {
		p.text = ""
	}
	batch := e.NewBatch(b.Precision, func(vector []float32) {
		transformer.Normalise(vector[:e.dimensions])
		b.Vector(vector[:e.dimensions])
	})
	template, prompt := e.Tokeniser.Single, e.count(p.text)
	for _, text := range b.Texts {
		e.ids = e.Tokeniser.Append(e.ids[:0], e.Cased(p.text+text), e.Window-template.Markers())
		batch.Add(template, e.ids, nil, prompt)
	}
	batch.Flush()
	return nil
}
