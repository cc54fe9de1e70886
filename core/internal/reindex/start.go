package reindex

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/refs"
	"searchd/core/internal/registry"
	"searchd/core/internal/searchable"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

// RebuildRef is the branch that a feed fills when it builds its scope anew.
const RebuildRef = "rebuild"

// errBaseChanged says that the ref from which pins were derived has since been replaced.
var errBaseChanged = errors.New("the ref has changed")

// Request has the fields of core.Reindex.
type Request struct {
	Embedder, Language string
	Promote            *bool
}

// Start makes the branch of a reindex, or resumes an unfinished one, and has upkeep call Run.
func (r *Runner) Start(ctx context.Context, scope handle.Scope, request Request) error {
	err := newBranch{
		base: func(root *catalog.Root) *catalog.Ref { return cmp.Or(root.ReindexBranch(), root.Ref(catalog.Main)) },
		pins: func(root *catalog.Root, base *catalog.Ref) (catalog.Pins, error) {
			if err := request.check(scope, base); err != nil {
				return catalog.Pins{}, err
			}
			return request.derivePins(ctx, scope, root.Settings, base.Pins)
		},
		create: func(d *writer.Draft, base *catalog.Ref, pins catalog.Pins) error {
			ref, err := reindexBranch(scope, d, base, pins)
			if err != nil {
				return err
			}
			ref.Standing = catalog.Behind
			d.Root.Reindex = catalog.Reindex{Stage: catalog.Copying, Generation: ref.Generation, KeepBranch: request.Promote != nil && !*request.Promote}
			d.Touch() // Even a repeat commits, which takes the work over from a process that has died.
			return nil
		},
	}.commit(ctx, scope)
	if err != nil {
		return err
	}
	r.failures.Delete(scope.Name)
	return scope.Scopes.Use(scope.Name, func(open *registry.Scope) error {
		open.RetryReindexNow()
		return nil
	})
}

// check refuses a scope without text or pins, and other settings than an unfinished reindex has.
func (r Request) check(scope handle.Scope, base *catalog.Ref) error {
	pins := &base.Pins
	if err := cmp.Or(scope.CheckHasText(pins, "reindex"), scope.CheckKey(pins, scope.Key())); err != nil {
		return err
	}
	if pins.Provisional {
		return fault.Errorf(fault.ErrInvalid, "scope %q has only settings, and nothing to reindex: change those, as its first write is still to pin them", scope.Name)
	}
	embedder := cmp.Or(pins.Embedder, embedding.None)
	differs := cmp.Or(r.Embedder, embedder) != embedder || cmp.Or(r.Language, pins.Language) != pins.Language ||
		r.Embedder == embedding.None && pins.Space != nil
	if differs && base.Name != catalog.Main {
		return fault.Errorf(fault.ErrConflict, "scope %q has an unfinished reindex, to embedder %q and language %q: finish or cancel that first", scope.Name, embedder, pins.Language)
	}
	return nil
}

// derivePins returns what a request makes of some pins. Their record is kept if the embedder
// still matches it, so that no text is embedded needlessly. Only a request that names the
// embedder also takes its present precision.
func (r Request) derivePins(ctx context.Context, scope handle.Scope, stored *catalog.Settings, pins catalog.Pins) (catalog.Pins, error) {
	fresh := catalog.Pins{Language: cmp.Or(r.Language, pins.Language), Analysis: analysis.Version, Key: pins.Key, Searchable: pins.Searchable}
	if named := stored.SearchableOver(scope.Settings(scope.Name).Searchable); named != nil {
		fresh.Searchable = searchable.Pin(named)
	}
	name := cmp.Or(r.Embedder, pins.Embedder)
	if name == embedding.None {
		return fresh, nil
	}
	if name == pins.Embedder {
		embedder, err := scope.Embedders.Pinned(ctx, &pins)
		otherPrecision := r.Embedder != "" && embedder != nil && embedder.Model().Recipe.Int8() != pins.Recipe.Int8()
		if !otherPrecision && !errors.Is(err, fault.ErrSpaceChanged) {
			pins.Language, pins.Analysis, pins.Searchable = fresh.Language, fresh.Analysis, fresh.Searchable
			return pins, err
		}
	}
	// A scope stores its vectors as it did its first.
	fresh.HalfVectors = pins.HalfVectors || pins.Space == nil && scope.Settings(scope.Name).HalfVectors
	embedder, err := scope.Embedders.Load(ctx, name)
	if err == nil {
		err = scope.Embedders.Pin(ctx, embedder, &fresh)
	}
	return fresh, err
}

// reindexBranch returns the branch to fill. An unfinished one is kept, unless its own model or
// analysis has changed since it was begun.
func reindexBranch(scope handle.Scope, d *writer.Draft, base *catalog.Ref, pins catalog.Pins) (_ *catalog.Ref, err error) {
	switch unfinished := base.Name != catalog.Main; {
	case unfinished && embedding.SameVectors(&base.Pins, &pins) && base.Pins.SameTerms(&pins):
		return base, nil
	case unfinished:
		err = refs.Remove(d, base)
	case d.Root.Ref(catalog.ReindexRef) != nil:
		err = fault.Errorf(fault.ErrConflict, "scope %q has a ref %q, and a reindex needs that name: delete the ref first", scope.Name, catalog.ReindexRef)
	default:
		err = refs.CheckRoom(scope, d.Root, catalog.ReindexRef)
	}
	if err != nil {
		return nil, err
	}
	return d.ForkEmpty(catalog.ReindexRef, pins).Ref(), nil
}

// StartRebuild makes the empty branch RebuildRef, in place of any earlier one. Its pins are
// main's as they work today, or a new scope's if the settings have another key than main.
func StartRebuild(ctx context.Context, scope handle.Scope) error {
	return newBranch{
		rootOnly: true,
		base:     func(root *catalog.Root) *catalog.Ref { return root.Ref(catalog.Main) },
		pins: func(root *catalog.Root, main *catalog.Ref) (catalog.Pins, error) {
			if key := scope.Key(); main.Pins.Key != key.ID() {
				return write.NewPins(ctx, scope, root, key)
			}
			return Request{}.derivePins(ctx, scope, root.Settings, main.Pins)
		},
		create: func(d *writer.Draft, _ *catalog.Ref, pins catalog.Pins) error {
			if d.Root.Ref(RebuildRef) != nil {
				d.At(RebuildRef).Remove()
			} else if err := refs.CheckRoom(scope, d.Root, RebuildRef); err != nil {
				return err
			}
			d.ForkEmpty(RebuildRef, pins)
			return nil
		},
	}.commit(ctx, scope)
}

// FinishRebuild gives main the content and the mark of RebuildRef, and deletes that branch and
// any reindex's. Main must have the mark from, and the branch the mark to.
func FinishRebuild(ctx context.Context, scope handle.Scope, from, to catalog.Mark) error {
	return scope.Edit(ctx, writer.Edit{Only: RebuildRef, Apply: func(_ context.Context, d *writer.Draft) error {
		branch := d.At(RebuildRef)
		if err := cmp.Or(refs.CheckExists(scope, d.Root, RebuildRef), scope.CheckMark(d.Main(), from), scope.CheckMark(branch.Ref(), to)); err != nil {
			return err
		}
		if ref := d.Root.ReindexBranch(); ref != nil {
			d.At(ref.Name).Remove()
		}
		mark := branch.Ref().Mark
		branch.Promote()
		branch.Remove()
		d.Main().Mark = mark
		return nil
	}})
}

// A newBranch is a branch whose pins are derived from those of a base ref. Deriving them may
// load a model, so it happens between two edits, and not on the writer's goroutine.
type newBranch struct {
	// base returns nil if the scope is not live.
	base     func(*catalog.Root) *catalog.Ref
	pins     func(root *catalog.Root, base *catalog.Ref) (catalog.Pins, error)
	create   func(d *writer.Draft, base *catalog.Ref, pins catalog.Pins) error
	rootOnly bool
}

// commit starts again whenever the base is replaced between the two edits.
func (n newBranch) commit(ctx context.Context, scope handle.Scope) error {
	for {
		var root catalog.Root
		var base catalog.Ref
		err := scope.Edit(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
			if ref := n.base(d.Root); ref != nil {
				root, base = *d.Root, *ref
			}
			return refs.CheckExists(scope, d.Root, catalog.Main)
		}})
		if err != nil {
			return err
		}
		pins, err := n.pins(&root, &base)
		if err != nil {
			return err
		}
		err = scope.Edit(ctx, writer.Edit{RootOnly: n.rootOnly, Apply: func(_ context.Context, d *writer.Draft) error {
			ref := n.base(d.Root)
			if ref == nil || ref.Generation != base.Generation {
				return errBaseChanged
			}
			return n.create(d, ref, pins)
		}})
		if !errors.Is(err, errBaseChanged) {
			return err
		}
	}
}

// A Runner runs one engine's reindexes, and remembers why they are held up. The zero value is ready.
type Runner struct {
	// failures has a failure for each scope whose last attempt failed.
	failures sync.Map
}

type failure struct {
	generation uint64
	message    string
}

// Run is one attempt at the reindex whose branch has a generation. It returns nil once that is
// ready, promoted or cancelled, or ctx has ended.
func (r *Runner) Run(ctx context.Context, scope handle.Scope, w *writer.Writer, generation uint64) error {
	forgetFailure := func() { r.failures.Delete(scope.Name) }
	err := (&job{scope: scope, writer: w, generation: generation, afterStep: forgetFailure}).run(ctx)
	switch {
	case err == nil || ctx.Err() != nil:
		forgetFailure()
		return nil
	case errors.Is(err, budget.ErrBusy):
		err = fault.Errorf(fault.ErrBusy, "writes have all of write_memory: wait, or raise the setting")
	case err == context.DeadlineExceeded:
		err = fault.Errorf(fault.ErrEmbedderUnavailable, "the embedder was too slow for the last commit, for which writes wait")
	}
	err = scope.Explain(err)
	r.failures.Store(scope.Name, failure{generation, err.Error()})
	return err
}

// LastFailure returns the message of a reindex's last attempt, or "" unless that failed.
func (r *Runner) LastFailure(scope string, generation uint64) string {
	found, _ := r.failures.Load(scope)
	if last, ok := found.(failure); ok && last.generation == generation {
		return last.message
	}
	return ""
}
