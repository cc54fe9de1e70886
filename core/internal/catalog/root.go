// Package catalog owns a scope's roots and the protocol that commits them. It
// knows objects only by name and size, and never looks inside a segment.
//
// A scope's whole state is its newest root, which holds no source id and no
// text. What always holds, with any number of writers:
//
//  1. Nothing is overwritten. An object's name holds its writer's epoch and is
//     never used again.
//  2. Root n+1 is made from root n, under a higher epoch unless the same writer
//     made both. The newest root is never deleted.
//  3. A commit counts once its root is seen to be the newest, or the newest
//     root lists its id.
//  4. A root reaches only what its parent did, and uploads that its writer began
//     since it last saw another writer's root.
//
// By 2 and 4, an object that a committed root does not reach, whose epoch is
// no higher than that root's, and which the root's writer does not have in
// flight, can never be reached again. Only such objects are collected.
package catalog

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"searchd/core/internal/searchable"
)

// Main is the name of the ref that every live scope has.
const Main = "main"

// Bounds that keep a root small.
const (
	commitsKept         = 64
	pendingErasuresKept = 16
)

// A State says whether a scope has content and may be written.
type State uint8

// The states of a scope. One that never had a root counts as Dropped.
const (
	Dropped State = iota
	Live
	Ended
)

// A Root is one state of a scope. Once committed it is never changed: edit a
// Clone.
type Root struct {
	// Number is 0 for a scope that has no root.
	Number uint64
	Epoch  uint64
	State  State
	// Incarnation rises each time the scope is made anew.
	Incarnation uint64
	// Version rises with each commit that changes content.
	Version uint64
	// Generation is the last one given to a ref.
	Generation uint64

	// Segments is the one table that all refs draw on.
	Segments []Segment
	Refs     []Ref
	// Commits ends with this root's own, and has one entry for each number.
	Commits []Commit
	// PendingErasures are in the order of their roots.
	PendingErasures []PendingErasure
	Holds           []Hold

	// Lineage is random, and tells this scope from every other of its name.
	Lineage uint64
	// CopiedFrom is nil unless a backup made the scope.
	CopiedFrom *CopySource
	// Reindex is zero if the incarnation has had none.
	Reindex Reindex
	// Settings is nil unless the scope stores some.
	Settings *Settings

	// kept has the tags of a later release.
	kept []tagged
}

// A Segment is a row of the table of segments. Its counts include dead rows.
type Segment struct {
	// ID is that of its head, or of its one object.
	ID ID
	// Size is that of all its objects.
	Size, Sources, Chunks int64
	// EraseBy is when its earliest removal must have left storage, or zero.
	EraseBy time.Time
	// IndexAt is when it should get the vector index or the packs that it lacks, or zero.
	IndexAt time.Time
	Owes    Owing
	// Patches says that its sources are patches of those in other segments.
	Patches bool

	// Packs is shared between roots. Only a segment that has any has the other two.
	Packs []Pack
	Cost  Cost
	// Erased counts the sources of which only blanks are left. Every ref has them among its dead.
	Erased int64

	// kept has the tags of a later release.
	kept []tagged
}

// A Ref is one named line of content.
type Ref struct {
	Name string
	// Generation tells this ref from every other that had or will have its name.
	Generation uint64
	// Version is the scope's at this ref's last change.
	Version uint64
	// Floor is the version of the last promotion that may have brought older
	// sources. Those count as written then.
	Floor uint64
	// Tag says that the ref takes no writes.
	Tag bool
	// From and Parent are the name and generation of the ref it was made from.
	From     string
	Parent   uint64
	Standing Standing

	Pins Pins
	Uses []Use
	// Left lists the segments that this ref no longer uses, but in which other refs still
	// keep sources that it has removed.
	Left    []ID
	Streams []Stream
	// Mark stays with the ref: neither a fork nor a promotion copies it.
	Mark Mark

	// kept has the tags of a later release.
	kept []tagged
}

// A Mark says how much of an outside log a ref's content reflects.
type Mark struct {
	Position uint64
	State    string
}

// Pins are the settings that a ref's first write fixes.
type Pins struct {
	// Space is nil for words only, and while the pins await their model.
	Space *Space
	// Embedder is "" for none.
	Embedder string
	// Recipe and Probes, a fingerprint, are the embedder's, and stored only with one.
	Recipe   Recipe
	Probes   []byte
	Language string
	// Analysis is the version of the rules that cut text into terms.
	Analysis uint64
	// Key is the id of the key that the terms are hashed under, or "" for plain ones.
	Key string
	// HalfVectors says that vectors are stored as float16.
	HalfVectors bool
	Searchable  searchable.Fields
	// Provisional says that settings made the scope, and that its first write is still to fix the pins.
	Provisional bool

	// kept has the tags of a later release.
	kept []tagged
}

// SameTerms reports whether a source has the same postings under both pins.
func (p *Pins) SameTerms(o *Pins) bool {
	return p.Language == o.Language && p.Analysis == o.Analysis && p.Key == o.Key && p.Searchable.SameNames(o.Searchable)
}

// A Recipe says how an embedder makes its vectors.
type Recipe struct {
	Digest, Pooling, QueryPrefix, DocumentPrefix string
	// Precision is "int8", "float32", or "" from an embedder that had no choice.
	Precision string
}

// Int8 reports whether the vectors come of arithmetic in 8-bit integers.
func (r Recipe) Int8() bool { return r.Precision == "int8" }

// SameModel reports whether two recipes differ in nothing but their precision.
func (r Recipe) SameModel(o Recipe) bool {
	r.Precision = o.Precision
	return r == o
}

// A Space says which vectors can be compared.
type Space struct {
	Model      string
	Dimensions int
	Version    *string
}

// A Use says that a ref reads a segment, and which of its sources the ref has removed.
type Use struct {
	Segment ID
	// Dead is a roaring bitmap of the source ordinals that the ref has removed.
	Dead Blob
}

// A Blob is bytes that lie in the root while they are few, and otherwise in an
// object of their own. The zero Blob is empty.
type Blob struct {
	Inline []byte
	Object ID
}

// A Commit records the making of one root.
type Commit struct {
	ID      uint64
	Time    time.Time
	Version uint64
	// Upserts and Deletes count main's sources.
	Upserts, Deletes int64
	// Promoted says that main took another ref's content.
	Promoted bool
	Others   []RefCounts
}

// A RefCounts counts the sources that one commit changed in a ref other than main.
type RefCounts struct {
	Generation       uint64
	Upserts, Deletes int64
}

// A PendingErasure says that objects with removed bytes left the table at or before a
// root. They may still be in storage, and must be deleted by Due.
type PendingErasure struct {
	Root uint64
	Due  time.Time
}

// Clone returns a copy whose tables may be edited. A ref's streams are still
// shared; Ref.Record copies what it changes.
func (r *Root) Clone() *Root {
	c := *r
	c.Holds = slices.Clone(r.Holds)
	c.Segments, c.Refs, c.PendingErasures = slices.Clone(r.Segments), slices.Clone(r.Refs), slices.Clone(r.PendingErasures)
	for i := range c.Refs {
		c.Refs[i].Uses = slices.Clone(c.Refs[i].Uses)
	}
	return &c
}

// Ref returns the ref of that name, or nil. Only a Live scope has any.
func (r *Root) Ref(name string) *Ref {
	for i := range r.Refs {
		if r.Refs[i].Name == name {
			return &r.Refs[i]
		}
	}
	return nil
}

// Segment returns a row of the table, or nil.
func (r *Root) Segment(id ID) *Segment {
	for i := range r.Segments {
		if r.Segments[i].ID == id {
			return &r.Segments[i]
		}
	}
	return nil
}

// HasPatches reports whether any segment has patches.
func (r *Root) HasPatches() bool {
	return slices.ContainsFunc(r.Segments, func(s Segment) bool { return s.Patches })
}

// PatchSegments returns those that have patches.
func (r *Root) PatchSegments() (ids []ID) {
	for i := range r.Segments {
		if r.Segments[i].Patches {
			ids = append(ids, r.Segments[i].ID)
		}
	}
	return ids
}

// Objects yields every object that the root reaches, some more than once.
func (r *Root) Objects() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		more := true
		visit := func(id ID) {
			if more && !id.IsZero() { // A blob that is inline has no object.
				more = yield(id)
			}
		}
		for _, s := range r.Segments {
			visit(s.ID)
			for _, p := range s.Packs {
				visit(p.ID)
			}
		}
		if r.Settings != nil {
			visit(r.Settings.Synonyms)
		}
		for _, hold := range r.Holds {
			for _, id := range hold.Objects {
				visit(id)
			}
		}
		for _, ref := range r.Refs {
			for _, use := range ref.Uses {
				visit(use.Dead.Object)
			}
			for _, stream := range ref.Streams {
				for _, receipt := range stream.Receipts {
					visit(receipt.Outcomes.Object)
				}
			}
		}
	}
}

func (r *Root) reached() map[ID]bool {
	set := make(map[ID]bool, len(r.Segments))
	for id := range r.Objects() {
		set[id] = true
	}
	return set
}

// EraseBy returns the earliest time by which some removed bytes must have left
// storage, or zero when there are none.
func (r *Root) EraseBy() time.Time {
	var due time.Time
	for _, s := range r.Segments {
		due = Earlier(due, s.EraseBy)
	}
	for _, erasure := range r.PendingErasures {
		due = Earlier(due, erasure.Due)
	}
	return due
}

// Retire takes a segment out of the table of a root that is being edited. If it held
// removed bytes, its deadline becomes a PendingErasure.
func (r *Root) Retire(id ID) {
	if due := r.Segment(id).EraseBy; !due.IsZero() {
		r.ScheduleErasure(due)
	}
	r.Segments = slices.DeleteFunc(r.Segments, func(s Segment) bool { return s.ID == id })
	r.removeFromLeft(id)
}

// ScheduleErasure records, in a root that is being edited, that whatever it does not reach
// must have left storage by due.
func (r *Root) ScheduleErasure(due time.Time) {
	erasure := PendingErasure{Root: r.Number + 1, Due: due}
	if n := len(r.PendingErasures); n == pendingErasuresKept || n > 0 && r.PendingErasures[n-1].Root == erasure.Root {
		erasure.Due = Earlier(due, r.PendingErasures[n-1].Due)
		r.PendingErasures = r.PendingErasures[:n-1]
	}
	r.PendingErasures = append(r.PendingErasures, erasure)
}

// Earlier returns the earlier of two times, where zero means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Equal reports whether two spaces agree in model, dimensions and version. Here and
// below, a nil Space stands for words only.
func (s *Space) Equal(o *Space) bool {
	if s == nil || o == nil {
		return s == o
	}
	sameVersion := s.Version == o.Version || s.Version != nil && o.Version != nil && *s.Version == *o.Version
	return s.Model == o.Model && s.Dimensions == o.Dimensions && sameVersion
}

// Clone returns a copy that shares nothing with s.
func (s *Space) Clone() *Space {
	if s == nil {
		return nil
	}
	c := *s
	if s.Version != nil {
		c.Version = new(*s.Version)
	}
	return &c
}

// String describes the space for an error's message.
func (s *Space) String() string {
	switch {
	case s == nil:
		return "words only"
	case s.Version == nil:
		return fmt.Sprintf("vectors of %q with %d dimensions", s.Model, s.Dimensions)
	}
	return fmt.Sprintf("vectors of %q, version %q, with %d dimensions", s.Model, *s.Version, s.Dimensions)
}
