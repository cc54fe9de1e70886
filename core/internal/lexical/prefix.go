package lexical

import (
	"context"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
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

// A FieldSet has a bit for each field. Zero stands for all of them.
type FieldSet uint8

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
	rows := roaring.New()
	var terms segment.Terms
	terms.Reset(leaf.Segment)
	for ok := terms.Seek(b.Text); ok && strings.HasPrefix(string(terms.Term()), b.Text); ok = terms.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		addRows(rows, terms.List(), weights)
	}
	for _, stem := range b.Stems {
		addRows(rows, leaf.Postings(stem), weights)
	}
	for _, term := range b.Before {
		also := roaring.New()
		addRows(also, leaf.Postings(term), weights)
		rows.And(also)
	}
	if !b.Excluded {
		rows.Flip(0, uint64(leaf.Rows()))
	}
	leaf.Forbid(rows)
	return nil
}

// addRows adds the rows that have a list's term in a field with any weight.
func addRows(to *roaring.Bitmap, list postings.List, weights postings.Weights) {
	var block postings.Block
	var rows kernel.Rows
	for i := range list.Blocks() {
		block.Load(&list, i)
		block.Rows(&rows)
		kept := 0
		for at, row := range rows[:block.N] {
			rows[kept] = row
			if weights.Sum(block.Freqs(at)) > 0 {
				kept++
			}
		}
		to.AddMany(rows[:kept])
	}
}
