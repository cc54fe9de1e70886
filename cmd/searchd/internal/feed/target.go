package feed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"searchd/core"
	"searchd/internal/limits"
)

// A target is the ref that is being written, as its last commit left it.
type target struct {
	scope *core.Scope
	// rebuild says that the ref is a rebuild's branch.
	rebuild bool
	mark    core.Mark
	state   state
}

// unmarked reports whether the ref has never been committed to.
func (t *target) unmarked() bool { return t.mark == core.Mark{} }

// commit applies the ops and moves to a state. If that takes several batches,
// the ref is halted at its old state in between, from which it is safe to repeat them.
func (t *target) commit(ctx context.Context, ops []core.Op, to state) error {
	for ; len(ops) > limits.Ops; ops = ops[limits.Ops:] {
		between := t.state
		between.Halt = cmp.Or(between.Halt, CatchingUp)
		if err := t.commit(ctx, ops[:limits.Ops], between); err != nil {
			return err
		}
	}
	mark, err := to.markAfter(t.state)
	if err != nil || mark == t.mark && len(ops) == 0 {
		return err
	}
	if _, err := t.scope.Batch(ctx, core.Batch{Ops: ops, Mark: &core.MarkMove{From: t.mark, To: mark}}); err != nil {
		return err
	}
	t.mark, t.state = mark, to
	return nil
}

// excisionOps returns the deletes that the next commit must hold. A batch writes one
// ref, so if there are others the ids are removed from all of them now, before
// any mark says so. That is safe, since all that a ref holds came before the excisions.
func (t *target) excisionOps(ctx context.Context, ids []string) ([]core.Op, error) {
	// No source has such an id, and the engine would refuse the whole batch for it.
	ids = slices.DeleteFunc(ids, func(id string) bool { return len(id) > limits.SourceID || strings.ContainsFunc(id, unicode.IsControl) })
	if len(ids) == 0 || t.unmarked() && !t.rebuild {
		return nil, nil
	}
	// Damaged segments cannot be edited, and a rebuild is about to erase main's.
	if err := t.exciseEverywhere(ctx, ids); err != nil && (!t.rebuild || !errors.Is(err, core.ErrCorrupt)) {
		return nil, err
	}
	ops := make([]core.Op, len(ids))
	for i, id := range ids {
		ops[i].Delete = &core.Delete{Source: id}
	}
	return ops, nil
}

func (t *target) exciseEverywhere(ctx context.Context, ids []string) error {
	refs, err := t.scope.Refs(ctx)
	if err != nil || len(refs) < 2 {
		return err
	}
	// These deletes have no compare-and-set. If a commit whose outcome was unknown
	// has landed, they could remove a later message with the same id. So an empty batch
	// first checks that the mark is still the one that was read.
	if _, err := t.scope.Batch(ctx, core.Batch{Mark: &core.MarkMove{From: t.mark, To: t.mark}}); err != nil {
		return err
	}
	for some := range slices.Chunk(ids, 1000) {
		values := make([]any, len(some))
		for i, id := range some {
			values[i] = id
		}
		if _, err := t.scope.Delete(ctx, core.Delete{Filter: core.Filter{"$source": core.Filter{"$in": values}}, Everywhere: true}); err != nil {
			return err
		}
	}
	return nil
}
