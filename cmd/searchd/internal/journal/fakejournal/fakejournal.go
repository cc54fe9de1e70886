// Package fakejournal is a journal in memory, with faults, for tests. Its
// positions count events.
package fakejournal

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"searchd/cmd/searchd/internal/journal"
)

// Journal implements journal.Journal.
type Journal struct {
	mu          sync.Mutex
	partitions  map[string]*partition
	generations int
	watches     map[*watch]bool
	muted       bool
	fault       func(op, partition string) error
}

type partition struct {
	generation string // tells this content from any that it replaced
	events     []string
	expired    uint64
}

type watch struct {
	changed func(string)
	broken  chan struct{}
}

// New returns an empty journal.
func New() *Journal {
	return &Journal{partitions: map[string]*partition{}, watches: map[*watch]bool{}}
}

// change runs edit under the lock, and then notifies.
func (j *Journal) change(name string, edit func()) {
	j.mu.Lock()
	edit()
	var watches []*watch
	if !j.muted {
		watches = slices.Collect(maps.Keys(j.watches))
	}
	j.mu.Unlock()
	for _, w := range watches {
		w.changed(name)
	}
}

func (j *Journal) create(name string) *partition {
	j.generations++
	j.partitions[name] = &partition{generation: strconv.Itoa(j.generations)}
	return j.partitions[name]
}

// Append adds events, making the partition if need be, and returns the position
// of the last.
func (j *Journal) Append(name string, events ...string) (position uint64) {
	j.change(name, func() {
		p := j.partitions[name]
		if p == nil {
			p = j.create(name)
		}
		p.events = append(p.events, events...)
		position = uint64(len(p.events))
	})
	return position
}

// Rewrite replaces a partition's events.
func (j *Journal) Rewrite(name string, events ...string) {
	j.change(name, func() { j.create(name).events = slices.Clone(events) })
}

// Delete makes a partition absent.
func (j *Journal) Delete(name string) { j.change(name, func() { delete(j.partitions, name) }) }

// Expire loses the events up to a position, as retention does.
func (j *Journal) Expire(name string, through uint64) {
	j.change(name, func() { j.partitions[name].expired = through })
}

// Mute says whether to lose notifications, with no word to the watchers.
func (j *Journal) Mute(muted bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.muted = muted
}

// Break ends every current Watch with an error.
func (j *Journal) Break() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for w := range j.watches {
		close(w.broken)
	}
	clear(j.watches)
}

// SetFault has fault called before each "list", "head", "read" and "watch",
// which fails with its error. It may block. Nil ends the faults.
func (j *Journal) SetFault(fault func(op, partition string) error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.fault = fault
}

// enter runs the fault, if one is set, at the start of a call.
func (j *Journal) enter(ctx context.Context, op, name string) error {
	j.mu.Lock()
	fault := j.fault
	j.mu.Unlock()
	if fault != nil {
		if err := fault(op, name); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// List implements journal.Journal.
func (j *Journal) List(ctx context.Context, after string, limit int) ([]string, error) {
	if err := j.enter(ctx, "list", ""); err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(j.partitions)), func(name string) bool { return name <= after })
	return names[:min(limit, len(names))], nil
}

// at returns a copy of a partition, and the number of its events to skip.
func (j *Journal) at(ctx context.Context, op, name string, from journal.Cursor) (partition, uint64, error) {
	if err := j.enter(ctx, op, name); err != nil {
		return partition{}, 0, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch p := j.partitions[name]; {
	case p == nil:
		return partition{}, 0, journal.ErrAbsent
	case from.Position > 0 && from.State != p.generation, from.Position > uint64(len(p.events)):
		return partition{}, 0, journal.ErrRewritten
	case from.Position >= p.expired:
		return *p, from.Position, nil
	case from.Position == 0 && p.expired < uint64(len(p.events)) && journal.StartsAfresh([]byte(p.events[p.expired])):
		return *p, p.expired, nil
	}
	return partition{}, 0, journal.ErrGap
}

// Head implements journal.Journal.
func (j *Journal) Head(ctx context.Context, name string, from journal.Cursor) (journal.Head, error) {
	p, skip, err := j.at(ctx, "head", name, from)
	return journal.Head{Position: uint64(len(p.events)), Unread: uint64(len(p.events)) - skip}, err
}

// Read implements journal.Journal.
func (j *Journal) Read(ctx context.Context, name string, from journal.Cursor, budget int) (page journal.Page, err error) {
	p, position, err := j.at(ctx, "read", name, from)
	for _, event := range p.events[position:] {
		position++
		record := journal.Record{Data: []byte(event), Cursor: journal.Cursor{Position: position, State: p.generation}}
		budget -= record.Size()
		if budget < 0 {
			page.More = true
			break
		}
		page.Records = append(page.Records, record)
	}
	return page, err
}

// Watch implements journal.Journal.
func (j *Journal) Watch(ctx context.Context, ready func(), changed func(string)) error {
	if err := j.enter(ctx, "watch", ""); err != nil {
		return err
	}
	w := &watch{changed: changed, broken: make(chan struct{})}
	j.mu.Lock()
	j.watches[w] = true
	j.mu.Unlock()
	ready()
	select {
	case <-w.broken:
		return errors.New("the subscription broke")
	case <-ctx.Done():
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.watches, w)
		return ctx.Err()
	}
}

// Close does nothing, so that one journal can outlive the feeds that follow it.
func (j *Journal) Close() error { return nil }
