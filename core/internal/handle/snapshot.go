package handle

import (
	"context"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/keyed"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// InspectEvery is how often a read checks whether its mapped files were modified. Doing so each
// time would cost a search a system call for every segment.
const InspectEvery = 100 * time.Millisecond

// A Snapshot is one committed state of a live scope at one ref, mapped until Release.
type Snapshot struct {
	*writer.Content
	Pins *catalog.Pins
	// Key is set by Unlock, for keyed terms.
	Key *keyed.Key
	// Whole has the content of all refs.
	Whole *writer.Snapshot
}

// Snapshot takes no lock that a write holds. It returns nil for a scope that is missing,
// dropped or ended, which at a ref other than main is an error.
func (s Scope) Snapshot(ctx context.Context) (*Snapshot, error) {
	whole, err := s.Scopes.SnapshotFor(ctx, s.Name, s.Ref)
	if err != nil {
		return nil, err
	}
	content := whole.At(s.Ref)
	ref := content.Ref()
	err = s.CheckReadable(whole.Root)
	if err == nil && ref == nil && s.Ref != catalog.Main {
		err = s.NoRef("ref", s.Ref)
	}
	if err == nil {
		err = segment.Inspect(content.Views, InspectEvery)
	}
	if err != nil || ref == nil {
		whole.Release()
		return nil, err
	}
	return &Snapshot{Content: content, Pins: &ref.Pins, Whole: whole}, nil
}

// Release lets the snapshot's segments be unmapped.
func (snap *Snapshot) Release() { snap.Whole.Release() }

// Unlock gives a snapshot its key, without which its terms and revisions say nothing.
func (s Scope) Unlock(snap *Snapshot) error {
	snap.Key = s.Key()
	return s.CheckKey(snap.Pins, snap.Key)
}

// ReplaceDamagedCopies downloads again the local copies that were found damaged.
func (s Scope) ReplaceDamagedCopies(ctx context.Context) error {
	return s.Scopes.Use(s.Name, func(open *registry.Scope) error { return open.Repair(ctx) })
}
