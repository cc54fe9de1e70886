package writer

import "searchd/core/internal/catalog"

// Mappings returns the number of segments that the scope keeps mapped.
func (w *Writer) Mappings() int {
	if s := w.current.Load(); s != nil {
		return len(s.views)
	}
	return 0
}

// Read reports whether anyone but the writer holds the present snapshot.
func (w *Writer) Read() bool {
	s := w.current.Load()
	return s != nil && s.holders.Load() > 1
}

// UnloadIf lets go of the snapshot if agree does. That runs on the writer's
// goroutine, and is told whether this is the only request without an answer.
func (w *Writer) UnloadIf(agree func(alone bool) bool) {
	w.Between(func(*catalog.Log) {
		if agree(w.unanswered.Load() == 1) {
			w.publish(nil)
		}
	})
}
