package write

import (
	"context"
	"encoding/hex"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
)

// chunk gives each upsert that will be written its sections, and its chunks their hashes.
func (b *batch) chunk(ctx context.Context) error {
	if err := b.reserveMemory(); err != nil {
		return err
	}
	todo := b.opsThat((*Op).lacksChunks)
	embedder, err := b.tokenCounter(ctx, todo)
	if err != nil {
		return err
	}
	return parallel(ctx, len(todo), func(i int) error {
		o := todo[i]
		if o.chunker != nil {
			return b.cutText(ctx, o, embedder)
		}
		u := o.Upsert.Read()
		o.setChunks(Content{Title: u.Title, At: u.At, Fields: o.Fields, Sections: u.Sections}, hasVectors(&b.target.pins))
		return nil
	})
}

// tokenCounter returns the embedder that texts are cut to fit, or nil if none is needed or at hand.
func (b *batch) tokenCounter(ctx context.Context, todo []*Op) (embedding.Embedder, error) {
	counts := func(o *Op) bool { return o.chunker != nil && !o.cutRoughly }
	switch {
	case slices.ContainsFunc(todo, func(o *Op) bool { return counts(o) && !o.isLater() }):
		return b.scope.Embedders.Pinned(ctx, &b.target.pins)
	case slices.ContainsFunc(todo, counts):
		return b.scope.Embedders.AtHand(ctx, &b.target.pins), nil
	}
	return nil, nil
}

// hasVectors reports whether the chunks under some pins have vectors, or will.
func hasVectors(pins *catalog.Pins) bool { return pins.Space != nil || pins.Embedder != "" }

// cutText has an op's chunker give it its sections, within the batch's memory.
func (b *batch) cutText(ctx context.Context, o *Op, embedder embedding.Embedder) error {
	rough := b.target.pins.Embedder != "" && (o.cutRoughly || embedder == nil)
	if rough {
		embedder = nil
	}
	output := account{batch: b, counting: "what its chunker has made so far"}
	content, err := o.chunker.Chunk(ctx, o, embedder, output.reserve)
	if output.refusal != nil { // Whatever the chunker made of it, this is the cause.
		return output.refusal
	}
	if err != nil {
		return o.locate(fault.Within("text: ", err))
	}
	if b.key != nil { // A chunker's fields are the text's front matter, which must not be stored.
		content.Fields = o.Fields
	}
	o.setChunks(content, hasVectors(&b.target.pins) && !rough)
	o.Effect.Empty = !hasText(o.chunked) && strings.TrimSpace(*o.Upsert.Read().Text) != ""
	if rough {
		o.keepOriginal()
	}
	return output.settle(o)
}

func hasText(source *segment.Source) bool {
	return slices.ContainsFunc(source.Sections, func(s segment.Section) bool {
		return slices.ContainsFunc(s.Chunks, func(c segment.Chunk) bool { return c.Text != "" })
	})
}

func (o *Op) lacksChunks() bool { return o.needsChunks && o.chunked == nil }

func (b *batch) opsThat(test func(*Op) bool) (ops []*Op) {
	for _, o := range b.ops {
		if test(o) {
			ops = append(ops, o)
		}
	}
	return ops
}

// setChunks puts an upsert's content into the form that segments take.
func (o *Op) setChunks(content Content, withGaps bool) {
	given := content.Sections
	o.chunked = &segment.Source{
		ID: o.Source, Revision: o.Effect.Revision, Title: content.Title, At: content.At, Fields: content.Fields, Chunker: o.cutBy,
		Sections: make([]segment.Section, given.Len()),
	}
	for i := range o.chunked.Sections {
		section := given.Section(i)
		section.Chunks = make([]segment.Chunk, given.ChunkCount(i))
		for j := range section.Chunks {
			text, hash, vector := given.Chunk(i, j)
			section.Chunks[j] = segment.Chunk{Text: text, Hash: ParseHash(hash), Vector: vector}
		}
		o.chunked.Sections[i] = section
	}
	if withGaps {
		o.gaps = findGaps(o.chunked, content.TitleIsName, func(i, j int) bool {
			_, hash, _ := given.Chunk(i, j)
			return hash != ""
		})
	}
}

// ParseHash reads a hash that has been checked, and gives the zero Hash for "".
func ParseHash(digits string) (hash segment.Hash) {
	_, _ = hex.Decode(hash[:], []byte(digits))
	return hash
}

// parallel calls f for each index below n, on all cores, until one call fails.
// Indexes start in order and a started call is not cancelled, so the error
// returned is that of the lowest index that fails.
func parallel(ctx context.Context, n int, f func(i int) error) error {
	if n == 1 {
		return f(0)
	}
	errs := make([]error, n)
	var next atomic.Int64
	group, stopped := errgroup.WithContext(ctx)
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for stopped.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				errs[i] = f(i)
				if errs[i] != nil {
					return errs[i]
				}
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return ctx.Err()
}
