package core

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/keyed"
	"searchd/core/internal/prepare"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
)

// foresee sets the batch's basis, and marks the upserts that the scope's present
// state would have it write. Whether to refuse it is left to the writer.
func (b *batch) foresee(ctx context.Context, open *registry.Scope) error {
	first := b.founder()
	if first == nil {
		return nil
	}
	snap, err := open.SnapshotFor(ctx, b.scope.refName())
	if err != nil {
		return err
	}
	defer snap.Release()

	next, at := basis{}, snap.At(b.scope.ref)
	switch ref := at.Ref(); {
	case snap.Root.State == catalog.Ended:
		return b.checkPins(first, nil) // That is for good, so no snapshot is too old to say it.
	case b.admit(ref) != nil:
		return nil
	case ref != nil:
		if err := b.checkKey(ref); err != nil {
			return err
		}
		next = basis{ref.Pins, ref.Generation}
	default:
		if next.pins, err = b.scope.seed(ctx, first, b.key); err != nil {
			return err
		}
	}
	if !b.basis.fits(&next.pins, next.generation) {
		for _, o := range b.ops {
			o.written, o.stored, o.prepared = false, false, prepared{}
		}
	}
	b.basis = next
	if receipt, err := b.receipt(at.Ref()); receipt != nil || err != nil {
		return nil
	}
	b.wantCuts()
	return segment.Guard(func() error {
		_, _ = b.decide(&b.basis.pins, at)
		return nil
	})
}

// seed returns the pins of a scope that an upsert makes.
func (s *Scope) seed(ctx context.Context, first *op, key *keyed.Key) (catalog.Pins, error) {
	u, settings := first.upsert, s.settings()
	pins := catalog.Pins{Space: (*catalog.Space)(u.Space.clone()), Language: settings.Language, Analysis: analysis.Version, Key: key.ID()}
	if _, err := analysis.New(pins.Language); err != nil || pins.Language == "" {
		return pins, invalid("settings.language", "%q is not supported: start from DefaultSettings (%v)", pins.Language, err)
	}
	if u.inherit(&pins) || key != nil {
		return pins, nil
	}
	name := u.Embedder
	if name == "" && u.Space == nil && !u.WordsOnly {
		name = settings.Embedder
	}
	if name == "" || name == NoEmbedder {
		return pins, nil
	}
	embedder, err := s.engine.embedders.Load(ctx, name)
	if err != nil {
		return pins, err
	}
	model := embedder.Model()
	if u.Space != nil && !u.Space.Equal((*Space)(&model.Space)) {
		return pins, first.locate(invalid("space", "differs from that of embedder %q, which makes %s: leave one out", name, &model.Space))
	}
	err = s.engine.embedders.Pin(ctx, embedder, &pins)
	return pins, err
}

// chunk gives each upsert that will be written its sections and hashes.
func (b *batch) chunk(ctx context.Context) error {
	var todo []*op
	anyText := false
	for _, o := range b.ops {
		if o.written && o.cut == nil {
			todo, anyText = append(todo, o), anyText || o.chunker != nil
		}
	}
	window, count := prepare.DefaultWindow, func(text string) (int, error) { return prepare.EstimateTokens(text), nil }
	if anyText && b.basis.pins.Embedder != "" {
		embedder, err := b.scope.engine.embedders.Pinned(ctx, &b.basis.pins)
		if err != nil {
			return err
		}
		window = cmp.Or(max(embedder.Model().Window, 0), window)
		count = func(text string) (int, error) { return embedder.CountTokens(ctx, b.scope.name, text) }
	}
	return prepare.Parallel(ctx, len(todo), func(i int) (err error) {
		o := todo[i]
		content := Chunked{Title: o.upsert.Title, At: o.upsert.At, Fields: o.fields, Sections: o.upsert.Sections}
		if o.chunker != nil {
			if content, err = b.cutText(ctx, o, window, count); err != nil {
				return o.locate(within("text: ", err))
			}
		}
		if b.key != nil { // A chunker's fields are the text's front matter.
			content.Fields = o.fields
		}
		o.adopt(content, b.basis.pins.Space != nil)
		return nil
	})
}

// cutText runs an upsert's chunker, and checks its output as an upsert's.
func (b *batch) cutText(ctx context.Context, o *op, window int, count func(string) (int, error)) (Chunked, error) {
	u := o.upsert
	doc := Document{Scope: b.scope.name, Source: u.Source, MediaType: u.MediaType, Text: *u.Text, MaxTokens: window, CountTokens: count}
	if title := cmp.Or(u.Title, u.DefaultTitle); title != "" {
		taken, err := count(title)
		if err != nil {
			return Chunked{}, pluginFailure(ctx, "embedder", b.basis.pins.Embedder, err)
		}
		doc.MaxTokens = max(window-taken, (window+1)/2)
	}
	name := o.chunkerName
	out, err := o.chunker.Chunk(ctx, doc)
	if err != nil {
		return Chunked{}, pluginFailure(ctx, "chunker", name, err)
	}
	// Only chunks are found, so a title with no text gets an empty one.
	if len(out.Sections) == 0 && strings.TrimSpace(cmp.Or(u.Title, out.Title)) != "" {
		out.Sections = []Section{{ID: "title", Chunks: []Chunk{{}}}}
	}
	out.Title, out.At = cmp.Or(u.Title, out.Title, u.DefaultTitle), cmp.Or(u.At, out.At)
	if len(out.Fields) == 0 {
		out.Fields = o.fields
	} else {
		fields := maps.Clone(out.Fields)
		maps.Copy(fields, o.fields)
		out.Fields, err = cleanFields("fields", fields)
	}
	if err := cmp.Or(err, checkHead(out.Title, out.At), checkSections(out.Sections, nil)); err != nil {
		return out, badOutput("chunker", name, err)
	}
	return out, nil
}

// adopt puts an upsert's content into the form that segments take.
func (o *op) adopt(content Chunked, hasSpace bool) {
	o.cut = &segment.Source{
		ID: o.source, Revision: o.revision, Title: content.Title, At: content.At, Fields: content.Fields, Chunker: o.cutBy,
		Sections: make([]segment.Section, len(content.Sections)),
	}
	for i, s := range content.Sections {
		chunks := make([]segment.Chunk, len(s.Chunks))
		for j, c := range s.Chunks {
			chunks[j] = segment.Chunk{Text: c.Text, Hash: parseHash(c.Hash), Vector: c.Vector}
		}
		o.chunks += len(chunks)
		o.cut.Sections[i] = segment.Section{ID: s.ID, Heading: s.Heading, At: s.At, Context: s.Context, Location: storedLocation(s.Location), Chunks: chunks}
	}
	if hasSpace {
		o.gaps = prepare.Gaps(o.cut, func(i, j int) bool { return content.Sections[i].Chunks[j].Hash != "" })
	}
}

// embed gives vectors to the chunks that will be stored, if the scope has an
// embedder. It runs only on hashes that neither request nor scope has one for.
func (b *batch) embed(ctx context.Context, open *registry.Scope) error {
	if b.basis.pins.Embedder == "" {
		return nil
	}
	var gaps []prepare.Gap
	for _, o := range b.ops {
		if o.stored {
			gaps, o.gaps = append(gaps, o.gaps...), nil
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	snap, err := open.SnapshotFor(ctx, b.scope.refName())
	if err != nil {
		return err
	}
	err = segment.Guard(func() error {
		at := snap.At(b.scope.ref)
		live := at.Vector
		if ref := at.Ref(); ref == nil || !b.basis.fits(&ref.Pins, ref.Generation) {
			live = func(segment.Hash) []float32 { return nil }
		}
		gaps = b.fill(gaps, live)
		return nil
	})
	snap.Release()
	if err != nil || len(gaps) == 0 {
		return err
	}

	embedder, err := b.scope.engine.embedders.Pinned(ctx, &b.basis.pins)
	if err != nil {
		return err
	}
	return prepare.Embed(gaps, func(texts []string) ([][]float32, error) {
		return embedder.Embed(ctx, embedding.Texts{Scope: b.scope.name, Items: texts})
	})
}

// fill gives gaps the vectors that the request has for their hashes, or else
// live chunks do, and returns the rest.
func (b *batch) fill(gaps []prepare.Gap, live func(segment.Hash) []float32) []prepare.Gap {
	sent := map[segment.Hash][]float32{}
	for _, o := range b.ops {
		if o.cut == nil {
			continue
		}
		for i, section := range o.upsert.Sections {
			for j, chunk := range section.Chunks {
				if chunk.Vector != nil {
					sent[o.cut.Sections[i].Chunks[j].Hash] = chunk.Vector
				}
			}
		}
	}
	return prepare.Borrow(gaps, func(hash segment.Hash) []float32 {
		if vector, ok := sent[hash]; ok {
			return vector
		}
		return live(hash)
	})
}

// analyse cuts the text that will be stored into terms.
func (b *batch) analyse() error {
	var todo []*op
	var sources []*segment.Source
	for _, o := range b.ops {
		if o.stored && o.analysed == nil {
			todo, sources = append(todo, o), append(sources, o.cut)
		}
	}
	if len(todo) == 0 {
		return nil
	}
	analyser, err := analysis.New(b.basis.pins.Language)
	if err != nil {
		return err
	}
	analysed := prepare.Analyse(analyser, sources)
	conceal(b.key, todo, analysed)
	for i, o := range todo {
		o.analysed = analysed[i]
	}
	return nil
}
