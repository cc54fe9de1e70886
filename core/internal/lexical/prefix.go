package lexical

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// A Prefix asks for, or against, any word that begins a certain way.
type Prefix struct {
	// A row has it if it has a term that starts with Text or is one of Stems,
	// and also all of Before.
	Text          string
	Stems, Before []string
	In            FieldSet
	Excluded      bool
}

// Equal reports whether two prefixes ask the same.
func (b *Prefix) Equal(other Prefix) bool {
	return b.Text == other.Text && b.In == other.In && b.Excluded == other.Excluded &&
		slices.Equal(b.Stems, other.Stems) && slices.Equal(b.Before, other.Before)
}

// A FieldSet has a bit for each field. Zero stands for all of them.
type FieldSet uint32

// of returns weights that are zero outside the set.
func (set FieldSet) of(weights postings.Weights) postings.Weights {
	for f := range weights {
		if set != 0 && set>>f&1 == 0 {
			weights[f] = 0
		}
	}
	return weights
}

// Restrict makes a leaf admit only the rows that obey b.
func (b *Prefix) Restrict(ctx context.Context, leaf *rank.Leaf, p Params) error {
	var weights postings.Weights
	for f, w := range p.Weights {
		weights[f] = float32(w)
	}
	weights = b.In.of(weights)
	rows, pace := new(rowSet), pace{ctx: ctx}
	rows.open(leaf, weights)
	var terms segment.Terms
	terms.Reset(leaf.Segment)
	for ok := terms.Seek(b.Text); ok && pace.err == nil && strings.HasPrefix(string(terms.Term()), b.Text); ok = terms.Next() {
		rows.add(&pace, terms.List())
	}
	for _, stem := range b.Stems {
		rows.add(&pace, leaf.Postings(stem))
	}
	having := rows.take()
	for _, term := range b.Before {
		rows.add(&pace, leaf.Postings(term))
		having.And(rows.take())
	}
	if !b.Excluded {
		having.Flip(0, uint64(leaf.Rows()))
	}
	leaf.Forbid(having)
	return cmp.Or(pace.err, ctx.Err())
}
