package core

import (
	"context"
	"errors"
	"fmt"

	"searchd/core/internal/catalog"
	"searchd/core/internal/filter"
	"searchd/core/internal/keyed"
	"searchd/core/internal/prepare"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// Upsert replaces one whole source, and makes the scope if need be.
func (s *Scope) Upsert(ctx context.Context, u Upsert) (UpsertResult, error) {
	result, err := s.write(ctx, &batch{ops: []*op{upsertOp(alone, &u)}})
	if err != nil {
		return UpsertResult{}, err
	}
	return *result.Results[0].Upsert, nil
}

// Delete removes one source, or in one commit all that pass a filter. That there
// is none is no error.
func (s *Scope) Delete(ctx context.Context, d Delete) (DeleteResult, error) {
	if d.Everywhere {
		return s.deleteEverywhere(ctx, deleteOp(alone, &d))
	}
	result, err := s.write(ctx, &batch{ops: []*op{deleteOp(alone, &d)}})
	if err != nil {
		return DeleteResult{}, err
	}
	return *result.Results[0].Delete, nil
}

// Batch applies its operations in order, in one commit or not at all. Of several
// writes to one source, each gets its result and only the last is stored.
func (s *Scope) Batch(ctx context.Context, request Batch) (BatchResult, error) {
	if err := checkCount("ops", len(request.Ops), limits.Ops); err != nil {
		return BatchResult{}, err
	}
	b := &batch{stream: request.Stream, sequence: request.Sequence, mark: request.Mark, ops: make([]*op, len(request.Ops))}
	ops := make([]op, len(request.Ops))
	for i, o := range request.Ops {
		b.ops[i] = &ops[i]
		switch {
		case (o.Upsert == nil) == (o.Delete == nil):
			return BatchResult{}, invalid(fmt.Sprintf("ops[%d]", i), "must have exactly one of upsert and delete")
		case o.Upsert != nil:
			ops[i] = *upsertOp(i, o.Upsert)
		case o.Delete.Everywhere:
			return BatchResult{}, invalid(fmt.Sprintf("ops[%d].delete.everywhere", i), "cannot be part of a batch, which writes one ref: send that delete alone")
		default:
			ops[i] = *deleteOp(i, o.Delete)
		}
	}
	return s.write(ctx, b)
}

// write is the path of every write. The costly steps run on the caller's
// goroutine, for what a snapshot says will be needed. The scope's one writer
// then decides, and sends the batch round again in the rare case that the scope
// has moved on and needs more.
func (s *Scope) write(ctx context.Context, b *batch) (BatchResult, error) {
	b.scope, b.key, b.lease = s, s.key(), s.engine.memory.Lease()
	defer b.lease.Release()
	if err := b.check(); err != nil {
		return BatchResult{}, err
	}
	if err := b.checkKeyed(); err != nil {
		return BatchResult{}, err
	}
	if err := b.aim(ctx); err != nil {
		return BatchResult{}, err
	}
	if err := b.identify(ctx); err != nil {
		return BatchResult{}, s.failure(err)
	}
	err := s.use(func(open *registry.Scope) error {
		return open.Mending(ctx, func() error { return b.send(ctx, open) })
	})
	if err != nil {
		return BatchResult{}, err
	}
	return b.result, nil
}

// send prepares the batch from the start, and has the writer apply it.
func (b *batch) send(ctx context.Context, open *registry.Scope) error {
	b.basis = basis{}
	for {
		if err := b.foresee(ctx, open); err != nil {
			return err
		}
		if err := b.prepare(ctx, open); err != nil {
			return err
		}
		if err := open.Do(ctx, writer.Edit{Apply: b.apply, Only: b.scope.refName(), Weight: b.weight()}); !errors.Is(err, errUnprepared) {
			return err
		}
	}
}

// errUnprepared is the writer's answer to a batch that it cannot yet apply.
var errUnprepared = errors.New("the batch was prepared for another state of the scope")

// A batch is a write on its way. A lone upsert or delete is a batch of one.
type batch struct {
	scope    *Scope
	ops      []*op
	stream   string
	sequence *uint64
	mark     *MarkMove
	// key is that of the settings when the write began, or nil.
	key *keyed.Key
	// content identifies the ops, if there is a stream.
	content catalog.Digest
	// firsts has the place of the first op on each source.
	firsts map[string]int
	// filtered says that an op deletes by filter.
	filtered bool

	// branch is the generation that the batch set out for, if not for main.
	branch uint64
	// basis is what the ops are being prepared for.
	basis  basis
	result BatchResult

	// lease is the batch's memory, and needs what it was last found to take.
	lease budget.Lease
	needs int64
}

// A basis is the pins of one generation of a ref. Generation 0 is a scope
// that the batch would make, and the zero basis is none at all.
type basis struct {
	pins       catalog.Pins
	generation uint64
}

// alone is the index of an op that is a request by itself.
const alone = -1

// An op is an upsert, or else a delete.
type op struct {
	index  int
	source string
	// first is the place in the batch of the first op on the same source.
	first    int
	replaces *string
	upsert   *Upsert
	// A delete by filter has no source, and has where once it is checked.
	filter Filter
	where  *filter.Condition

	// An upsert has these once it is checked and identified.
	fields  Fields
	chunker Chunker
	// chunkerName is for messages, and cutBy is a CutBy as it is stored.
	chunkerName, cutBy string
	revision           string

	// written says that the op was at some point found to write, and stored that
	// it was found to be its source's last word.
	written, stored bool
	prepared
}

// prepared is the work done on an upsert, which is good for one basis.
type prepared struct {
	cut    *segment.Source
	chunks int
	// gaps are the chunks that still need a vector. Without an embedder they stay,
	// for the writer to fill from the chunks that are live at that moment.
	gaps     []prepare.Gap
	analysed *segment.Analysed
}

func upsertOp(index int, u *Upsert) *op {
	return &op{index: index, source: u.Source, replaces: u.Replaces, upsert: u}
}

func deleteOp(index int, d *Delete) *op {
	return &op{index: index, source: d.Source, replaces: d.Replaces, filter: d.Filter}
}

// locate starts an error's path at the top of the request.
func (o *op) locate(err error) error {
	switch {
	case o.index == alone:
		return err
	case o.upsert == nil:
		return within(fmt.Sprintf("ops[%d].delete.", o.index), err)
	}
	return within(fmt.Sprintf("ops[%d].upsert.", o.index), err)
}

func (b *batch) weight() (sum int) {
	for _, o := range b.ops {
		if o.analysed != nil {
			sum += prepare.Weight(o.cut)
		}
	}
	return sum
}
