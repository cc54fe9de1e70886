package service

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Copier is a Loader that can also open other storage, and back an engine up to it.
type Copier interface {
	Copy(ctx context.Context, from *core.Engine, b wire.Backup) (core.BackupReport, error)
}

func (l local) Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error) {
	copier, ok := l.Loader.(Copier)
	if !ok {
		return core.BackupReport{}, wire.Errorf(core.ErrInvalid, "this engine has no configuration with which to open other storage")
	}
	return copier.Copy(ctx, l.engine, b)
}

func (r *remote) Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error) {
	return ask[core.BackupReport](ctx, r, call{"POST", "", "/_backup", b, false})
}
