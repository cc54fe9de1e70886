package writer

import (
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// What an upsert replaces may have a later deadline than what is deleted. A segment has only
// the earliest of its rows' deadlines, and that becomes a delete's when
//
//  1. a source is deleted of which it has any revision, be it one that was replaced long ago;
//  2. over one in mostDeadShare of its sources are dead, since those take room and slow searches.
const mostDeadShare = 3

// noteRemoval is called for each removal of the draft, with its deadline.
func (d *Draft) noteRemoval(due time.Time) { d.removedBy = catalog.Earlier(d.removedBy, due) }

// holdersOf returns the segments that may have a revision of any of the sources, dead or
// not. It changes nothing. Where all deadlines are a delete's, it need only look for what a Move left.
func (d *Draft) holdersOf(sources []string) (ids []catalog.ID) {
	if len(sources) == 0 {
		return nil
	}
	due := d.due()
	oneDeadline := !d.dueIfReplaced().After(due)
	for _, row := range d.Root.Segments {
		// A later deadline may be left from earlier settings.
		if oneDeadline && !row.EraseBy.After(due) && row.Owes == catalog.OwesNone {
			continue
		}
		if d.mayHoldAny(row.ID, sources) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// mayHoldAny assumes that a segment which is damaged or not mapped has them.
func (d *Draft) mayHoldAny(id catalog.ID, sources []string) (found bool) {
	for _, ref := range d.Root.Refs {
		if view := d.At(ref.Name).View(id); view != nil {
			err := segment.Guard(func() error {
				found = slices.ContainsFunc(sources, view.Holds)
				return nil
			})
			return found || err != nil
		}
	}
	return true
}

// hastenErasure gives a delete's deadline to the segments that holdersOf returned for the
// deleted sources.
func (d *Draft) hastenErasure(deleted []string, holders []catalog.ID) {
	if len(deleted) == 0 {
		return
	}
	d.noteRemoval(d.due())
	d.scheduleErasures(holders, d.due())
}

func (d *Draft) scheduleErasures(ids []catalog.ID, due time.Time) {
	for _, id := range ids {
		if d.Root.Segment(id) != nil { // One that has left the table is collected at once.
			d.scheduleErasure(id, due)
		}
	}
}
