package feed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
	"searchd/internal/limits"
)

// A state is what a ref's mark holds. It has no text of any event.
//
//	resume ≤ through ≤ scanned ≤ the partition's end
type state struct {
	// Through is the watermark.
	Through cursor `json:"through"`
	// Resume is just before the first turn that was open at the watermark.
	Resume cursor `json:"resume"`
	// Scanned is how far excisions have been applied.
	Scanned cursor `json:"scanned"`
	// Barrier is set if a pass got as far as Scanned, and an open turn stops the watermark.
	Barrier *barrier `json:"held,omitzero"`
	// Incarnation is a digest, and is the same from Resume to Scanned.
	Incarnation string `json:"incarnation,omitzero"`

	// Halt is why the rows must not be searched, and At the position to blame.
	Halt string `json:"halt,omitzero"`
	At   uint64 `json:"at,omitzero"`
	// Blocker is the digest of the turn that a halt for TurnTooLarge waits for.
	Blocker string `json:"blocker,omitzero"`
	// Aborted has the blockers that were aborted, by digest, with the positions of their
	// aborts. A pass leaves their events out, so that it need not read as far as the abort.
	Aborted map[string]uint64 `json:"aborted,omitempty"`
	// Epoch changes when a halt ends, so if two marks of one epoch are not
	// halted, no mark between them was.
	Epoch uint32 `json:"epoch"`
}

// A barrier is the open turn that stops the watermark. It is recorded so that the events
// behind it need not be read again until the turn ends.
type barrier struct {
	// Turn is a digest, and At the position of its start.
	Turn string `json:"turn"`
	At   uint64 `json:"at"`
	// Events counts those after At, and Bytes those of all after Resume.
	Events int `json:"events"`
	Bytes  int `json:"bytes"`
}

// A cursor is a journal.Cursor in a form that JSON keeps.
type cursor struct {
	Position uint64 `json:"position"`
	State    []byte `json:"state,omitempty"`
}

func (c cursor) inJournal() journal.Cursor {
	return journal.Cursor{Position: c.Position, State: string(c.State)}
}

// startAt is the state of a ref that needs nothing before the cursor.
func startAt(c cursor, incarnation string) state {
	return state{Through: c, Resume: c, Scanned: c, Incarnation: incarnation, Halt: CatchingUp}
}

// stateOf decodes a mark. It reports false for no mark, and for one that no feed wrote.
// A ref that has lost sources to a repair is halted until it is rebuilt.
func stateOf(m core.Mark) (s state, ok bool) {
	text, incomplete := strings.CutPrefix(m.State, core.MarkIncomplete)
	ok = json.Unmarshal([]byte(text), &s) == nil
	if ok && incomplete {
		s.Halt, s.At, s.Blocker = Rebuilding, 0, ""
	}
	return s, ok
}

func isIncomplete(m core.Mark) bool { return strings.HasPrefix(m.State, core.MarkIncomplete) }

// markAfter sets the epoch of a state that follows another, and returns its mark.
func (s *state) markAfter(before state) (core.Mark, error) {
	s.Epoch = before.Epoch
	if before.Halt != "" && s.Halt == "" {
		s.Epoch = rand.Uint32()
	}
	text, err := json.Marshal(s, json.Deterministic(true))
	return core.Mark{Position: s.Through.Position, State: string(text)}, err
}

// covers reports whether all that can be indexed up to a position has been.
func (s state) covers(position uint64) bool {
	return s.Through.Position >= position || s.Barrier != nil && s.Scanned.Position >= position
}

// digest stands for the name of a turn or an incarnation, so that a mark holds no text.
func digest(name string) string {
	if name == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}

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
