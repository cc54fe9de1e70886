package reindex

import (
	"context"
	"errors"
	"sync"

	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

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
