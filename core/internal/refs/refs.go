// Package refs owns the rules for making, deleting and promoting a scope's branches and
// tags, and for dropping all of them. Each change is one commit, and copies no segment.
package refs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/registry"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
)

// Create makes a branch or a tag from another ref. It calls describe with the draft at
// the new ref, perhaps more than once.
func Create(ctx context.Context, scope handle.Scope, name, from string, tag bool, describe func(*writer.Draft)) error {
	return scope.Edit(ctx, writer.Edit{Only: from, Apply: func(_ context.Context, d *writer.Draft) error {
		if err := cmp.Or(scope.CheckWritable(d.Root), CheckExists(scope, d.Root, from), CheckRoom(scope, d.Root, name)); err != nil {
			return err
		}
		describe(d.At(from).Fork(name, tag))
		return nil
	}})
}

// CheckExists says why a root lacks the ref that a request starts from, or returns nil.
func CheckExists(scope handle.Scope, root *catalog.Root, from string) error {
	switch {
	case root.Ref(from) != nil:
		return nil
	case root.State == catalog.Ended:
		return scope.Ended()
	case root.State == catalog.Dropped:
		return fault.Errorf(fault.ErrNotFound, "scope %q does not exist: write a source to it first", scope.Name)
	}
	return scope.NoRef("from", from)
}

// CheckRoom refuses a new ref whose name is taken, or that would be one too many.
func CheckRoom(scope handle.Scope, root *catalog.Root, name string) error {
	switch {
	case root.Ref(name) != nil:
		return fault.Errorf(fault.ErrRefExists, "ref: scope %q has a ref %q already: delete it, or choose another name", scope.Name, name)
	case len(root.Refs) >= catalog.MaxRefs:
		return fault.Errorf(fault.ErrFull, "ref: scope %q has %d refs, which is the limit: delete one", scope.Name, catalog.MaxRefs)
	}
	return nil
}

// Delete removes the ref that find returns, and reports whether that was not nil.
func Delete(ctx context.Context, scope handle.Scope, find func(*catalog.Root) *catalog.Ref) (deleted bool, err error) {
	err = scope.Edit(ctx, writer.Edit{RootOnly: true, Reserve: reserve.All, Apply: func(_ context.Context, d *writer.Draft) error {
		ref := find(d.Root)
		deleted = ref != nil
		if !deleted {
			return nil
		}
		return Remove(d, ref)
	}})
	return deleted && err == nil, err
}

// Remove takes a ref out of a draft, unless it is a branch that tags were made from.
func Remove(d *writer.Draft, ref *catalog.Ref) error {
	var tags []string
	for _, other := range d.Root.Refs {
		if !ref.Tag && other.Tag && other.Parent == ref.Generation {
			tags = append(tags, strconv.Quote(other.Name))
		}
	}
	if tags != nil {
		slices.Sort(tags)
		return fault.Errorf(fault.ErrRefInUse, "ref: branch %q has tags that were made from it: first delete %s", ref.Name, strings.Join(tags, ", "))
	}
	d.At(ref.Name).Remove()
	return nil
}

// Promotion has the fields of core.PromoteResult.
type Promotion struct {
	Promoted bool
	Version  uint64
}

// Promote gives main the content of another ref. It discards changes that only main has
// only if ifVersion is main's version. Sending the same request again changes nothing.
func Promote(ctx context.Context, scope handle.Scope, name string, ifVersion *uint64) (result Promotion, err error) {
	err = scope.Edit(ctx, writer.Edit{Only: name, Apply: func(_ context.Context, d *writer.Draft) error {
		if err := scope.CheckWritable(d.Root); err != nil {
			return err
		}
		from, main := d.Root.Ref(name), d.Main()
		promoted := false
		switch {
		case from == nil && name == catalog.ReindexRef && d.Root.Reindex.Stage == catalog.Promoted:
		case from == nil:
			return CheckExists(scope, d.Root, name)
		case from == d.Root.ReindexBranch() && d.Root.Reindexing():
			return fault.Errorf(fault.ErrConflict, "from: %q is still being filled by a reindex: wait until that is ready", name)
		case from.Standing == catalog.Level:
		case ifVersion != nil && *ifVersion != main.Version:
			return fault.Errorf(fault.ErrConflict, "if_version: main is at version %d, not %d: look at what has changed, and try again", main.Version, *ifVersion)
		case ifVersion == nil && from.Standing == catalog.Behind:
			return fault.Errorf(fault.ErrConflict, "from: main has changes that %q lacks: give if_version %d, main's present version, to discard them", name, main.Version)
		case from == d.Root.ReindexBranch():
			d.PromoteReindex()
			promoted = true
		default:
			d.At(name).Promote()
			promoted = true
		}
		result = Promotion{promoted, main.Version}
		return nil
	}})
	if err != nil {
		return Promotion{}, err
	}
	return result, nil
}

// Clear removes every ref, leaves the scope Dropped or Ended, and reports whether it existed.
// It works even if the scope's root is damaged.
func Clear(ctx context.Context, scope handle.Scope, to catalog.State) (existed bool, err error) {
	edit := writer.Edit{RootOnly: true, Reserve: reserve.All, Apply: func(ctx context.Context, d *writer.Draft) (err error) {
		existed = d.Root.State == catalog.Live
		needed := existed || d.Root.State == catalog.Dropped && to == catalog.Ended
		if !needed && d.Root.State == catalog.Dropped && d.Root.Number == 0 { // A first write may have been interrupted.
			needed, err = catalog.HasObjects(ctx, scope.Scopes.Store, scope.Name)
		}
		if needed {
			d.Clear(to)
		}
		return err
	}}
	var replacedRoot bool
	err = scope.Scopes.Use(scope.Name, func(open *registry.Scope) error {
		err := open.Do(ctx, edit)
		if !errors.Is(err, catalog.ErrCorrupt) {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		open.Between(func(*catalog.Log) {
			replacedRoot, err = catalog.DropDamaged(reserve.With(ctx, reserve.All), open.Store, scope.Name, to, time.Now().Add(open.Tuning().EraseWithin))
		})
		if err != nil {
			return err
		}
		// This hands the new root to upkeep now. If it fails, the registry's scan does so later.
		if err := open.Do(ctx, edit); !replacedRoot {
			return err
		}
		return nil
	})
	return (existed || replacedRoot) && err == nil, err
}
