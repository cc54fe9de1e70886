package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// A storeObserver follows the store itself, to catch damage at the moment it is done.
type storeObserver struct {
	root *catalog.Root
	// author made the newest root.
	author  *process
	rootKey string
	// reindexer began the latest reindex.
	reindexer *process
	dropped   bool
	// reached has each object that a newest root has reached, with the time at
	// which that ended, or zero.
	reached map[string]time.Time
	// nextRoot, if set, is closed when a root appears.
	nextRoot chan struct{}
}

func (w *world) created(p *process, key string) {
	if isData(key) || isSelfTest(key) {
		return
	}
	root, err := catalog.Load(context.Background(), w.store, scopeName)
	w.must(err)
	if err != nil || w.root != nil && root.Number == w.root.Number {
		return
	}
	if w.root != nil {
		if root.Version < w.root.Version {
			w.failf("root %d lowers the version", root.Number)
		}
		for id := range w.root.Objects() {
			w.reached[id.Key(scopeName)] = time.Now()
		}
	}
	for id := range root.Objects() {
		key := id.Key(scopeName)
		if _, known := w.reached[key]; !known {
			if _, err := w.read(key, 0, 1); err != nil {
				w.failf("lost or invented: root %d reaches %s, which is gone", root.Number, w.alias(key))
			}
		}
		w.reached[key] = time.Time{}
	}
	w.observeReindex(p, root)
	w.observePacks(root)
	w.observeOwed(root)
	w.root, w.author, w.rootKey, w.dropped = root, p, key, w.dropped || root.State != catalog.Live
	if w.nextRoot != nil {
		close(w.nextRoot)
		w.nextRoot = nil
	}
}

func (w *world) deleting(p *process, key string) {
	switch left, ok := w.reached[key]; {
	case key == w.rootKey, ok && left.IsZero():
		w.failf("lost or invented: %s deletes %s, which is in use", p.name, w.alias(key))
	case ok && !w.local && time.Since(left) < w.eraseWithin/3:
		w.failf("%s deletes %s with no grace for readers", p.name, w.alias(key))
	}
}

// checkRecovery checks what must follow once the faults have ended.
func (w *world) checkRecovery() {
	// With no further request, and after the longest pause between two retries.
	time.Sleep(15*time.Minute + 3*w.eraseWithin)
	w.locked(w.checkErasureFinished)

	// After one more commit, every orphan must be collected within the deadline. The other
	// processes must learn of that commit without being sent a request.
	last := w.running[int(w.seed)%w.writers]
	if w.reindexes {
		w.checkReindexEnds(last)
	}
	w.mustSend(last, batch{ops: []change{{source: "last", revision: "first"}}})
	ended := w.mustSend(last, batch{ops: []change{{source: "last", revision: "second"}}}).text == "ended"
	time.Sleep(w.eraseReplacedWithin)
	live := w.liveInAnyRef(last)
	w.locked(func() {
		for _, key := range w.objects() {
			if left, ok := w.reached[key]; (!ok || !left.IsZero()) && !ended {
				w.failf("not erased: no root reaches %s", w.alias(key))
			} else if ok {
				w.checkErased(w.alias(key), w.rowsOf(key), live)
			}
		}
	})
	time.Sleep(writer.RefreshEvery + time.Second)
	w.locked(w.checkPruned)
	for _, p := range w.running {
		if seen := w.liveInAnyRef(p); seen != live {
			w.locked(func() { w.failf("lost or invented: %s has %q, and %s has %q", p.name, seen, last.name, live) })
		}
	}
	time.Sleep(w.eraseWithin)
	w.locked(func() {
		for _, p := range w.running {
			for _, file := range p.copies() {
				w.checkErased("the cache of "+p.name, w.rowsInCopy(file), live)
			}
		}
	})

	for _, p := range w.running {
		if w.packs {
			w.checkPartialCopies(p)
		}
	}

	// A new process with an empty cache must be able to read every ref.
	reader := w.start(w.writers)
	w.liveInAnyRef(reader)
	w.checkAtRest(reader, live)
	if w.owes {
		w.checkVectorsCame(reader)
	}
	w.must(reader.engine.Close())
	if w.backups {
		w.checkLastBackup(last, live)
	}
}

// checkErasureFinished checks that erasure has completed by itself.
func (w *world) checkErasureFinished() {
	for _, p := range w.running {
		if p.engine.Busy() {
			w.failf("not erased: %s is still busy", p.name)
		}
	}
	if w.unfinished > 0 {
		w.failf("not erased: unfinished uploads were never swept")
	}
	// Nobody can know of a root that lands after its process has gone.
	if w.root == nil || w.late[w.rootKey] && !slices.Contains(w.running, w.author) {
		return
	}
	if len(w.root.Holds) > 0 {
		w.failf("not erased: root %d still has a backup's hold", w.root.Number)
	}
	if !w.root.EraseBy().IsZero() {
		w.failf("not erased: root %d still owes an erasure", w.root.Number)
	}
	for _, key := range w.objects() {
		left, ok := w.reached[key]
		if ok && !left.IsZero() && slices.Contains(w.running, w.author) {
			w.failf("not erased: %s has left the root, but not the store", w.alias(key))
		}
	}
	w.checkPruned()
}

// checkPruned looks only at the copies' names, since a torn copy stays torn until its scope is used.
func (w *world) checkPruned() {
	for _, p := range w.running {
		for _, file := range p.copies() {
			if id, _ := catalog.ParseID(filepath.Base(file)); w.root.SegmentObjects()[id] == 0 {
				w.failf("not erased: the cache of %s has an object that the root has not", p.name)
			}
		}
	}
}

// mustSend sends a request that must succeed, as nothing fails any more.
func (w *world) mustSend(p *process, op operation) answer {
	time.Sleep(time.Millisecond)
	a, final := w.send(p, op)
	if !final {
		w.locked(func() { w.failf("%s has not recovered: %v gives %s", p.name, op, a.text) })
	}
	return a
}

func (w *world) objects() (keys []string) {
	page, err := w.store.List(context.Background(), "data/", "", 10_000)
	w.must(err)
	for _, object := range page {
		keys = append(keys, object.Key)
	}
	return keys
}

func (w *world) checkErased(place string, rows []string, live string) {
	for _, row := range rows {
		source, label, isPatch := strings.Cut(row, "=+") // A patch has no revision.
		if !slices.ContainsFunc(strings.Fields(live), func(kept string) bool {
			return kept == row || isPatch && strings.HasPrefix(kept, source+"=") && strings.HasSuffix(kept, "+"+label)
		}) {
			w.failf("not erased: %s holds %s", place, row)
		}
	}
}

func (w *world) rowsOf(key string) []string {
	id, _ := catalog.ParseID(filepath.Base(key))
	row := w.root.Segment(id)
	if !w.reached[key].IsZero() {
		return []string{"rows that have left the root"}
	} else if row == nil {
		return nil // A blob names no source, and a pack is read with its head.
	}
	return w.rowsIn(func(object int) (*os.File, error) {
		if object > 0 {
			key = row.Packs[object-1].ID.Key(scopeName)
		}
		file := filepath.Join(w.folder, fmt.Sprint("inspected", object))
		data, err := w.read(key, 0, storage.ToEnd)
		w.must(errors.Join(err, os.RemoveAll(file), os.WriteFile(file, data, 0o600)))
		return os.Open(file)
	})
}

// rowsInCopy leaves a copy of a current object of a segment with packs to the check of the store.
func (w *world) rowsInCopy(file string) []string {
	id, _ := catalog.ParseID(filepath.Base(file))
	if row := w.root.Segment(id); w.packs && w.root.SegmentObjects()[id] > 0 && (row == nil || len(row.Packs) > 0 || w.spoiled[file]) {
		return nil
	}
	return w.rowsIn(func(int) (*os.File, error) { return os.Open(file) })
}

// rowsIn lists a segment's sources as a search does, the dead ones too. It leaves out only one
// that is blank in every part.
func (w *world) rowsIn(open func(object int) (*os.File, error)) (rows []string) {
	s, err := segment.MapFiles(open)
	if err == nil {
		defer s.Release()
		// An engine that lacks one of its rules may have lost a pack.
		err = segment.Guard(func() error {
			rows = w.rowsOfSegment(s)
			return nil
		})
	}
	if err != nil {
		return []string{"bytes that cannot be read"}
	}
	return rows
}

func (w *world) rowsOfSegment(s *segment.Segment) (rows []string) {
	hasBytes := map[int]bool{}
	s.Values(func(v segment.Value) {
		hasBytes[v.Source] = hasBytes[v.Source] || len(bytes.Trim(v.Bytes, "\x00")) > 0
	})
	for _, row := range s.RowsWith(commonWord) {
		hasBytes[int(s.SourceOf(s.SectionOf(row)))] = true
	}
	for ordinal := range uint32(s.Counts().Sources) {
		if info := s.Info(ordinal); hasBytes[int(ordinal)] {
			rows = append(rows, info.ID+"="+labelled(w.unseal(info.Revision), new(segment.TextReader).Fields(s, ordinal)[labelField]))
		}
	}
	return rows
}
