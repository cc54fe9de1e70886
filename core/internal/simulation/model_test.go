package simulation

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"searchd/core"
)

// A state is all that the model knows of the scope.
type state struct {
	live, ended bool
	// revisions is by source, and has the label of a patched one after a "+". Receipts is by stream and sequence.
	revisions map[string]string
	receipts  map[string]receipt
	forks     map[string]fork
	// freshLooks has a bit for each look after which main has not changed.
	freshLooks uint64
}

type receipt struct{ content, effects string }

func (s state) clone() state {
	c := state{s.live, s.ended, map[string]string{}, map[string]receipt{}, map[string]fork{}, s.freshLooks}
	maps.Copy(c.forks, s.forks)
	maps.Copy(c.revisions, s.revisions)
	maps.Copy(c.receipts, s.receipts)
	return c
}

func (s state) equal(o state) bool {
	return s.live == o.live && s.ended == o.ended && maps.Equal(s.revisions, o.revisions) && maps.Equal(s.receipts, o.receipts) &&
		maps.EqualFunc(s.forks, o.forks, fork.equal) && s.freshLooks == o.freshLooks
}

var hashSeed = maphash.MakeSeed()

// hash spares the checker from comparing each state with all that it has seen.
func (s state) hash() uint64 {
	sum := maphash.Comparable(hashSeed, [3]any{s.live, s.ended, s.freshLooks})
	for source, revision := range s.revisions {
		sum += maphash.Comparable(hashSeed, [2]string{source, revision})
	}
	for key, r := range s.receipts {
		sum += maphash.Comparable(hashSeed, [3]string{key, r.content, r.effects})
	}
	for name, f := range s.forks {
		sum += maphash.Comparable(hashSeed, [5]any{name, f.tag, f.behind, f.level, f.content.hash()})
	}
	return sum
}

// An operation is a request, both as the engine takes it and as the model does.
type operation interface {
	fmt.Stringer
	send(context.Context, *core.Scope) (answer, error)
	// step returns the next state, leaving s as it is, and the answer's text.
	step(s state) (next state, text string)
}

type answer struct {
	// text is unknown for a request that may or may not have been applied.
	text string
	// version is the scope's, or 0 if the answer does not say.
	version   uint64
	committed bool
	// snippets counts the hits of a search that came with text.
	snippets int
}

const unknown = "?"

// commonWord is in the text of every source.
const commonWord = "common"

// labelField is the one that patches set.
const labelField = "label"

// labelled returns a source's state in the model. Its label is nil unless it was patched.
func labelled(revision string, label any) string {
	if label == nil {
		return revision
	}
	return fmt.Sprint(revision, "+", label)
}

// A batch of one op and no stream is sent as an upsert, a patch or a delete.
type batch struct {
	ops      []change
	stream   string
	sequence uint64
}

// A change with a label is a patch of that field, and one with neither that nor a revision is a delete.
type change struct {
	source, revision, label string
	conditional             bool
	replaces                string
}

func (b batch) String() string { return fmt.Sprint("batch ", b.stream, "#", b.sequence, b.ops) }

func (c change) op() core.Op {
	var replaces *string
	if c.conditional {
		replaces = &c.replaces
	}
	if c.label != "" {
		return core.Op{Patch: &core.Patch{Source: c.source, Fields: core.Fields{labelField: c.label}, Replaces: replaces}}
	}
	if c.revision == "" {
		return core.Op{Delete: &core.Delete{Source: c.source, Replaces: replaces}}
	}
	sections := []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: commonWord + " " + c.revision}}}}
	return core.Op{Upsert: mayBeLater(&core.Upsert{Source: c.source, Revision: c.revision, Replaces: replaces, Sections: withPadding(sections)})}
}

func (b batch) send(ctx context.Context, scope *core.Scope) (answer, error) {
	var request core.Batch
	for _, c := range b.ops {
		request.Ops = append(request.Ops, c.op())
	}
	switch first := request.Ops[0]; {
	case b.stream != "":
		request.Stream, request.Sequence = b.stream, &b.sequence
	case len(b.ops) == 1 && first.Upsert != nil:
		r, err := scope.Upsert(ctx, *first.Upsert)
		return singleOpAnswer(r.Written, r.Version), err
	case len(b.ops) == 1 && first.Patch != nil:
		r, err := scope.Patch(ctx, *first.Patch)
		return singleOpAnswer(r.Patched, r.Version), err
	case len(b.ops) == 1:
		r, err := scope.Delete(ctx, *first.Delete)
		return singleOpAnswer(r.Deleted, 0), err
	}
	r, err := scope.Batch(ctx, request)
	a := answer{text: string(r.Outcome) + " ", version: r.Version, committed: r.Outcome == core.Committed}
	for _, result := range r.Results {
		a.text += mark(result.Upsert != nil && result.Upsert.Written || result.Patch != nil && result.Patch.Patched || result.Delete != nil && result.Delete.Deleted)
	}
	if r.Outcome == core.Reconciled {
		a.version = 0 // It is the receipt's.
	}
	return a, err
}

func singleOpAnswer(effective bool, version uint64) answer {
	if effective {
		return answer{text: "committed +", version: version, committed: true}
	}
	return answer{text: "no_change -", version: version}
}

func mark(effective bool) string {
	if effective {
		return "+"
	}
	return "-"
}

func (b batch) step(s state) (state, string) {
	key, content := fmt.Sprint(b.stream, "#", b.sequence), ""
	if b.stream != "" {
		content = fmt.Sprint(b.ops)
	}
	if r, ok := s.receipts[key]; ok && r.content == content {
		return s, "reconciled " + r.effects
	} else if ok {
		return s, string(core.ErrHashConflict)
	}
	next, effects, changed := s.clone(), "", false
	for _, c := range b.ops {
		stored := next.revisions[c.source]
		current, _, _ := strings.Cut(stored, "+")
		switch replay := c.revision != "" && c.revision == current; {
		case s.ended && c.revision+c.label != "":
			return s, string(core.ErrEnded)
		case c.conditional && c.replaces != current && !replay:
			return s, string(core.ErrConflict)
		}
		switch {
		case c.label != "" && current != "":
			next.revisions[c.source] = labelled(current, c.label)
		case c.label == "" && c.revision != current:
			next.revisions[c.source] = c.revision
		}
		effects += mark(next.revisions[c.source] != stored)
		if next.revisions[c.source] == "" {
			delete(next.revisions, c.source)
		}
	}
	for i, c := range b.ops { // A source that comes and goes within the batch is no change.
		changed = changed || effects[i] == '+' && s.revisions[c.source]+next.revisions[c.source] != ""
	}
	if !changed {
		return s, "no_change " + effects
	}
	next.leaveBehind()
	next.live = true
	if b.stream != "" {
		next.receipts[key] = receipt{content, effects}
	}
	return next, "committed " + effects
}

// A drop may also end the scope.
type drop struct{ end bool }

func (d drop) String() string { return fmt.Sprint("drop, end: ", d.end) }

func (d drop) send(ctx context.Context, scope *core.Scope) (answer, error) {
	call := scope.Drop
	if d.end {
		call = scope.End
	}
	existed, err := call(ctx)
	return answer{text: mark(existed), committed: existed}, err
}

func (d drop) step(s state) (state, string) { return state{ended: s.ended || d.end}, mark(s.live) }

type compact struct{}

func (compact) String() string { return "compact" }

func (compact) send(ctx context.Context, scope *core.Scope) (answer, error) {
	return answer{}, scope.Compact(ctx)
}

func (compact) step(s state) (state, string) { return s, "" }

// A search finds every source, with the text that is stored for it.
type search struct{}

func (search) String() string { return "search" }

func (search) send(ctx context.Context, scope *core.Scope) (answer, error) {
	found, err := scope.Search(ctx, core.Query{Q: commonWord, Mode: core.Lexical, Limit: 1000, Include: []core.Include{core.IncludeFields}})
	var rows []string
	snippets := 0
	for _, hit := range found.Results {
		rows = append(rows, hit.Source+"="+labelled(hit.Revision, hit.Fields[labelField]))
		if hit.Snippet == "" {
			continue
		}
		snippets++
		if hit.Snippet != commonWord+" "+hit.Revision {
			rows = append(rows, "with the wrong text")
		}
	}
	slices.Sort(rows)
	return answer{text: strings.Join(rows, " "), version: found.Version, snippets: snippets}, err
}

func (search) step(s state) (state, string) {
	var rows []string
	for source, revision := range s.revisions {
		rows = append(rows, source+"="+revision)
	}
	slices.Sort(rows)
	return s, strings.Join(rows, " ")
}

var model = porcupine.NondeterministicModel{
	Init:  func() []any { return []any{state{}} },
	Equal: func(a, b any) bool { return a.(state).equal(b.(state)) },
	Hash:  func(s any) uint64 { return s.(state).hash() },
	Step: func(s, in, out any) []any {
		switch next, text := in.(operation).step(s.(state)); out.(answer).text {
		case unknown:
			return []any{s, next}
		case text:
			return []any{next}
		case string(core.ErrEnded): // Of a write at a ref that ended with its scope, both errors are true.
			if _, forked := in.(atRef); forked && s.(state).ended {
				return []any{s}
			}
		}
		return nil
	},
}

// checkHistory looks for an order of the requests in which the model gives the
// same answers. Refused requests are not in the history, so any trace of one
// leaves no such order. It has no time limit, so no seed is left undecided.
func (w *world) checkHistory() {
	history := slices.Clone(w.history)
	for i, open := range w.history {
		if open.Output.(answer).text != unknown {
			continue
		}
		// It may count until a request that was sent after it commits.
		history[i].Return = math.MaxInt64
		for _, later := range w.history {
			if later.Call > open.Return && later.Output.(answer).committed {
				history[i].Return = min(history[i].Return, later.Return)
			}
		}
	}
	if !porcupine.CheckOperations(model.ToModel(), history) {
		w.failures = append(w.failures, "lost or invented: no order of the requests explains their answers")
	}
}
