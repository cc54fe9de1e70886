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
	var content catalog.Digest
	var contents []catalog.Digest
	if b.Stream != "" {
		contents = make([]catalog.Digest, len(b.ops))
	}
	var chosen chosenChunker
	h := digest.New()
	b.firstOps = make(map[string]int, len(b.ops))
	for i, o := range b.ops {
		var seen bool
		o.first, seen = b.firstOps[o.Source]
		if !seen {
			o.first, b.firstOps[o.Source] = i, i
		}
		if o.Upsert == nil {
			continue
		}
		u := o.Upsert.Read()
		if err := b.findChunker(ctx, o, &u, &chosen); err != nil {
			return o.locate(fault.Within("chunker: ", err))
		}
		if u.Revision == "" || b.Stream != "" {
			content = u.hash(h, o.Fields)
		}
		o.Effect.Revision = u.Revision
		if u.Revision == "" {
			o.Effect.Revision = o.deriveRevision(h, content[:])
		}
		if b.Stream != "" {
			contents[i] = content
		}
	}
	if b.Stream != "" {
		b.digest = b.hashOps(h, contents)
	}
	return nil
}

// A chosenChunker is the one for the last text. The next nearly always asks for the same.
type chosenChunker struct {
	name, mediaType, cutBy string
	chunker                Chunker
}

func (b *batch) findChunker(ctx context.Context, o *Op, u *Upsert, last *chosenChunker) error {
	if u.Text == nil {
		o.cutBy = u.CutBy.stored()
		return nil
	}
	if last.chunker == nil || last.name != u.Chunker || last.mediaType != u.MediaType {
		chunker, err := b.FindChunker(ctx, u.Chunker, u.MediaType)
		if err != nil {
			return err
		}
		*last = chosenChunker{u.Chunker, u.MediaType, (&CutBy{chunker.Identity(), u.MediaType, u.Chunker}).stored(), chunker}
	}
	o.chunker, o.cutBy = last.chunker, last.cutBy
	return nil
}

// hash covers what an upsert stores. Revisions are derived from it, so changing it
// makes every source look new.
func (u *Upsert) hash(h *digest.Hasher, fields map[string]any) catalog.Digest {
	h.Strings(u.Title, u.DefaultTitle, u.At, u.MediaType)
	h.Fields(fields)
	h.Optional(u.Text)
	if u.CutBy != nil {
		h.Strings(u.CutBy.Chunker, u.CutBy.MediaType)
		if u.CutBy.Name != "" {
			h.Strings(u.CutBy.Name)
		}
	}
	for i := range u.Sections.Len() {
		s, chunks := u.Sections.Section(i), u.Sections.ChunkCount(i)
		h.Strings(s.ID, s.Heading, s.At)
		h.Strings(s.Context...)
		h.JSON(s.Location)
		h.Number(uint64(chunks))
		for j := range chunks {
			text, hash, vector := u.Sections.Chunk(i, j)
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
type CutBy struct{ Chunker, MediaType, Name string }

// stored is the form that a segment keeps, once for all the sources that share it. No
// media type or name has a line break or a tab.
func (c *CutBy) stored() string {
	switch {
	case c == nil:
		return ""
	case c.Name != "":
		return c.MediaType + "\t" + c.Name + "\n" + c.Chunker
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
	if request, chunker, ok := strings.Cut(stored, "\n"); ok {
		mediaType, name, _ := strings.Cut(request, "\t")
		return &CutBy{chunker, mediaType, name}
	}
	return &CutBy{Chunker: stored}
}
