package ops

import (
	"context"
	"iter"

	"searchd/core"
)

// A Sink is the request of an operation that streams. It is given each source in
// turn, and returns false to end the stream early.
type Sink func(core.Upsert) bool

// Exported yields every source of a scope, from one snapshot. An error is the last item.
func Exported(ctx context.Context, svc Service, scope string) iter.Seq2[core.Upsert, error] {
	return Stream(ctx, svc, Call{Op: Export.Operation, Scope: scope})
}

// Stream makes a call of an operation that streams, in place of its In and Out, when
// the sequence is ranged over.
func Stream(ctx context.Context, svc Service, c Call) iter.Seq2[core.Upsert, error] {
	return func(yield func(core.Upsert, error) bool) {
		wanted := true
		sink := Sink(func(source core.Upsert) bool {
			wanted = yield(source, nil)
			return wanted
		})
		c.In, c.Out = &sink, new(None)
		if err := svc.Do(ctx, c); err != nil && wanted {
			yield(core.Upsert{}, err)
		}
	}
}

// export has the feed confirm once the export has its snapshot, before anything is shown.
func export(ctx context.Context, t target, sink Sink) (None, error) {
	t, confirm, err := t.cover(ctx)
	if err != nil {
		return None{}, err
	}
	scope, err := t.open()
	if err != nil {
		return None{}, err
	}
	begun := false
	for source, err := range scope.Export(ctx) {
		if !begun || err != nil {
			if err := confirm(err); err != nil {
				return None{}, err
			}
		}
		begun = true
		if !sink(source) {
			break
		}
	}
	if begun {
		return None{}, nil
	}
	return None{}, confirm(nil)
}
