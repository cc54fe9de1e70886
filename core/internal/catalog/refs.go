package catalog

import "slices"

// MaxRefs bounds a scope's refs, main among them.
const MaxRefs = 64

// A Standing says how a ref's content relates to main's.
type Standing uint8

// The standings. Promoting a ref can lose a write only if the ref is Behind.
const (
	// Level has exactly main's content.
	Level Standing = iota
	// Ahead is main's content with changes of later versions than main's.
	Ahead
	// CaughtUp has taken in all of main's changes, under versions of its own.
	CaughtUp
	// Behind lacks some change of main's.
	Behind
)

// Use returns the index of a segment among the ref's Uses, or -1.
func (r *Ref) Use(id ID) int {
	return slices.IndexFunc(r.Uses, func(u Use) bool { return u.Segment == id })
}

// Used reports whether any ref uses a segment.
func (r *Root) Used(id ID) bool {
	return slices.ContainsFunc(r.Refs, func(ref Ref) bool { return ref.Use(id) >= 0 })
}

// Changed notes, in a root that is being edited, that a ref's content has
// changed at the root's Version.
func (r *Root) Changed(ref *Ref) {
	ref.Version = r.Version
	switch {
	case ref.Name == Main:
		for i := range r.Refs {
			if other := &r.Refs[i]; other != ref {
				other.Standing = Behind
			}
		}
	case ref.Standing != Level:
	case r.Ref(Main).Version == r.Version: // One commit changes both.
		ref.Standing = CaughtUp
	default:
		ref.Standing = Ahead
	}
}

// Count adds to what a commit wrote and deleted in a ref.
func (c *Commit) Count(ref *Ref, upserts, deletes int) {
	puts, removals := &c.Upserts, &c.Deletes
	if ref.Name != Main {
		i := c.otherIndex(ref)
		if i < 0 {
			i, c.Others = len(c.Others), append(c.Others, RefCounts{Generation: ref.Generation})
		}
		puts, removals = &c.Others[i].Upserts, &c.Others[i].Deletes
	}
	*puts += int64(upserts)
	*removals += int64(deletes)
}

// Counts returns what a commit wrote and deleted in a ref.
func (c *Commit) Counts(ref *Ref) (upserts, deletes int64) {
	if ref.Name == Main {
		return c.Upserts, c.Deletes
	}
	if i := c.otherIndex(ref); i >= 0 {
		return c.Others[i].Upserts, c.Others[i].Deletes
	}
	return 0, 0
}

func (c *Commit) otherIndex(ref *Ref) int {
	return slices.IndexFunc(c.Others, func(t RefCounts) bool { return t.Generation == ref.Generation })
}

// HasLeft reports whether a segment is among the ref's Left.
func (r *Ref) HasLeft(id ID) bool { return slices.Contains(r.Left, id) }

// Leave adds a segment to Left, unless the ref uses it. Roots share that list,
// so it is copied.
func (r *Ref) Leave(id ID) {
	if r.Use(id) < 0 && !r.HasLeft(id) {
		r.Left = append(slices.Clip(r.Left), id)
	}
}

// removeFromLeft takes a segment out of every ref's Left.
func (r *Root) removeFromLeft(id ID) {
	for i := range r.Refs {
		if ref := &r.Refs[i]; ref.HasLeft(id) {
			ref.Left = slices.DeleteFunc(slices.Clone(ref.Left), func(left ID) bool { return left == id })
		}
	}
}

// ReindexRef is the name of the branch that a reindex fills.
const ReindexRef = "reindex"

// A Stage says how far a reindex has come.
type Stage uint8

// The stages of a reindex.
const (
	// NoReindex is also the stage after the branch has been deleted.
	NoReindex Stage = iota
	Copying
	// Ready means that the branch caught up with main, and was to stay a branch.
	Ready
	Promoted
)

// A Reindex records a scope's latest reindex. Its progress is the content of its branch,
// and its target is that branch's Pins.
type Reindex struct {
	Stage Stage
	// Generation is that of its branch.
	Generation uint64
	// KeepBranch says that the branch is not to be promoted.
	KeepBranch bool
}

// ReindexBranch returns the branch of a reindex that is Copying or Ready, or nil.
func (r *Root) ReindexBranch() *Ref {
	if stage := r.Reindex.Stage; stage == Copying || stage == Ready {
		if ref := r.Ref(ReindexRef); ref != nil && ref.Generation == r.Reindex.Generation {
			return ref
		}
	}
	return nil
}

// Reindexing reports whether a reindex has work to do.
func (r *Root) Reindexing() bool { return r.Reindex.Stage == Copying && r.ReindexBranch() != nil }
