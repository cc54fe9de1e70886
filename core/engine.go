package core

import (
	"context"
	"errors"
	"log/slog"

	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
	"searchd/core/storage"
	"searchd/internal/budget"
)

// An Engine serves the scopes of one store.
type Engine struct {
	options Options
	scopes  *registry.Registry
	memory  *budget.Pool
}

// Open returns at once. Scopes load on first use, and a sweep in the background
// takes up the erasures and merges that an earlier engine left.
func Open(ctx context.Context, store storage.Store, opts Options) (*Engine, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if opts.Settings == nil {
		opts.Settings = func(string) Settings { return DefaultSettings() }
	}
	if opts.WriteMemory <= 0 {
		opts.WriteMemory = DefaultWriteMemory
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	scopes, err := registry.Open(registry.Config{
		Store: store, CacheDir: opts.CacheDir, Logger: opts.Logger,
		Tuning: func(scope string) writer.Tuning {
			s := opts.Settings(scope)
			w := s.Weights
			return writer.Tuning{Weights: [4]float64{w.Title, w.Heading, w.Context, w.Body}, B: s.B, EraseWithin: s.EraseWithin}
		},
	})
	if err != nil {
		return nil, err
	}
	return &Engine{options: opts, scopes: scopes, memory: budget.New(opts.WriteMemory, memoryPatience)}, nil
}

// Close finishes the writes that are under way, and refuses later calls. It does
// not wait for merges or erasures, which the next engine resumes: to have them
// done, call Erase or Compact first. The store stays open.
func (e *Engine) Close() error { return e.scopes.Close() }

// Erase does every scope's owed erasures now, for a process that is about to
// end. Unlike Compact, it rewrites only the segments that hold removed sources.
// A scope that fails does not stop the others. If nothing is known to be owed,
// it returns nil even after ctx has ended.
func (e *Engine) Erase(ctx context.Context) error {
	var errs []error
	for _, name := range e.scopes.Owing(ctx) {
		errs = append(errs, (&Scope{engine: e, name: name}).maintain(ctx, (*registry.Scope).Erase))
	}
	return errors.Join(errs...)
}

// Busy reports whether the start-up sweep, an erasure or a drop is unfinished.
func (e *Engine) Busy() bool { return e.scopes.Busy() }

// Scope returns a handle, having checked only the name: 1 to 128 of a-z, 0-9,
// "_" and "-", starting with a letter or a digit. A scope exists from its first
// write.
func (e *Engine) Scope(name string) (*Scope, error) {
	if err := CheckScopeName(name); err != nil {
		return nil, err
	}
	return &Scope{engine: e, name: name}, nil
}

// CheckScopeName makes the check of Engine.Scope, for a caller with no Engine.
func CheckScopeName(name string) error {
	if !validScopeName(name) {
		return invalid("scope", `must be 1 to %d of a-z, 0-9, "_" and "-", starting with a letter or a digit`, maxScopeName)
	}
	return nil
}
