// Package handle owns the form that a core.Scope has below core: a scope's name and
// ref, with the engine that serves it. It also owns the refusals that reads, writes and
// changes of refs have in common, so that each is worded once.
package handle

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/keyed"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

// An Engine is what the requests to one core.Engine share.
type Engine struct {
	Scopes    *registry.Registry
	Embedders *embedding.Embedders
	// Memory is shared by all writes and reindexes.
	Memory *budget.Pool
	// Settings returns a scope's present settings.
	Settings func(scope string) Settings
}

// Settings are those of core.Settings that writes need.
type Settings struct {
	Language, Embedder   string
	Key                  *keyed.Master
	MaxSources, MaxBytes int64
}

// A Scope names one ref of one scope, and holds nothing open.
type Scope struct {
	*Engine
	Name string
	// Ref is catalog.Main for main, and never "".
	Ref string
	// Unmarked says that the caller follows no log.
	Unmarked bool
}

// Edit runs an edit on the scope's writer, and returns once it is committed.
func (s Scope) Edit(ctx context.Context, edit writer.Edit) error {
	return s.Scopes.Use(s.Name, func(open *registry.Scope) error { return open.Do(ctx, edit) })
}

// Key returns the key of the scope's present settings, or nil.
func (s Scope) Key() *keyed.Key { return s.Settings(s.Name).Key.For(s.Name) }

// MarkOf returns a ref's mark as it was given, or the zero Mark if ref is nil.
func MarkOf(ref *catalog.Ref, key *keyed.Key) catalog.Mark {
	if ref == nil {
		return catalog.Mark{}
	}
	return catalog.Mark{Position: ref.Mark.Position, State: key.OpenState(ref.Mark.State)}
}
