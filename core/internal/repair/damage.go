package repair

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
)

// damage is what an audit found.
type damage struct {
	// objects are in the store, and copies in the cache.
	objects, copies map[catalog.ID]bool
	roots           bool
}

func (d damage) inStore() bool { return len(d.objects) > 0 || d.roots }

func (d damage) inSegment(row *catalog.Segment) bool {
	return d.objects[row.ID] || slices.ContainsFunc(row.Packs, func(p catalog.Pack) bool { return d.objects[p.ID] })
}

// findDamage verifies all of the scope's objects, as a check does.
func (j *job) findDamage(ctx context.Context) error {
	objects, err := audit.Run(ctx, j.auditRequest())
	j.damaged = damage{objects: map[catalog.ID]bool{}, copies: map[catalog.ID]bool{}}
	for _, object := range objects {
		id, _ := catalog.ParseID(path.Base(object.Name))
		switch {
		case object.Damage == "":
		case strings.HasPrefix(object.Name, "cache/"):
			j.damaged.copies[id] = true
		case strings.HasPrefix(object.Name, "data/"):
			j.damaged.objects[id] = true
		default:
			j.damaged.roots = true
		}
	}
	return err
}

func (j *job) auditRequest() audit.Request {
	return audit.Request{Store: j.writer.Store, Cache: j.writer.Cache, Scope: j.scope.Name, Recovered: j.recovered}
}

// recoverRoot gets past a damaged newest root, if what it held is still known. An older root
// is no substitute, since it could bring back deleted sources.
func (j *job) recoverRoot(ctx context.Context) error {
	store := j.writer.Store
	if _, err := catalog.Load(ctx, store, j.scope.Name); !errors.Is(err, catalog.ErrCorrupt) {
		return err
	}
	// A writer that loaded the root before the damage goes on from its own copy.
	err := j.writer.Do(ctx, writer.Edit{RootOnly: true, Reserve: reserve.Most, Apply: func(_ context.Context, d *writer.Draft) error {
		if j.confirmed {
			d.Touch()
		} else {
			j.recovered = d.Log.Root()
		}
		return nil
	}})
	if !errors.Is(err, catalog.ErrCorrupt) {
		return err
	}
	root, err := catalog.Load(ctx, catalog.Correcting(store), j.scope.Name)
	switch {
	case errors.Is(err, catalog.ErrCorrupt):
		return fault.Errorf(fault.ErrCorrupt, "the newest root of scope %q is damaged beyond repair, and an older one could bring back deleted sources: restore the scope from a backup, or drop the scope and index again", j.scope.Name)
	case err != nil:
		return err
	case !j.confirmed:
		j.recovered = root
		return nil
	}
	ctx = reserve.With(context.WithoutCancel(ctx), reserve.Most)
	j.writer.Between(func(*catalog.Log) { err = catalog.Supersede(ctx, store, j.scope.Name, root) })
	return err
}
