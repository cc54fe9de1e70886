package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/digest"
	"searchd/core/internal/fault"
	"searchd/core/internal/writer"
)

// hashOps returns the digest by which a receipt recognises the batch, given the hash of
// each op's content. Receipts are stored, so what is hashed cannot change.
func (b *batch) hashOps(h *digest.Hasher, contents []catalog.Digest) catalog.Digest {
	for _, i := range b.canonicalOrder() {
		o := b.ops[i]
		h.Strings(o.Source)
		h.Optional(o.Replaces)
		if o.Where != nil {
			o.Where.Hash(h)
		}
		switch {
		case o.Patch != nil:
			h.Strings("patch")
			h.Fields(o.Fields)
			h.Strings(o.Patch.Remove...)
		case o.Upsert == nil:
			h.Strings()
		default:
			u := o.Upsert.Read()
			h.Strings(u.Revision, u.Chunker, u.Embedder)
			h.Value(u.WordsOnly)
			space := cmp.Or(u.Space, &catalog.Space{})
			h.Strings(space.Model)
			h.Number(uint64(space.Dimensions))
			h.Optional(space.Version)
		}
		h.Bytes(contents[i][:])
	}
	if b.key != nil && b.needsKey() {
		return b.key.Digest(h.Sum())
	}
	return h.Sum()
}

// canonicalOrder lists the ops by source, since only the order among those of one source
// affects the result. With a filter all of the order does, and it is kept.
func (b *batch) canonicalOrder() []int {
	order := make([]int, len(b.ops))
	for i := range order {
		order[i] = i
	}
	if !b.hasFilter {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(b.ops[i].Source, b.ops[j].Source) })
	}
	return order
}

func (b *batch) streamDigest() catalog.Digest {
	h := digest.New()
	h.Strings(b.Stream)
	return h.Sum()
}

// findReceipt returns that of an earlier commit of the same batch, or nil. The ref may be nil.
func (b *batch) findReceipt(ref *catalog.Ref) (*catalog.Receipt, error) {
	if b.Stream == "" || ref == nil {
		return nil, nil
	}
	receipt, err := ref.Receipt(b.streamDigest(), *b.Sequence)
	switch {
	case errors.Is(err, catalog.ErrTooManyStreams):
		return nil, fault.Errorf(fault.ErrFull, "stream: the scope has receipts for %d streams, which is the limit: use one of those, or none", catalog.MaxStreams)
	case err != nil:
		return nil, fault.Invalid("sequence", "%d is older than the stream's last %d, whose receipts are kept, so it may have been applied and is refused: go on with a higher one", *b.Sequence, catalog.ReceiptsKept)
	case receipt != nil && receipt.Content != b.digest:
		return nil, fault.Errorf(fault.ErrHashConflict, "sequence: %d was committed with other content: give a new batch a new sequence", *b.Sequence)
	}
	return receipt, nil
}

// recordReceipt stores a number for each op: for a patch twice the sources that it found, plus 1 if
// it changed any, for a filter the sources that it removed, and otherwise 0 if it changed nothing,
// or 1 plus its chunks. After those come the places among them of the upserts that differ.
func (b *batch) recordReceipt(d *writer.Draft) {
	if b.Stream == "" {
		return
	}
	var data, differing []byte
	for place, i := range b.canonicalOrder() {
		o := b.ops[i]
		n := uint64(o.Effect.Count)
		if o.Patch != nil {
			n *= 2
		}
		if o.Effect.Changed && (o.Where == nil || o.Patch != nil) {
			n++
		}
		data = binary.AppendUvarint(data, n)
		if o.Effect.Differs {
			differing = binary.AppendUvarint(differing, uint64(place))
		}
	}
	d.Record(b.streamDigest(), *b.Sequence, b.digest, append(data, differing...))
}

// answerFromReceipt answers the batch as it was answered when it was committed.
func (b *batch) answerFromReceipt(ctx context.Context, d *writer.Draft, receipt *catalog.Receipt) error {
	data, err := d.Outcomes(ctx, receipt)
	if err != nil {
		return err
	}
	order := b.canonicalOrder()
	for _, i := range order {
		n, size := binary.Uvarint(data)
		if size <= 0 {
			return fmt.Errorf("%w: a receipt has too few outcomes", catalog.ErrCorrupt)
		}
		data = data[size:]
		o := b.ops[i]
		o.Effect.Changed, o.Effect.Count, o.Effect.Differs = n > 0, int(n), false
		if o.Patch != nil {
			o.Effect.Changed, o.Effect.Count = n%2 == 1, int(n/2)
		} else if o.Effect.Changed && o.Where == nil {
			o.Effect.Count--
		}
	}
	for len(data) > 0 {
		place, size := binary.Uvarint(data)
		if size <= 0 || place >= uint64(len(order)) {
			return fmt.Errorf("%w: a receipt has too many outcomes", catalog.ErrCorrupt)
		}
		data, b.ops[order[place]].Effect.Differs = data[size:], true
	}
	b.result = Result{reconciled, receipt.Version}
	return nil
}
