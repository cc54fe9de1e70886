package simulation

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"searchd/core"
	"searchd/core/internal/catalog"
)

// The model knows nothing of owed vectors: adding them must change no answer of its. These
// events show that a world has them.
const (
	sourcesMoved   = "sources get their vectors"
	movedInTwoRefs = "two refs get them in one commit"
	partlyOwed     = "a source is owed only some vectors"
	owedInReindex  = "vectors are owed during a reindex"
	owedAfterCrash = "vectors are made by another process than owed them"
	modelPinned    = "a scope gets the model that it awaited"
	stillOwed      = "a refused source is left beside stale copies"
)

// window is the embedders'. The chunker makes two chunks for it, and one for any other.
const window = 7

// embedsLater is set while a world with owed vectors runs.
var embedsLater bool

// isRefused picks the texts that an embedder may never take. Their segments stay to the end,
// with what the other sources have left there.
func isRefused(text string) bool { return strings.HasSuffix(text, "r3") }

// mayBeLater turns an upsert into a later one of a text, or of chunks of which all sources share
// one, or leaves it as it is.
func mayBeLater(u *core.Upsert) *core.Upsert {
	if !embedsLater {
		return u
	}
	switch chunks := &u.Sections[0].Chunks; crc32.ChecksumIEEE([]byte(u.Revision)) % 8 {
	case 0, 1, 2, 3:
		u.Embed, u.Text, u.Sections = core.EmbedLater, &(*chunks)[0].Text, nil
	case 4, 5, 6:
		u.Embed, *chunks = core.EmbedLater, append(*chunks, core.Chunk{Text: "shared"})
	default:
		if isRefused(u.Revision) {
			u.Embed = core.EmbedLater
		}
	}
	return u
}

func (e embedder) Chunker(string, string) (core.Chunker, error) { return e, nil }

func (embedder) Identity() string { return "halves" }

func (embedder) Chunk(_ context.Context, doc core.Document) (core.Chunked, error) {
	chunks := []core.Chunk{{Text: doc.Text}}
	if doc.MaxTokens == window {
		chunks = append(chunks, core.Chunk{Text: "shared"})
	}
	return core.Chunked{Sections: withPadding([]core.Section{{ID: "s", Chunks: chunks}})}, nil
}

func (w *world) observeOwed(root *catalog.Root) {
	if w.root == nil || !w.root.OwesVectors() {
		return
	}
	if root.Reindexing() {
		w.counts[owedInReindex]++
	}
	if was, now := w.root.Ref(catalog.Main), root.Ref(catalog.Main); now != nil && now.Generation == was.Generation && was.Pins.AwaitsModel() && !now.Pins.AwaitsModel() {
		w.counts[modelPinned]++
	}
	// A merge takes a segment with vectors out of the table, and a write raises the version.
	merged := slices.ContainsFunc(w.root.Segments, func(s catalog.Segment) bool { return s.Owes == catalog.OwesNone && root.Segment(s.ID) == nil })
	for _, row := range root.Segments {
		if w.root.Segment(row.ID) != nil {
			continue
		}
		if row.Owes == catalog.OwesSome {
			w.counts[partlyOwed]++
		}
		if row.Owes != catalog.OwesNone || merged || root.Version != w.root.Version {
			continue
		}
		w.counts[sourcesMoved]++
		if len(slices.DeleteFunc(slices.Clone(root.Refs), func(ref catalog.Ref) bool { return ref.Use(row.ID) < 0 })) > 1 {
			w.counts[movedInTwoRefs]++
		}
		if root.Epoch != w.root.Epoch {
			w.counts[owedAfterCrash]++
		}
	}
}

// checkVectorsCame checks that every ref has ended as if it had been embedded at once, but for what
// the embedder refuses.
func (w *world) checkVectorsCame(p *process) {
	ctx := context.Background()
	refs, err := p.scope.Refs(ctx)
	for _, ref := range refs {
		for u, failed := range p.scope.At(ref.Name).Export(ctx) {
			switch {
			case failed != nil:
				err = failed
			case w.refusesSome && isRefused(u.Revision) && u.Embed == core.EmbedLater:
				w.locked(func() { w.counts[stillOwed]++ })
			case u.Text != nil || u.Embed == core.EmbedLater:
				err = fmt.Errorf("%s of %s never got its vectors", u.Source, ref.Name)
			case slices.ContainsFunc(u.Sections[0].Chunks, func(c core.Chunk) bool { return !slices.Equal(c.Vector, vectorOf[u.Embedder]) }):
				err = fmt.Errorf("%s of %s has a vector that %q did not make", u.Source, ref.Name, u.Embedder)
			case u.CutBy != nil && u.Embedder != "" && !w.reindexes && len(u.Sections[0].Chunks) != 2:
				err = fmt.Errorf("%s of %s was not cut to fit the model", u.Source, ref.Name)
			}
		}
	}
	w.locked(func() { w.must(err) })
}
