package feed

import (
	"context"
	"maps"
	"slices"

	"searchd/cmd/searchd/internal/journal"
)

// A window is one read of a partition, decoded.
type window struct {
	from   cursor
	events []event
	// more says that the budget ended the read.
	more bool
}

type event struct {
	journal.Event
	cursor cursor
	size   int
	// err is why it cannot be decoded.
	err error
}

func (f *Feed) read(ctx context.Context, partition string, from cursor, budget int) (window, error) {
	ctx, cancel := context.WithTimeout(ctx, journalTimeout)
	defer cancel()
	page, err := f.journal.Read(ctx, partition, from.inJournal(), budget)
	if err != nil {
		return window{}, journalError{err}
	}
	w := window{from: from, more: page.More, events: make([]event, len(page.Records))}
	for i, r := range page.Records {
		e := &w.events[i]
		e.cursor, e.size = cursor{r.Cursor.Position, []byte(r.Cursor.State)}, r.Size()
		e.Event, e.err = journal.Decode(r.Data)
	}
	return w, nil
}

// before returns the cursor just before an event, or at the end for len(events).
func (w window) before(i int) cursor {
	if i == 0 {
		return w.from
	}
	return w.events[i-1].cursor
}

func (w window) end() cursor { return w.before(len(w.events)) }

// bytesAfter is the size of the events after a position.
func (w window) bytesAfter(position uint64) (bytes int) {
	for _, e := range w.events {
		if e.cursor.Position > position {
			bytes += e.size
		}
	}
	return bytes
}

// skip leaves out the first n events.
func (w window) skip(n int) window {
	return window{from: w.before(n), events: w.events[n:], more: w.more}
}

// undecodable returns the first event that cannot be decoded, or nil.
func (w window) undecodable() *event {
	if i := slices.IndexFunc(w.events, func(e event) bool { return e.err != nil }); i >= 0 {
		return &w.events[i]
	}
	return nil
}

// excised returns the ids that are excised after a position.
func (w window) excised(after uint64) []string {
	ids := map[string]bool{}
	for _, e := range w.events {
		if e.Type == journal.Excise && e.cursor.Position > after {
			ids[e.ID] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// A lifecycle is what the begin, remove and destroy events of a window do to its partition.
type lifecycle struct {
	destroyed, removed bool
	// discarded is the number of events up to the last removal or new incarnation, which
	// makes all before it irrelevant.
	discarded int
	// afterRemoval says that the last of those events is a removal.
	afterRemoval bool
	incarnation  string
}

// lifecycle is given the incarnation that was current at the window's start.
func (w window) lifecycle(incarnation string) lifecycle {
	life := lifecycle{incarnation: incarnation}
	for i, e := range w.events {
		switch {
		case e.Type == journal.Destroy:
			life.destroyed = true
		case e.Type == journal.Remove:
			life.removed, life.afterRemoval, life.discarded, life.incarnation = true, true, i+1, ""
		case e.Type == journal.Begin && digest(e.Incarnation) != life.incarnation:
			life.afterRemoval, life.discarded, life.incarnation = false, i+1, digest(e.Incarnation)
		}
	}
	return life
}

// endsWithRemoval reports whether a removal is the partition's last event.
func (w window) endsWithRemoval(life lifecycle) bool {
	return life.afterRemoval && life.discarded == len(w.events) && !w.more
}
