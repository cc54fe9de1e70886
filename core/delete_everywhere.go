package core

import (
	"context"
	"slices"

	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
)

// deleteEverywhere removes from all refs the source that an op names, or those
// that pass its filter in any ref.
func (s *Scope) deleteEverywhere(ctx context.Context, o *op) (DeleteResult, error) {
	if err := s.checkRef(); err != nil {
		return DeleteResult{}, err
	}
	b := &batch{scope: s, key: s.key(), ops: []*op{o}}
	if err := b.check(); err != nil {
		return DeleteResult{}, err
	}
	var count int
	edit := writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
		if s.shuns(d.Root) {
			return s.feedsAlone()
		}
		own := d.At(s.ref)
		if s.ref != "" && own.Ref() == nil {
			return s.noRef("ref", s.ref)
		}
		if err := b.checkKey(own.Ref()); err != nil {
			return err
		}
		if o.replaces != nil {
			if revision := openRevision(b.key, own.Revision(o.source)); revision != *o.replaces {
				return conflict(revision)
			}
		}
		count = d.RemoveEverywhere(o.sourcesInAnyRef(d))
		return nil
	}}
	err := s.use(func(open *registry.Scope) error {
		return open.Mending(ctx, func() error { return open.Do(ctx, edit) })
	})
	if err != nil {
		return DeleteResult{}, err
	}
	result := DeleteResult{Source: o.source, Deleted: count > 0}
	if o.where != nil {
		result.Count = &count
	}
	return result, nil
}

func (o *op) sourcesInAnyRef(d *writer.Draft) (sources []string) {
	if o.where == nil {
		return []string{o.source}
	}
	for _, ref := range d.Root.Refs {
		sources = append(sources, d.At(ref.Name).Covered(o.where)...)
		slices.Sort(sources)
		sources = slices.Compact(sources)
	}
	return sources
}
