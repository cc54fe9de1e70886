package ops

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Process has what belongs to no scope: the configuration, the plugins that it
// declares, and the place in a cluster.
type Process interface {
	Plugins() (wire.Plugins, error)
	Cut(ctx context.Context, c wire.Cut) (wire.CutResult, error)
	Reload(ctx context.Context, _ None) (wire.Reloaded, error)
	Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error)
	// Cluster describes the nodes, and who holds some scopes. It is empty outside a cluster.
	Cluster(scopes []string) wire.Cluster
	NodeState(ctx context.Context, _ None) (wire.NodeState, error)
}

// ScopesQuery asks for a page of the scopes' names.
type ScopesQuery struct {
	// After is exclusive.
	After string `query:"after"`
	// Limit is zero for the default.
	Limit int `query:"limit"`
}

// ClusterQuery names the scopes whose holders are wanted.
type ClusterQuery struct {
	Scopes []string `query:"scopes"`
}

func errUnconfigured(lacks string) error {
	return wire.Errorf(core.ErrInvalid, "this engine has no %s", lacks)
}

func scopes(ctx context.Context, t target, in ScopesQuery) (core.ScopesPage, error) {
	return t.local.Engine.Scopes(ctx, in.After, in.Limit)
}

func mintWithoutKey(context.Context, target, wire.NewToken) (wire.Token, error) {
	return wire.Token{}, errUnconfigured("key with which to sign")
}

func plugins(_ context.Context, t target, _ None) (wire.Plugins, error) {
	if t.local.Process == nil {
		return wire.Plugins{}, nil
	}
	return t.local.Process.Plugins()
}

// processMethod makes a body of a method of Process. lacks says what an engine without
// a Process is missing.
func processMethod[In, Out any](call func(Process, context.Context, In) (Out, error), lacks string) body[In, Out] {
	return func(ctx context.Context, t target, in In) (none Out, _ error) {
		if t.local.Process == nil {
			return none, errUnconfigured(lacks)
		}
		return call(t.local.Process, ctx, in)
	}
}

var backup = processMethod(Process.Backup, "configuration with which to open other storage")

// backupScope makes its one scope's failure the error.
func backupScope(ctx context.Context, t target, in wire.Backup) (none core.ScopeCopy, _ error) {
	if in.Scopes != nil {
		return none, wire.Errorf(core.ErrInvalid, "scopes: the path names the scope; for several, use POST /v1/_backup")
	}
	in.Scopes = []string{t.scope}
	report, err := backup(ctx, t, in)
	switch {
	case err != nil:
		return none, err
	case len(report.Failed) > 0:
		return none, wire.Errorf(report.Failed[0].Code, "%s", report.Failed[0].Message)
	}
	return report.Scopes[0], nil
}

func describeCluster(_ context.Context, t target, in ClusterQuery) (wire.Cluster, error) {
	if len(in.Scopes) > wire.MaxPlacements {
		return wire.Cluster{}, wire.Errorf(core.ErrInvalid, "scopes: has %d names; ask for at most %d at a time", len(in.Scopes), wire.MaxPlacements)
	}
	for _, scope := range in.Scopes {
		if err := core.CheckScopeName(scope); err != nil {
			return wire.Cluster{}, err
		}
	}
	if t.local.Process == nil {
		return wire.Cluster{}, nil
	}
	return t.local.Process.Cluster(in.Scopes), nil
}
