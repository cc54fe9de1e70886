package core

import (
	"context"
	"errors"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/refs"
	"searchd/core/internal/reindex"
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
	if err := s.engine.reindexes.Start(ctx, s.handle(), reindex.Request(r)); err != nil {
		return ReindexStatus{}, s.failure(err)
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

// runReindex is upkeep's attempt at a scope's reindex. Its error is logged, so that is only
// the Code: the message may hold the user's text, and goes into the status.
func (e *Engine) runReindex(ctx context.Context, w *writer.Writer, generation uint64) error {
	<-e.opened
	var err error
	if scope := (&Scope{engine: e, name: w.Scope}).handle(); generation == 0 {
		err = e.reindexes.Start(ctx, scope, reindex.Request{})
	} else {
		err = e.reindexes.Run(ctx, scope, w, generation)
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return Code(failure.Code)
	}
	return err
}

// ReindexStatus describes the scope's latest reindex.
func (s *Scope) ReindexStatus(ctx context.Context) (ReindexStatus, error) {
	status := ReindexStatus{State: ReindexNone}
	if err := s.checkReindex(Reindex{}); err != nil {
		return status, err
	}
	err := s.read(ctx, func(snap *handle.Snapshot) error {
		status = s.describeReindex(snap.Whole)
		return nil
	})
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
		status.State, status.Error = ReindexRunning, s.engine.reindexes.LastFailure(s.name, root.Reindex.Generation)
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
	cancelled, err = refs.Delete(ctx, s.handle(), (*catalog.Root).ReindexBranch)
	return cancelled, s.failure(err)
}
