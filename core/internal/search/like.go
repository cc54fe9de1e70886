package search

import (
	"context"
	"slices"

	"searchd/core/internal/fault"
	"searchd/core/internal/query"
)

// takeSample gives a search for an example its words and its vector, from the first scope that has that.
func (d *driver) takeSample(ctx context.Context, scopes executor) error {
	if d.Like == nil {
		return nil
	}
	samples, err := scopes.sample(ctx)
	if err != nil {
		return err
	}
	first := slices.IndexFunc(samples, func(s *query.Sample) bool { return s != nil })
	switch {
	case first >= 0:
		d.Text, d.Vector = samples[first].Words, samples[first].Vector
		return nil
	case d.Like.Section != "":
		return fault.Errorf(fault.ErrNotFound, "like: there is no source %.200q with text in a section %.200q: give the source and the section of a hit", d.Like.Source, d.Like.Section)
	}
	return fault.Errorf(fault.ErrNotFound, "like: there is no source %.200q with any text: give the source of a hit", d.Like.Source)
}

func (l *local) sample(ctx context.Context) ([]*query.Sample, error) {
	samples := make([]*query.Sample, len(l.scopes))
	return samples, l.visitAll(ctx, func(int) bool { return true }, func(l *local, ctx context.Context, scope int) error {
		searcher, err := l.searcher(ctx, scope)
		if err != nil {
			return err
		}
		defer l.scopes[scope].closeSearcher() // The next step has another request.
		samples[scope], err = searcher.Sample()
		return err
	})
}

func (r *remote) sample(ctx context.Context) ([]*query.Sample, error) {
	samples := make([]*query.Sample, len(r.partOf))
	return samples, r.askAll(ctx, sampleStep, r.allScopes(), func(scopes []int, reply *stepReply) error {
		if len(reply.Samples) != len(scopes) {
			return errMixedVersions()
		}
		for i, scope := range scopes {
			samples[scope] = reply.Samples[i]
		}
		return nil
	})
}
