package write

import (
	"context"
	"encoding/hex"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/digest"
	"searchd/core/internal/fault"
)

// derivedRevisionBytes is the length of the hash in a derived revision, which every source
// stores. It can be short, as it is only compared with another of the same source.
const derivedRevisionBytes = 12

// identify finds each upsert's chunker and revision, and the batch's digest. It is all
// that sending unchanged sources again costs.
func (b *batch) identify(ctx context.Context) error {
	if err := b.findChunkers(ctx); err != nil {
		return err
	}
	contents := make([]catalog.Digest, len(b.ops))
	h := digest.New()
	b.firstOps = make(map[string]int, len(b.ops))
	for i, o := range b.ops {
		if _, seen := b.firstOps[o.Source]; !seen {
			b.firstOps[o.Source] = i
		}
		o.first, o.Effect.Revision = b.firstOps[o.Source], o.Revision
		if o.Delete {
			continue
		}
		if o.Revision == "" || b.Stream != "" {
			contents[i] = o.hashContent(h)
		}
		if o.Revision == "" {
			o.Effect.Revision = o.deriveRevision(h, contents[i][:])
		}
	}
	if b.Stream != "" {
		b.digest = b.hashOps(h, contents)
	}
	return nil
}

// findChunkers looks a chunker up once for each run of texts of the same kind.
func (b *batch) findChunkers(ctx context.Context) (err error) {
	var last *Op
	for _, o := range b.ops {
		switch {
		case o.Text == nil:
			o.cutBy = o.CutBy.stored()
		case last != nil && last.Chunker == o.Chunker && last.MediaType == o.MediaType:
			o.chunker, o.cutBy = last.chunker, last.cutBy
		default:
			o.chunker, err = b.FindChunker(ctx, o.Chunker, o.MediaType)
			if err != nil {
				return o.locate(fault.Within("chunker: ", err))
			}
			o.cutBy, last = (&CutBy{o.chunker.Identity(), o.MediaType}).stored(), o
		}
	}
	return nil
}

// hashContent covers what an upsert stores. Revisions are derived from it, so changing it
// makes every source look new.
func (o *Op) hashContent(h *digest.Hasher) catalog.Digest {
	h.Strings(o.Title, o.DefaultTitle, o.At, o.MediaType)
	h.Fields(o.Fields)
	h.Optional(o.Text)
	if o.CutBy != nil {
		h.Strings(o.CutBy.Chunker, o.CutBy.MediaType)
	}
	for i := range o.Sections.Len() {
		s, chunks := o.Sections.Section(i), o.Sections.ChunkCount(i)
		h.Strings(s.ID, s.Heading, s.At)
		h.Strings(s.Context...)
		h.JSON(s.Location)
		h.Number(uint64(chunks))
		for j := range chunks {
			text, hash, vector := o.Sections.Chunk(i, j)
			h.Strings(text, hash)
			h.Vector(vector)
		}
	}
	return h.Sum()
}

func (o *Op) deriveRevision(h *digest.Hasher, content []byte) string {
	identity := ""
	if o.chunker != nil {
		identity = o.chunker.Identity()
	}
	h.Bytes(content)
	h.Strings(identity)
	sum := h.Sum()
	return hex.EncodeToString(sum[:derivedRevisionBytes])
}

// CutBy has the fields of core.CutBy.
type CutBy struct{ Chunker, MediaType string }

// stored is the form that a segment keeps, once for all the sources that share it. No
// media type has a line break.
func (c *CutBy) stored() string {
	switch {
	case c == nil:
		return ""
	case c.MediaType == "" && !strings.Contains(c.Chunker, "\n"):
		return c.Chunker
	}
	return c.MediaType + "\n" + c.Chunker
}

// ParseCutBy reads the stored form, and returns nil for a source that came as sections.
func ParseCutBy(stored string) *CutBy {
	if stored == "" {
		return nil
	}
	if mediaType, chunker, ok := strings.Cut(stored, "\n"); ok {
		return &CutBy{Chunker: chunker, MediaType: mediaType}
	}
	return &CutBy{Chunker: stored}
}
