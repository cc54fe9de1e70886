// Package service names what can be asked of searchd, so that a command works
// the same on storage that it opened itself and through a running server.
// Both report failures as *core.Error.
package service

import (
	"context"
	"iter"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Status is a scope's status, with the server's Indexing of it if any.
type Status = wire.Status

// Progress says how far the indexing of files has come.
type Progress = wire.Progress

// Service is implemented over an engine and over HTTP.
type Service interface {
	Loader
	Referrer
	Reindexer
	// Scopes takes 0 for the default limit.
	Scopes(ctx context.Context, after string, limit int) (core.ScopesPage, error)
	Upsert(ctx context.Context, scope string, u core.Upsert) (core.UpsertResult, error)
	Delete(ctx context.Context, scope string, d core.Delete) (core.DeleteResult, error)
	Batch(ctx context.Context, scope string, b core.Batch) (core.BatchResult, error)
	// PutFile writes a file of any format, and all of its records, in one commit.
	PutFile(ctx context.Context, scope string, f wire.File) (wire.FileResult, error)
	Known(ctx context.Context, scope string, hashes []string) ([]string, error)
	Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error)
	Source(ctx context.Context, scope, id string) (core.Upsert, error)
	Export(ctx context.Context, scope string) iter.Seq2[core.Upsert, error]
	Changes(ctx context.Context, scope string, q core.ChangesQuery) (core.ChangesPage, error)
	Timeline(ctx context.Context, scope string) ([]core.Commit, error)
	// Compact returns the status that it leaves.
	Compact(ctx context.Context, scope string) (Status, error)
	Status(ctx context.Context, scope string) (Status, error)
	Search(ctx context.Context, scope string, q core.Query) (core.Answer, error)
	// SearchScopes searches main of several scopes as if they were one.
	SearchScopes(ctx context.Context, q core.JointQuery) (core.JointAnswer, error)
	Check(ctx context.Context, scope string, c core.Check) (core.CheckReport, error)
	Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error)
	Drop(ctx context.Context, scope string) (dropped bool, err error)
	End(ctx context.Context, scope string) (dropped bool, err error)
}
