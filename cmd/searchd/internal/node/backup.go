package node

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

func (p process) Backup(ctx context.Context, b wire.Backup) (report core.BackupReport, err error) {
	l := p.loader
	for _, scope := range b.Scopes {
		if err := core.CheckScopeName(scope); err != nil {
			return report, err
		}
	}
	where, err := l.opts.Config.Destination(b)
	if err != nil {
		return report, wire.Errorf(core.ErrInvalid, "%v", err)
	}
	if _, running := l.copying.LoadOrStore(where.URL, true); running {
		return report, wire.Errorf(core.ErrBusy, "a backup to this destination is running already; wait for it")
	}
	defer l.copying.Delete(where.URL)

	to, err := l.openDestination(ctx, where)
	if err != nil {
		return report, destinationFailure(ctx, err)
	}
	if closer, ok := to.(io.Closer); ok {
		defer closer.Close() // All that was written is durable.
	}
	labels := labelsOf(nil, where.URL)
	if where.Remote() {
		labels = labelsOf(to, "")
		if err := l.testDestination(ctx, to); err != nil {
			return report, destinationFailure(ctx, err)
		}
	}
	if report, err = p.engine.Backup(ctx, to, core.Backup{Scopes: b.Scopes, Verify: b.Verify}); err != nil || len(report.Scopes) == 0 {
		return report, err
	}
	// A label's name does not tell its scope, so only a whole copy replaces any.
	whole := len(b.Scopes) == 0 && len(report.Failed) == 0
	if err := copyLabels(ctx, l.storage, labels, whole); err != nil {
		return report, wire.Errorf(core.ErrStorage, "the scopes were copied, but not the folders' labels: %v; run the backup again", err)
	}
	return report, nil
}

func (l *loader) openDestination(ctx context.Context, where config.Storage) (storage.Store, error) {
	if where.Remote() {
		opts := l.opts
		opts.Config = l.current.Load().config
		return openRemote(ctx, opts, where)
	}
	if within(where.URL, l.storage.home) || within(l.storage.home, where.URL) {
		return nil, wire.Errorf(core.ErrInvalid, "the destination is the storage or its cache, or one lies inside the other; choose a directory apart from %s", l.storage.home)
	}
	if _, err := os.Stat(filepath.Join(where.URL, cacheMarkerFile)); err == nil {
		return nil, wire.Errorf(core.ErrInvalid, "the destination is the cache of a bucket; choose another directory")
	}
	return dir.Open(where.URL)
}

// testDestination refuses the storage itself, and a store that does not answer.
func (l *loader) testDestination(ctx context.Context, to storage.Store) error {
	if name := (location{remote: to}).storeName(); name != "" && name == l.storage.storeName() {
		return wire.Errorf(core.ErrInvalid, "the destination is the storage itself; choose another")
	}
	return awaitAnswer(ctx, to)
}

func destinationFailure(ctx context.Context, err error) error {
	if _, known := errors.AsType[*core.Error](err); known || ctx.Err() != nil {
		return err
	}
	if _, held := errors.AsType[*dir.HeldError](err); held {
		return wire.Errorf(core.ErrBusy, "another searchd is using the destination; stop it, or choose another directory")
	}
	code := core.ErrStorage
	if isConfigurationFault(err) {
		code = core.ErrInvalid
	}
	// A store's advice names the storage's variables.
	return wire.Errorf(code, "cannot use the destination: %s", strings.ReplaceAll(err.Error(), "SEARCH_STORAGE_", "SEARCH_BACKUP_"))
}

// within reports whether path is folder or lies below it, through any links.
func within(path, folder string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return false
	}
	if path, err = filepath.Abs(path); err != nil {
		return false
	}
	for ; ; path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
