package embedding

import (
	"context"

	"searchd/core/internal/catalog"
)

// A variant is what a scope keeps for good, of the choices that one embedder offers.
type variant struct {
	precision string
	// Release 1 did not read the prompts that are saved with a model, so its scopes go without.
	unpromptedQueries, unpromptedDocuments bool
}

// recorded is an embedder that works as a scope's record says.
type recorded struct {
	Embedder
	variant
}

func asRecorded(e Embedder, record catalog.Recipe) recorded {
	described := &e.Model().Recipe
	v := variant{
		unpromptedQueries:   record.QueryPrefix == "" && described.QueryPrefix != "",
		unpromptedDocuments: record.DocumentPrefix == "" && described.DocumentPrefix != "",
	}
	if described.Precision != "" && record.Int8() {
		v.precision = record.Precision
	}
	return recorded{e, v}
}

func (r recorded) Embed(ctx context.Context, texts Texts) ([][]float32, error) {
	texts.Precision, texts.Unprompted = r.precision, r.unpromptedDocuments
	if texts.Queries {
		texts.Unprompted = r.unpromptedQueries
	}
	return r.Embedder.Embed(ctx, texts)
}
