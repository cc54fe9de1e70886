// Package write owns the path that every upsert, patch and delete takes, which Write
// shows from top to bottom.
//
//  1. The costly steps run on the caller's goroutine, and only for the sources that a
//     snapshot predicts will be written.
//  2. Only the last step, on the scope's one writer, decides anything. If the scope has
//     changed so that more is needed, the request goes through the steps again, and
//     keeps the work that still fits.
//  3. Each costly step first reserves the memory that the request is known to need. A
//     chunker's output and a text's words cannot be known beforehand, so they are charged
//     as they grow.
//  4. A request is applied whole, in one commit, or not at all.
package write

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
	"searchd/core/internal/registry"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

// errUnprepared is the writer's answer to a batch that needs more work than was predicted.
var errUnprepared = errors.New("the batch was prepared for another state of the scope")

// A batch is a Request on its way.
type batch struct {
	Request
	// ops point into Ops.
	ops   []*Op
	scope handle.Scope
	// key is that of the settings when the write began, or nil for plain terms.
	key *keyed.Key
	// branch is the generation that the ref had when the write began, unless it is main.
	branch uint64

	// digest identifies the ops in a receipt, if there is a stream.
	digest catalog.Digest
	// firstOps has the index of the first op on each source.
	firstOps            map[string]int
	hasFilter, hasPatch bool

	target target
	// lease is the batch's memory. known is the least that it was last found to take, and
	// needs adds a guess at the rest. charging guards all three while chunkers run.
	lease        budget.Lease
	known, needs int64
	charging     sync.Mutex
	result       Result
}

// underWay counts the writes of the process.
var underWay atomic.Int64

// shareOfCores is how many goroutines may analyse one write. Each finds the same common words
// again, which is waste once other writes keep the cores busy.
func shareOfCores() int { return max(1, runtime.GOMAXPROCS(0)/int(max(1, underWay.Load()))) }

// Write applies a request, which core has checked, and sets the Effect of each op.
func Write(ctx context.Context, scope handle.Scope, request Request) (Result, error) {
	b := &batch{Request: request, scope: scope, key: scope.Key(), lease: scope.Memory.Lease()}
	defer b.lease.Release()
	underWay.Add(1)
	defer underWay.Add(-1)
	if err := b.admit(ctx); err != nil {
		return Result{}, err
	}
	if err := b.identify(ctx); err != nil {
		return Result{}, err
	}
	err := b.untilDecided(ctx, func(open *registry.Scope) error {
		if err := b.predict(ctx, open); err != nil {
			return err
		}
		if err := b.chunk(ctx); err != nil {
			return err
		}
		if err := b.analyse(ctx); err != nil {
			return err
		}
		if err := b.embed(ctx, open); err != nil {
			return err
		}
		decide := func(engine context.Context, d *writer.Draft) error { return b.decide(engine, ctx.Err, d) }
		return open.Do(ctx, writer.Edit{Apply: decide, Only: b.onlyRef(), Weight: b.weight(), Patches: b.hasPatch, Reserve: b.claim()})
	})
	return b.result, err
}

// untilDecided opens the scope, and repeats an attempt that lacked memory, was prepared
// for another state of the scope, or met a damaged copy of a segment.
func (b *batch) untilDecided(ctx context.Context, attempt func(*registry.Scope) error) error {
	return b.scope.Scopes.Use(b.scope.Name, func(open *registry.Scope) error {
		return open.WithRefetch(ctx, func() error {
			b.target = target{}
			for {
				err := attempt(open)
				if errors.Is(err, errOutgrown) {
					if err := b.waitForMemory(ctx); err != nil {
						return err
					}
				} else if !errors.Is(err, errUnprepared) {
					return err
				}
			}
		})
	})
}

// admit refuses vectors for keyed terms, since they give the text away. It also ties a
// write to the branch that has the name now, and not to a later one of that name.
func (b *batch) admit(ctx context.Context) error {
	b.ops = make([]*Op, len(b.Ops))
	for i := range b.Ops {
		o := &b.Ops[i]
		b.ops[i], b.hasFilter, b.hasPatch = o, b.hasFilter || o.Where != nil, b.hasPatch || o.Patch != nil
		if b.key != nil && o.Where.UsesTitle() {
			return o.locate(fault.Invalid("filter", "scope %q has keyed terms, and so no titles: keep a copy in a field, and use that in place of $title", b.scope.Name))
		}
		if b.key == nil || o.Upsert == nil {
			continue
		}
		if u := o.Upsert.Read(); u.Space != nil || u.namesEmbedder() {
			return o.locate(fault.Invalid("space", "scope %q has keyed terms, and stores no vectors: leave out space, embedder and vectors", b.scope.Name))
		}
	}
	if b.scope.Ref == catalog.Main || b.Everywhere {
		return nil
	}
	snap, err := b.scope.Scopes.SnapshotFor(ctx, b.scope.Name, writer.NoRef)
	if err != nil {
		return err
	}
	known := snap.Root
	snap.Release()
	// Another process may have made the branch again. A refresh would learn that too, but
	// only after the edits that are queued, which may make it again themselves.
	root, err := catalog.Reload(ctx, b.scope.Scopes.Store, b.scope.Name, known)
	if err != nil {
		return err
	}
	if ref := root.Ref(b.scope.Ref); ref != nil {
		b.branch = ref.Generation
	}
	return nil
}

// onlyRef, weight and claim return the Only, the Weight and the Reserve of the batch's writer.Edit.
func (b *batch) onlyRef() string {
	if b.Everywhere {
		return ""
	}
	return b.scope.Ref
}

func (b *batch) weight() (sum int) {
	for _, o := range b.ops {
		if o.analysed != nil {
			sum += Weight(o.chunked)
		} else if o.Patch != nil {
			sum += patchWeight
		}
	}
	return sum
}

func (b *batch) claim() reserve.Claim {
	if len(b.ops) == 0 || b.hasPatch || b.firstPinningOp() != nil {
		return reserve.None
	}
	return reserve.Most
}
