package feed

import (
	"maps"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// A commit ends with the first turn that takes it to stepOps or stepBytes.
const (
	stepOps   = 5000
	stepBytes = 4 << 20
)

// A turn has the indexes, in a window, of its events.
type turn struct {
	name     string
	start    int
	messages []int
	// end is its commit or abort, or the window's length while it is open.
	end       int
	committed bool
}

// turns groups the events, in the order of the turns' starts. A message starts
// its turn if nothing has, and one without a turn is a turn by itself.
func (w window) turns(aborted map[string]uint64) (all []*turn) {
	open := map[string]*turn{}
	for i, e := range w.events {
		t := open[e.Turn]
		switch {
		case len(aborted) > 0 && e.cursor.Position <= aborted[digest(e.Turn)]:
		case e.Type == journal.Message && e.Turn == "":
			all = append(all, &turn{start: i, messages: []int{i}, end: i, committed: true})
		case e.Type == journal.TurnStart || e.Type == journal.Message:
			if t == nil {
				t = &turn{name: e.Turn, start: i, end: len(w.events)}
				open[e.Turn], all = t, append(all, t)
			}
			if e.Type == journal.Message {
				t.messages = append(t.messages, i)
			}
		case t != nil: // Of the other events, only a commit and an abort name a turn.
			t.end, t.committed = i, e.Type == journal.TurnCommit
			delete(open, e.Turn)
		}
	}
	return all
}

// A step takes a ref from one state that may be searched to the next.
type step struct {
	ops []core.Op
	to  state
}

// plan turns a window that starts at the state's Resume into one or more steps.
// They write no message that the window excises, and the caller deletes those
// which are stored already.
func (w window) plan(from state) (steps []step) {
	var firstOpen *turn
	turns := w.turns(from.Aborted)
	limit := len(w.events)
	commits := map[int]*turn{}
	for _, t := range turns {
		if t.committed {
			commits[t.end] = t
		} else if t.end == len(w.events) && firstOpen == nil {
			firstOpen, limit = t, t.start
		}
	}
	excised := map[string]int{}
	for i, e := range w.events {
		if e.Type == journal.Excise {
			excised[e.ID] = i
		}
	}

	var ops []core.Op
	bytes := 0
	// endStep ends a step after n events.
	endStep := func(n int) {
		for len(turns) > 0 && turns[0].end < n {
			turns = turns[1:]
		}
		to := state{Through: w.before(n), Resume: w.before(n), Scanned: w.end(), Incarnation: from.Incarnation}
		if len(turns) > 0 && turns[0].start < n {
			to.Resume = w.before(turns[0].start)
		}
		if to.Through.Position <= from.Through.Position {
			to.Through, to.Resume = from.Through, from.Resume
		}
		to.Aborted = maps.Clone(from.Aborted)
		maps.DeleteFunc(to.Aborted, func(_ string, at uint64) bool { return at <= to.Resume.Position })
		steps, ops, bytes = append(steps, step{ops, to}), nil, 0
	}
	for i, e := range w.events[:limit] {
		t := commits[i]
		if t == nil || e.cursor.Position <= from.Through.Position {
			continue
		}
		for _, at := range t.messages {
			if m := &w.events[at]; excised[m.ID] <= at {
				ops = append(ops, core.Op{Upsert: &core.Upsert{Source: m.ID, Text: &m.Text, MediaType: "text/plain", At: m.At, Fields: m.Fields}})
				bytes += len(m.Text)
			}
		}
		if (len(ops) >= stepOps || bytes >= stepBytes) && i+1 < limit {
			endStep(i + 1)
		}
	}
	endStep(limit)
	if last := &steps[len(steps)-1].to; firstOpen != nil {
		last.Barrier = &barrier{
			Turn: digest(firstOpen.name), At: w.events[limit].cursor.Position,
			Events: len(w.events) - limit - 1, Bytes: w.bytesAfter(last.Resume.Position),
		}
	}
	return steps
}
