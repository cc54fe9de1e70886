package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A Reindex asks that main be rebuilt from its stored text. What it leaves out
// stays as the unfinished reindex has it, or else as main does.
type Reindex struct {
	// Embedder may be NoEmbedder.
	Embedder string `json:"embedder,omitzero" check:"nonempty"`
	Language string `json:"language,omitzero" check:"nonempty"`
	Promote  *bool  `json:"promote,omitzero" check:"nullisfalse" schema:"default=true" doc:"Switch main once it is done. If false, the result stays on its branch."`
}

// A ReindexState says how far a reindex has come.
type ReindexState string

// The states of a reindex. One that was cancelled is ReindexNone.
const (
	ReindexNone     ReindexState = "none"
	ReindexRunning  ReindexState = "running"
	ReindexReady    ReindexState = "ready"
	ReindexPromoted ReindexState = "promoted"
)

// A ReindexStatus describes a scope's latest reindex.
type ReindexStatus struct {
	State ReindexState `json:"state" schema:"enum=none|running|ready|promoted"`
	// Ref has the result: the reindex's branch, or at last main.
	Ref      string `json:"ref,omitzero"`
	Embedder string `json:"embedder,omitzero"`
	Language string `json:"language,omitzero"`
	Promote  bool   `json:"promote"`
	// Sources and Chunks are main's, and those done are the result's.
	Sources     int    `json:"sources"`
	SourcesDone int    `json:"sources_done"`
	Chunks      int    `json:"chunks"`
	ChunksDone  int    `json:"chunks_done"`
	Error       string `json:"error,omitzero" doc:"Why the last attempt failed. There will be another."`
}

// Reindex starts to rebuild main on the branch "reindex", and returns. The work
// goes on in the background, in this engine or the next, and ends by promoting
// the branch with every write that main has taken meanwhile. Asking again resumes
// it; other settings are ErrConflict until it is cancelled.
func (s *Scope) Reindex(ctx context.Context, r Reindex) (ReindexStatus, error) {
	if err := s.checkReindex(r); err != nil {
		return ReindexStatus{}, err
	}
	err := s.use(func(open *registry.Scope) error {
		err := errUnprepared
		for errors.Is(err, errUnprepared) {
			err = s.startReindex(ctx, open, r)
		}
		if err == nil {
			s.engine.reindexFailures.Delete(s.name)
			open.RetryReindexNow()
		}
		return err
	})
	if err != nil {
		return ReindexStatus{}, err
	}
	return s.ReindexStatus(ctx)
}

func (s *Scope) checkReindex(r Reindex) error {
	switch {
	case s.ref != "":
		return invalid("ref", "only main is reindexed: leave the ref out, or promote it first")
	case r.Language != "" && !slices.Contains(analysis.Languages, r.Language):
		return invalid("language", "must be one of %s", strings.Join(analysis.Languages, ", "))
	}
	return checkName("embedder", r.Embedder, limits.Label)
}

// reindexBasis returns the ref whose settings a Reindex starts from, or nil.
func reindexBasis(root *catalog.Root) *catalog.Ref {
	return cmp.Or(root.ReindexBranch(), root.Ref(catalog.Main))
}

// startReindex finds the pins, which may load a model, and then has the writer act
// on them.
func (s *Scope) startReindex(ctx context.Context, open *registry.Scope, r Reindex) error {
	var basis catalog.Ref
	err := open.Do(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		ref := reindexBasis(d.Root)
		if ref == nil {
			return s.noOrigin(d.Root, catalog.Main)
		}
		basis = *ref
		return nil
	}})
	if err != nil {
		return err
	}
	if err := cmp.Or(s.needText(&basis.Pins, "reindex"), s.checkKey(&basis.Pins, s.key())); err != nil {
		return err
	}
	unfinished, embedder := basis.Name != catalog.Main, cmp.Or(basis.Pins.Embedder, NoEmbedder)
	if unfinished && (cmp.Or(r.Embedder, embedder) != embedder || cmp.Or(r.Language, basis.Pins.Language) != basis.Pins.Language ||
		r.Embedder == NoEmbedder && basis.Pins.Space != nil) {
		return errorf(ErrConflict, "scope %q has an unfinished reindex, to embedder %q and language %q: finish or cancel that first", s.name, embedder, basis.Pins.Language)
	}
	pins, err := s.reindexPins(ctx, basis.Pins, r)
	if err != nil {
		return err
	}
	return open.Do(ctx, writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
		ref := reindexBasis(d.Root)
		if ref == nil || ref.Generation != basis.Generation {
			return errUnprepared
		}
		// A branch is kept unless its own model or analysis has changed since it was begun.
		if !unfinished || !embedding.SameVectors(&ref.Pins, &pins) || ref.Pins.Analysis != pins.Analysis {
			if !unfinished {
				if err := s.roomForReindex(d.Root); err != nil {
					return err
				}
			} else if err := checkUntagged(d.Root, ref); err != nil {
				return err
			} else {
				d.At(ref.Name).Remove()
			}
			ref = d.ForkEmpty(catalog.ReindexRef, pins).Ref()
		}
		ref.Standing = catalog.Behind
		d.Root.Reindex = catalog.Reindex{Stage: catalog.Copying, Generation: ref.Generation, KeepBranch: r.Promote != nil && !*r.Promote}
		d.Touch() // Even a repeat commits, which takes the work over from a process that has died.
		return nil
	}})
}

func (s *Scope) roomForReindex(root *catalog.Root) error {
	if root.Ref(catalog.ReindexRef) != nil {
		return errorf(ErrConflict, "scope %q has a ref %q, and a reindex needs that name: delete the ref first", s.name, catalog.ReindexRef)
	}
	return s.roomForRef(root, catalog.ReindexRef)
}

// reindexPins returns what a request makes of some pins. Their record is kept if
// the embedder still matches it, so that no text is embedded needlessly.
func (s *Scope) reindexPins(ctx context.Context, pins catalog.Pins, r Reindex) (catalog.Pins, error) {
	fresh := catalog.Pins{Language: cmp.Or(r.Language, pins.Language), Analysis: analysis.Version}
	name := cmp.Or(r.Embedder, pins.Embedder)
	if name == NoEmbedder {
		return fresh, nil
	}
	if name == pins.Embedder {
		if _, err := s.engine.embedders.Pinned(ctx, &pins); !errors.Is(err, fault.ErrSpaceChanged) {
			pins.Language, pins.Analysis = fresh.Language, fresh.Analysis
			return pins, err
		}
	}
	embedder, err := s.engine.embedders.Load(ctx, name)
	if err != nil {
		return fresh, err
	}
	err = s.engine.embedders.Pin(ctx, embedder, &fresh)
	return fresh, err
}

// ReindexStatus describes the scope's latest reindex.
func (s *Scope) ReindexStatus(ctx context.Context) (ReindexStatus, error) {
	status := ReindexStatus{State: ReindexNone}
	if err := s.checkReindex(Reindex{}); err != nil {
		return status, err
	}
	err := s.read(ctx, func(snap *snapshot) { status = s.describeReindex(snap.whole) })
	return status, err
}

func (s *Scope) describeReindex(snap *writer.Snapshot) ReindexStatus {
	root := snap.Root
	status := ReindexStatus{State: ReindexReady, Ref: catalog.ReindexRef, Promote: !root.Reindex.KeepBranch}
	switch {
	case root.Reindex.Stage == catalog.Promoted:
		status.State, status.Ref = ReindexPromoted, catalog.Main
	case root.ReindexBranch() == nil:
		return ReindexStatus{State: ReindexNone}
	case root.Reindexing():
		status.State = ReindexRunning
		if found, _ := s.engine.reindexFailures.Load(s.name); found != nil && found.(reindexFailure).generation == root.Reindex.Generation {
			status.Error = found.(reindexFailure).message
		}
	}
	result := snap.At(status.Ref)
	all, done, pins := snap.Live(), result.Live(), result.Ref().Pins
	status.Embedder, status.Language = pins.Embedder, pins.Language
	status.Sources, status.Chunks, status.SourcesDone, status.ChunksDone = int(all.Sources), int(all.Chunks), int(done.Sources), int(done.Chunks)
	return status
}

// CancelReindex ends a reindex that is running or ready, deletes its branch, and
// reports whether there was one.
func (s *Scope) CancelReindex(ctx context.Context) (cancelled bool, err error) {
	if err := s.checkReindex(Reindex{}); err != nil {
		return false, err
	}
	err = s.editRefs(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		ref := d.Root.ReindexBranch()
		if cancelled = ref != nil; !cancelled {
			return nil
		}
		if err := checkUntagged(d.Root, ref); err != nil {
			return err
		}
		d.At(ref.Name).Remove()
		return nil
	}})
	return cancelled && err == nil, err
}

// staleAnalysis reports whether the terms were cut by rules that this release lacks.
func (snap *snapshot) staleAnalysis() bool { return snap.held.Ref().Pins.Analysis < analysis.Version }

// readsTerms reports whether a search depends on the stored terms.
func (q *Query) readsTerms() bool {
	return !q.blank() && (q.Mode != Semantic || q.Syntax == Web || q.Count || len(q.Facets) > 0 || q.Sort != nil)
}

func (s *Scope) needsReindex() error {
	e := errorf(ErrUnavailable, `an earlier release cut the words of scope %q by other rules: rebuild it with "searchd reindex"; semantic search and writes still work`, s.name)
	e.Reason = "stale_analysis"
	return e
}
