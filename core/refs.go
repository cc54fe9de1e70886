package core

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/refs"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// MainRef is the branch that every scope has.
const MainRef = catalog.Main

// A RefKind says whether a ref takes writes.
type RefKind string

// The kinds of ref.
const (
	Branch RefKind = "branch"
	Tag    RefKind = "tag"
)

// A Ref is one named line of a scope's content.
type Ref struct {
	Name string  `json:"name"`
	Kind RefKind `json:"kind" schema:"enum=branch|tag"`
	// From is the ref that it was made from, which may be gone. Main has "".
	From string `json:"from,omitzero"`
	// Version is that of its content's last change.
	Version uint64 `json:"version"`
	Sources int64  `json:"sources"`
	Chunks  int64  `json:"chunks"`
	// Space is nil for words only.
	Space    *Space `json:"space"`
	Embedder string `json:"embedder,omitzero"`
	Language string `json:"language"`
	Behind   bool   `json:"behind" doc:"main has changes that it lacks."`
	// Damaged means that its segments cannot be opened, and so are not counted.
	Damaged bool `json:"damaged,omitzero"`
}

// A NewRef asks for a ref.
type NewRef struct {
	Kind RefKind `json:"kind,omitzero" check:"nonempty" schema:"enum=branch|tag,default=branch"`
	From string  `json:"from,omitzero" check:"nonempty" schema:"maxLength=RefName" doc:"By default the request's ref."`
}

// At returns the same scope, read and written at a ref, where "" is main. Calls
// on it fail with ErrNotFound while there is no such ref. Drop, End, Compact and
// Check take the whole scope at any ref.
func (s *Scope) At(ref string) *Scope {
	at := *s
	at.ref = ref
	if ref == MainRef {
		at.ref = ""
	}
	return &at
}

func (s *Scope) refName() string { return cmp.Or(s.ref, MainRef) }

func (s *Scope) checkRef() error {
	if s.ref == "" {
		return nil
	}
	return CheckRefName(s.ref)
}

// CheckRefName refuses what cannot be a ref's name.
func CheckRefName(name string) error {
	if name == "." || name == ".." { // Clients would take it out of a URL's path.
		return invalid("ref", "must not be %q: choose another name", name)
	}
	return checkRequiredName("ref", name, limits.RefName)
}

// Refs lists the scope's refs: main, then the others in bytewise order.
func (s *Scope) Refs(ctx context.Context) ([]Ref, error) {
	snap, err := s.engine.shared.Scopes.SnapshotFor(ctx, s.name, writer.NoRef)
	if err != nil {
		return nil, s.failure(err)
	}
	defer snap.Release()
	all := make([]Ref, len(snap.Root.Refs))
	for i, ref := range snap.Root.Refs {
		all[i] = describeRef(snap.At(ref.Name))
	}
	slices.SortFunc(all[min(1, len(all)):], func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// Ref describes one ref, or fails with ErrNotFound.
func (s *Scope) Ref(ctx context.Context, name string) (Ref, error) {
	if err := CheckRefName(name); err != nil {
		return Ref{}, err
	}
	all, err := s.Refs(ctx)
	if err != nil {
		return Ref{}, err
	}
	i := slices.IndexFunc(all, func(r Ref) bool { return r.Name == name })
	if i < 0 {
		return Ref{}, s.failure(s.handle().NoRef("ref", name))
	}
	return all[i], nil
}

func describeRef(c *writer.Content) Ref {
	r, live := c.Ref(), c.Live()
	ref := Ref{
		Name: r.Name, Kind: Branch, From: r.From, Version: r.Version, Sources: live.Sources, Chunks: live.Chunks,
		Space: spaceOf(&r.Pins), Embedder: r.Pins.Embedder, Language: r.Pins.Language,
		Behind: r.Standing == catalog.Behind, Damaged: c.Damage != nil,
	}
	if r.Tag {
		ref.Kind = Tag
	}
	return ref
}

// CreateRef makes a branch or a tag with the content, space and settings that
// another ref has now. It writes one root, and copies no segment.
func (s *Scope) CreateRef(ctx context.Context, name string, r NewRef) (Ref, error) {
	from := cmp.Or(r.From, s.refName())
	if err := cmp.Or(CheckRefName(name), checkRequiredName("from", from, limits.RefName)); err != nil {
		return Ref{}, err
	}
	if r.Kind != "" && r.Kind != Branch && r.Kind != Tag {
		return Ref{}, invalid("kind", "must be %q or %q", Branch, Tag)
	}
	var made Ref
	err := refs.Create(ctx, s.handle(), name, from, r.Kind == Tag, func(d *writer.Draft) {
		made = describeRef(&d.Content)
		sources, chunks := d.Added()
		made.Sources, made.Chunks = made.Sources+sources, made.Chunks+chunks
	})
	if err != nil {
		return Ref{}, s.failure(err)
	}
	return made, nil
}

// DeleteRef removes a ref, and reports whether it existed. What it alone held
// becomes due for erasure. Branches that were made from it live on.
func (s *Scope) DeleteRef(ctx context.Context, name string) (deleted bool, err error) {
	if err := CheckRefName(name); err != nil {
		return false, err
	}
	if name == MainRef {
		return false, invalid("ref", "main cannot be deleted: drop the scope, or promote another ref")
	}
	deleted, err = refs.Delete(ctx, s.handle(), func(root *catalog.Root) *catalog.Ref { return root.Ref(name) })
	return deleted, s.failure(err)
}

// A Promote asks that main take the content of another ref.
type Promote struct {
	From      string  `json:"from" check:"required" schema:"minLength=1,maxLength=RefName"`
	IfVersion *uint64 `json:"if_version,omitzero" doc:"The present version of main, to discard the changes that the ref lacks."`
}

// A PromoteResult answers a Promote.
type PromoteResult struct {
	// Promoted is false if main had that content already.
	Promoted bool `json:"promoted"`
	// Version is main's.
	Version uint64 `json:"version"`
}

// Promote gives main the content, space and settings of a branch or a tag, in
// one commit. That ref stays, unless it is a reindex's, and main keeps its receipts.
// It fails with ErrConflict if main has changed since the ref left it or last caught up,
// unless IfVersion says that the caller knows.
func (s *Scope) Promote(ctx context.Context, p Promote) (PromoteResult, error) {
	if err := checkRequiredName("from", p.From, limits.RefName); err != nil {
		return PromoteResult{}, err
	}
	if p.From == MainRef {
		return PromoteResult{}, invalid("from", "is main itself: name the branch or tag whose content main should take")
	}
	result, err := refs.Promote(ctx, s.handle(), p.From, p.IfVersion)
	return PromoteResult(result), s.failure(err)
}
