package core

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"searchd/core/internal/backup"
	"searchd/core/internal/catalog"
	"searchd/core/internal/redact"
	"searchd/core/internal/registry"
	"searchd/core/storage"
)

// HeldByBackup stands in Erasure.HeldBy while a backup pins a snapshot.
const HeldByBackup = "(backup)"

// A Backup says what Engine.Backup copies.
type Backup struct {
	// Scopes is empty for all, with those that were dropped or ended.
	Scopes []string
	// Verify also reads what the destination has already, and replaces what differs.
	Verify bool
}

// A BackupReport has an entry for each scope, in one list or the other.
type BackupReport struct {
	Scopes []ScopeCopy     `json:"scopes"`
	Failed []BackupFailure `json:"failed"`
}

// A ScopeCopy describes a scope at the destination of a backup.
type ScopeCopy struct {
	Scope   string `json:"scope"`
	State   string `json:"state" schema:"enum=live|dropped|ended"`
	Version uint64 `json:"version"`
	// Objects and Bytes count the copy's segments and blobs, Sent and SentBytes those
	// that it lacked, and Pruned those that it no longer needs.
	Objects   int   `json:"objects"`
	Bytes     int64 `json:"bytes"`
	Sent      int   `json:"sent"`
	SentBytes int64 `json:"sent_bytes"`
	Pruned    int   `json:"pruned"`
}

// A BackupFailure is a scope whose backup failed. The destination still has a
// whole copy of it, if it had one before.
type BackupFailure struct {
	Scope   string `json:"scope"`
	Code    Code   `json:"error"`
	Message string `json:"message"`
}

// Backup copies a snapshot of each scope, with all its refs, to another store, on
// which an Engine can then be opened. It sends what is missing, writes the root,
// and prunes the rest. Searches and writes go on meanwhile.
//
// A scope that fails is reported, is no error, and does not stop the others. A copy
// that was written to, or is of another scope, is never replaced. No Engine may
// have the destination open.
func (e *Engine) Backup(ctx context.Context, to storage.Store, b Backup) (BackupReport, error) {
	names := slices.Compact(slices.Sorted(slices.Values(b.Scopes)))
	for _, name := range names {
		if err := CheckScopeName(name); err != nil {
			return BackupReport{}, err
		}
	}
	if len(names) == 0 {
		for name, err := range catalog.Scopes(ctx, e.shared.Scopes.Store, "") {
			if err != nil {
				return BackupReport{}, storageFailure(ctx, "storage failed to list the scopes", err)
			}
			if validScopeName(name) {
				names = append(names, name)
			}
		}
	}
	report := BackupReport{Scopes: []ScopeCopy{}, Failed: []BackupFailure{}}
	for _, name := range names {
		copied, err := (&Scope{engine: e, name: name}).backup(ctx, to, b.Verify)
		failure, known := errors.AsType[*Error](err)
		switch {
		case err == nil:
			report.Scopes = append(report.Scopes, copied)
		case !known || errors.Is(err, registry.ErrClosed):
			return BackupReport{}, err
		default:
			report.Failed = append(report.Failed, BackupFailure{name, failure.Code, failure.Message})
		}
	}
	if len(report.Scopes) > 0 { // An interrupted run may have left half of an object.
		if err := to.Sweep(ctx); err != nil {
			return BackupReport{}, storageFailure(ctx, "the destination failed to remove its unfinished uploads", err)
		}
	}
	return report, nil
}

func storageFailure(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e := errorf(ErrStorage, "%s: %s", what, redact.Error(err))
	e.Cause = err
	return e
}

func (s *Scope) backup(ctx context.Context, to storage.Store, verify bool) (ScopeCopy, error) {
	var result backup.Result
	err := s.maintain(ctx, func(open *registry.Scope, ctx context.Context) (err error) {
		ctx, cancel := s.engine.shared.Scopes.UntilClose(ctx)
		defer cancel()
		result, err = backup.Run(ctx, open.Writer, to, verify)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		return nil
	})
	if err != nil {
		return ScopeCopy{}, err
	}
	return ScopeCopy{
		Scope: s.name, Version: result.Root.Version,
		State:   map[catalog.State]string{catalog.Live: "live", catalog.Dropped: "dropped", catalog.Ended: "ended"}[result.Root.State],
		Objects: len(result.Root.Content()), Bytes: result.Bytes, Sent: result.Sent, SentBytes: result.SentBytes, Pruned: result.Pruned,
	}, nil
}
