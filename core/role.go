package core

import (
	"context"

	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
)

// A Role is what an Engine does for a scope, where several share a remote store. It
// decides who does the upkeep and how fresh a read is. Any role may write, and
// writes stay safe however the engines disagree about their roles.
type Role int

// The roles.
const (
	// Owner does the scope's merges, erasure and reindexing. It brings the scope up
	// to date before its first read in that role, and then reads as a Replica does,
	// since it may have been replaced without knowing it.
	Owner = Role(registry.Owner)
	// Replica reads from its own copy, within MaxStaleness.
	Replica = Role(registry.Replica)
	// Bystander asks the store for the newest state at every read.
	Bystander = Role(registry.Bystander)
)

// MaxStaleness holds with Options.Role: a read sees every commit that was made this
// long before it began. If the store does not confirm that within as long again,
// the read fails with ErrUnavailable and ReasonStale.
const MaxStaleness = registry.MaxStaleness

// Reasons for ErrUnavailable.
const (
	// ReasonStale means that a read could not be held to MaxStaleness.
	ReasonStale = handle.ReasonStale
	// ReasonMinVersion means that the scope has not reached Query.MinVersion.
	ReasonMinVersion = "min_version"
)

// RolesChanged must be called once Options.Role has new answers. It returns at once.
// In the background, the engine stops the upkeep of the scopes that it has
// lost, and takes up whatever is unfinished in those that it owns.
func (e *Engine) RolesChanged() { e.shared.Scopes.RolesChanged() }

// awaitVersion returns once reads see a version. Whatever was acknowledged is in the store,
// so one refresh is enough.
func (s *Scope) awaitVersion(ctx context.Context, want uint64) error {
	if want == 0 {
		return nil
	}
	version, err := s.version(ctx)
	if err == nil && version < want {
		if err := s.use(func(open *registry.Scope) error { return open.CatchUp(ctx) }); err != nil {
			return err
		}
		version, err = s.version(ctx)
	}
	if err != nil || version >= want {
		return err
	}
	return publicError(fault.Unavailable(ReasonMinVersion, "min_version: scope %q is at version %d, not %d: give a version that a write to this scope returned", s.name, version, want))
}

// version is the whole scope's, which counts a drop and the commits of every ref.
func (s *Scope) version(ctx context.Context) (uint64, error) {
	snap, err := s.engine.shared.Scopes.SnapshotFor(ctx, s.name, writer.NoRef)
	if err != nil {
		return 0, s.failure(err)
	}
	defer snap.Release()
	return snap.Root.Version, nil
}
