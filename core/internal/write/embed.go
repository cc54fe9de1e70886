package write

import (
	"context"
	"crypto/sha256"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/handle"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
)

// An embedder gets this many texts at a time: enough to fill every core, and few enough
// that a large batch is not held in memory twice.
const textsPerCall = 2048

// embed gives vectors to the chunks that will be stored, if the scope has an embedder. It
// embeds only the hashes for which neither the request nor the scope has a vector, and
// leaves those of a later upsert owed.
func (b *batch) embed(ctx context.Context, open *registry.Scope) error {
	if err := b.reserveMemory(); err != nil || b.target.pins.Embedder == "" {
		return err
	}
	var gaps []gap
	for _, o := range b.ops {
		if !o.needsTerms {
			continue
		}
		later := len(o.gaps) > 0 && o.isLater()
		for _, g := range o.gaps {
			g.Owed = later
		}
		gaps, o.gaps = append(gaps, o.gaps...), nil
	}
	if len(gaps) == 0 {
		return nil
	}
	snap, err := open.SnapshotFor(ctx, b.scope.Ref)
	if err != nil {
		return err
	}
	err = segment.Guard(func() error {
		stored := snap.At(b.scope.Ref)
		live := stored.Vector
		if ref := stored.Ref(); ref == nil || !b.target.fits(&ref.Pins, ref.Generation) {
			live = func(segment.Hash) []float32 { return nil }
		}
		gaps = b.reuseVectors(gaps, live)
		return nil
	})
	snap.Release()
	if err != nil {
		return err
	}
	return embedGaps(ctx, b.scope, &b.target.pins, slices.DeleteFunc(gaps, func(g gap) bool { return g.Owed }))
}

// A gap is a chunk that came without a vector.
type gap struct {
	*segment.Chunk
	title   string
	section *segment.Section
	// named says that it is a file's, whose title is only its name, and is left out.
	named bool
}

// fill gives the chunk its vector.
func (g gap) fill(vector []float32) { g.Vector, g.Owed = vector, false }

// appendText appends what is embedded for the chunk: its title, context, heading and
// text, a line each. A heading that only repeats the title is left out.
func (g gap) appendText(dst []byte) []byte {
	if g.title != "" {
		dst = append(append(dst, g.title...), '\n')
	}
	heading := func(line string) {
		if line != "" && line != g.title {
			dst = append(append(dst, line...), '\n')
		}
	}
	for _, line := range g.section.Context {
		heading(line)
	}
	heading(g.section.Heading)
	return append(dst, g.Text...)
}

// findGaps returns the chunks that lack a vector. It also gives a hash, of all that is
// embedded, to each chunk that has none. Where a file's chunk has one, that shows whether
// its title is embedded.
func findGaps(source *segment.Source, titleIsName bool, hasHash func(section, chunk int) bool) []gap {
	var gaps []gap
	var text []byte
	hash := func(g gap) segment.Hash {
		text = g.appendText(text[:0])
		return sha256.Sum256(text)
	}
	file := IsFile(source.Fields)
	for i := range source.Sections {
		section := &source.Sections[i]
		for j := range section.Chunks {
			g := gap{Chunk: &section.Chunks[j], title: source.Title, section: section}
			untitled, hashed := gap{Chunk: g.Chunk, section: section, named: true}, hasHash(i, j)
			if !hashed && titleIsName || hashed && file && g.Vector == nil && hash(untitled) == g.Hash {
				g = untitled
			}
			if !hashed {
				g.Hash = hash(g)
			}
			if g.Vector == nil {
				gaps = append(gaps, g)
			}
		}
	}
	return gaps
}

// reuseVectors gives each gap a copy of the vector that the request has for its hash, or
// else that a live chunk has, and returns the gaps that remain.
func (b *batch) reuseVectors(gaps []gap, live func(segment.Hash) []float32) (missing []gap) {
	sent := map[segment.Hash][]float32{}
	for _, o := range b.ops {
		if o.chunked == nil || o.chunker != nil {
			continue
		}
		given := o.Upsert.Read().Sections
		for i, section := range o.chunked.Sections {
			for j := range section.Chunks {
				if _, _, vector := given.Chunk(i, j); vector != nil {
					sent[section.Chunks[j].Hash] = vector
				}
			}
		}
	}
	return fillGaps(gaps, func(hash segment.Hash) []float32 {
		if vector := sent[hash]; vector != nil {
			return vector
		}
		return live(hash)
	})
}

// fillGaps gives each gap a copy of the vector that is known for its hash, and returns the others.
func fillGaps(gaps []gap, known func(segment.Hash) []float32) (missing []gap) {
	for _, g := range gaps {
		if vector := known(g.Hash); vector != nil {
			g.fill(slices.Clone(vector))
		} else {
			g.Vector, missing = nil, append(missing, g)
		}
	}
	return missing
}

// embedGaps fills gaps from the pinned embedder, which gets each distinct hash once.
func embedGaps(ctx context.Context, scope handle.Scope, pins *catalog.Pins, gaps []gap) error {
	if len(gaps) == 0 {
		return nil
	}
	embedder, err := scope.Embedders.Pinned(ctx, pins)
	if err != nil {
		return err
	}
	vectors := make(map[segment.Hash][]float32, len(gaps))
	var distinct []gap
	for _, g := range gaps {
		if g.named && len(g.appendText(nil)) == 0 { // A name alone has no meaning to match.
			vectors[g.Hash] = make([]float32, pins.Space.Dimensions)
		} else if _, seen := vectors[g.Hash]; !seen {
			vectors[g.Hash], distinct = nil, append(distinct, g)
		}
	}
	var text []byte
	for call := range slices.Chunk(distinct, textsPerCall) {
		texts := make([]string, len(call))
		for i, g := range call {
			text = g.appendText(text[:0])
			texts[i] = string(text)
		}
		made, err := embedder.Embed(ctx, embedding.Texts{Scope: scope.Name, Items: texts})
		if err != nil {
			return err
		}
		for i, g := range call {
			vectors[g.Hash] = made[i]
		}
	}
	for _, g := range gaps {
		g.fill(vectors[g.Hash])
	}
	return nil
}
