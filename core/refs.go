package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/registry"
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
	if at.ref = ref; ref == MainRef {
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

func (s *Scope) noRef(path, name string) error {
	return errorf(ErrNotFound, "%s: scope %q has no ref %q: list its refs to see their names", path, s.name, name)
}

// Refs lists the scope's refs: main, then the others in bytewise order.
func (s *Scope) Refs(ctx context.Context) ([]Ref, error) {
	snap, err := s.engine.scopes.SnapshotFor(ctx, s.name, writer.NoRef)
	if err != nil {
		return nil, s.failure(err)
	}
	defer snap.Release()
	refs := make([]Ref, len(snap.Root.Refs))
	for i, ref := range snap.Root.Refs {
		refs[i] = describeRef(snap.At(ref.Name))
	}
	slices.SortFunc(refs[min(1, len(refs)):], func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return refs, nil
}

// Ref describes one ref, or fails with ErrNotFound.
func (s *Scope) Ref(ctx context.Context, name string) (Ref, error) {
	if err := CheckRefName(name); err != nil {
		return Ref{}, err
	}
	refs, err := s.Refs(ctx)
	if err != nil {
		return Ref{}, err
	}
	i := slices.IndexFunc(refs, func(r Ref) bool { return r.Name == name })
	if i < 0 {
		return Ref{}, s.noRef("ref", name)
	}
	return refs[i], nil
}

func describeRef(c *writer.Content) Ref {
	r, live := c.Ref(), c.Live()
	ref := Ref{
		Name: r.Name, Kind: Branch, From: r.From, Version: r.Version, Sources: live.Sources, Chunks: live.Chunks,
		Space: (*Space)(r.Pins.Space).clone(), Embedder: r.Pins.Embedder, Language: r.Pins.Language,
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
	err := s.editRefs(ctx, writer.Edit{Only: from, Apply: func(_ context.Context, d *writer.Draft) error {
		if s.shuns(d.Root) {
			return s.feedsAlone()
		}
		if d.Root.Ref(from) == nil {
			return s.noOrigin(d.Root, from)
		}
		if err := s.roomForRef(d.Root, name); err != nil {
			return err
		}
		child := d.At(from).Fork(name, r.Kind == Tag)
		made = describeRef(&child.Content)
		sources, chunks := child.Added()
		made.Sources, made.Chunks = made.Sources+sources, made.Chunks+chunks
		return nil
	}})
	if err != nil {
		return Ref{}, err
	}
	return made, nil
}

func (s *Scope) noOrigin(root *catalog.Root, from string) error {
	switch root.State {
	case catalog.Ended:
		return errorf(ErrEnded, "scope %q was ended, and takes no more writes: use another scope", s.name)
	case catalog.Dropped:
		return errorf(ErrNotFound, "scope %q does not exist: write a source to it first", s.name)
	}
	return s.noRef("from", from)
}

func (s *Scope) roomForRef(root *catalog.Root, name string) error {
	switch {
	case root.Ref(name) != nil:
		return errorf(ErrRefExists, "ref: scope %q has a ref %q already: delete it, or choose another name", s.name, name)
	case len(root.Refs) >= catalog.MaxRefs:
		return errorf(ErrFull, "ref: scope %q has %d refs, which is the limit: delete one", s.name, catalog.MaxRefs)
	}
	return nil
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
	err = s.editRefs(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		ref := d.Root.Ref(name)
		if deleted = ref != nil; !deleted {
			return nil
		}
		if err := checkUntagged(d.Root, ref); err != nil {
			return err
		}
		d.At(name).Remove()
		return nil
	}})
	return deleted && err == nil, err
}

// checkUntagged refuses a branch that tags were made from.
func checkUntagged(root *catalog.Root, ref *catalog.Ref) error {
	var tags []string
	for _, other := range root.Refs {
		if !ref.Tag && other.Tag && other.Parent == ref.Generation {
			tags = append(tags, fmt.Sprintf("%q", other.Name))
		}
	}
	if tags == nil {
		return nil
	}
	slices.Sort(tags)
	return errorf(ErrRefInUse, "ref: branch %q has tags that were made from it: first delete %s", ref.Name, strings.Join(tags, ", "))
}

func (s *Scope) editRefs(ctx context.Context, edit writer.Edit) error {
	return s.use(func(open *registry.Scope) error { return open.Do(ctx, edit) })
}

// aim binds a write at a branch to the generation that has the name now.
func (b *batch) aim(ctx context.Context) error {
	s := b.scope
	if err := s.checkRef(); s.ref == "" || err != nil {
		return err
	}
	snap, err := s.engine.scopes.SnapshotFor(ctx, s.name, writer.NoRef)
	if err != nil {
		return s.failure(err)
	}
	defer snap.Release()
	if ref := snap.Root.Ref(s.ref); ref != nil {
		b.branch = ref.Generation
	}
	return nil
}

// admit refuses a write at a tag, or at a branch that is not the one it set out for.
func (b *batch) admit(ref *catalog.Ref) error {
	s := b.scope
	switch {
	case s.ref == "":
		return nil
	case ref == nil:
		return s.noRef("ref", s.ref)
	case b.branch != 0 && b.branch != ref.Generation:
		return errorf(ErrNotFound, "ref: %q was deleted while the write was on its way, and nothing was written: send it again if it is meant for the new ref of that name", s.ref)
	case ref.Tag:
		return errorf(ErrReadOnly, "ref: %q is a tag, which takes no writes: make a branch from it", s.ref)
	}
	b.branch = ref.Generation
	return nil
}
