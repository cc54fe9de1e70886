package core

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/digest"
	"searchd/core/internal/writer"
)

// derivedRevision is the bytes of hash in a derived revision, which every source
// stores. It is only ever compared with another of the same source.
const derivedRevision = 12

// identify finds each upsert's chunker and revision, and the batch's content
// hash. It is all that a rerun of unchanged text costs.
func (b *batch) identify(ctx context.Context) error {
	contents := make([]catalog.Digest, len(b.ops))
	h := digest.New()
	b.firsts = make(map[string]int, len(b.ops))
	for i, o := range b.ops {
		var seen bool
		if o.first, seen = b.firsts[o.source]; !seen {
			o.first, b.firsts[o.source] = i, i
		}
		u := o.upsert
		if u == nil {
			continue
		}
		identity := ""
		if u.Text != nil {
			var err error
			if o.chunker, o.chunkerName, err = b.scope.chunker(ctx, u); err != nil {
				return o.locate(within("chunker: ", err))
			}
			identity = o.chunker.Identity()
			o.cutBy = (&CutBy{identity, u.MediaType}).stored()
		} else {
			o.cutBy = u.CutBy.stored()
		}
		if o.revision = u.Revision; o.revision == "" || b.stream != "" {
			contents[i] = o.hashContent(h)
		}
		if o.revision == "" {
			h.Bytes(contents[i][:])
			h.Strings(identity)
			sum := h.Sum()
			o.revision = hex.EncodeToString(sum[:derivedRevision])
		}
	}
	if b.stream == "" {
		return nil
	}
	for _, i := range b.canonicalOrder() {
		b.ops[i].hashRequest(h)
		h.Bytes(contents[i][:])
	}
	if b.content = h.Sum(); b.key != nil && b.needsKey() {
		b.content = b.key.Digest(b.content)
	}
	return nil
}

// hashContent covers what an upsert stores. Revisions are derived from it, so
// changing it makes every source look new.
func (o *op) hashContent(h *digest.Hasher) catalog.Digest {
	u := o.upsert
	h.Strings(u.Title, u.DefaultTitle, u.At, u.MediaType)
	h.Fields(o.fields)
	h.Optional(u.Text)
	if u.CutBy != nil {
		h.Strings(u.CutBy.Chunker, u.CutBy.MediaType)
	}
	for _, s := range u.Sections {
		h.Strings(s.ID, s.Heading, s.At)
		h.Strings(s.Context...)
		h.JSON(storedLocation(s.Location))
		h.Number(uint64(len(s.Chunks)))
		for _, c := range s.Chunks {
			h.Strings(c.Text, c.Hash)
			h.Vector(c.Vector)
		}
	}
	return h.Sum()
}

// hashRequest covers the rest of an op.
func (o *op) hashRequest(h *digest.Hasher) {
	h.Strings(o.source)
	h.Optional(o.replaces)
	if o.where != nil {
		o.where.Hash(h)
	}
	u := o.upsert
	if u == nil {
		h.Strings()
		return
	}
	h.Strings(u.Revision, u.Chunker, u.Embedder)
	h.Value(u.WordsOnly)
	space := cmp.Or(u.Space, &Space{})
	h.Strings(space.Model)
	h.Number(uint64(space.Dimensions))
	h.Optional(space.Version)
}

// canonicalOrder lists the ops by source. The order among those of one source is
// part of the content, and any other is not, unless a filter makes all of it count.
func (b *batch) canonicalOrder() []int {
	order := make([]int, len(b.ops))
	for i := range order {
		order[i] = i
	}
	if b.filtered {
		return order
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(b.ops[i].source, b.ops[j].source) })
	return order
}

func (b *batch) streamName() catalog.Digest {
	h := digest.New()
	h.Strings(b.stream)
	return h.Sum()
}

// receipt returns that of an earlier commit of the same batch, or nil. The ref
// may be nil.
func (b *batch) receipt(ref *catalog.Ref) (*catalog.Receipt, error) {
	if b.stream == "" || ref == nil {
		return nil, nil
	}
	receipt, err := ref.Receipt(b.streamName(), *b.sequence)
	switch {
	case errors.Is(err, catalog.ErrTooManyStreams):
		return nil, errorf(ErrFull, "stream: the scope has receipts for %d streams, which is the limit: use one of those, or none", catalog.MaxStreams)
	case err != nil:
		return nil, invalid("sequence", "%d is older than the stream's last %d, whose receipts are kept, so it may have been applied and is refused: go on with a higher one", *b.sequence, catalog.ReceiptsKept)
	case receipt != nil && receipt.Content != b.content:
		return nil, errorf(ErrHashConflict, "sequence: %d was committed with other content: give a new batch a new sequence", *b.sequence)
	}
	return receipt, nil
}

func (b *batch) record(d *writer.Draft, outcomes []uint64) {
	if b.stream == "" {
		return
	}
	var data []byte
	for _, i := range b.canonicalOrder() {
		data = binary.AppendUvarint(data, outcomes[i])
	}
	d.Record(b.streamName(), *b.sequence, b.content, data)
}

// reconcile answers the batch as it was answered when it was committed.
func (b *batch) reconcile(ctx context.Context, d *writer.Draft, receipt *catalog.Receipt) error {
	data, err := d.Outcomes(ctx, receipt)
	if err != nil {
		return err
	}
	outcomes := make([]uint64, len(b.ops))
	for _, i := range b.canonicalOrder() {
		var size int
		if outcomes[i], size = binary.Uvarint(data); size <= 0 {
			return fmt.Errorf("%w: a receipt has too few outcomes", catalog.ErrCorrupt)
		}
		data = data[size:]
	}
	b.answer(Reconciled, receipt.Version, outcomes)
	return nil
}
