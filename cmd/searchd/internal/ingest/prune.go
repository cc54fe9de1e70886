package ingest

import (
	"context"
	"errors"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

var errEmpty = errors.New("it has no files now, so its sources were kept; add --force to delete them")

// prune deletes the folder's sources that are gone.
func (p *pass) prune(ctx context.Context, l *listing, summary *Summary) (err error) {
	w, awaited := newWriter(ctx, p.Options, wire.Progress{}), map[fingerprint]bool{}
	whole := l.only == nil && len(l.unreadable) == 0
	for id, listErr := range p.lost(ctx, l) {
		if listErr != nil {
			err = listErr
			break
		}
		named := func(name string) bool { return p.tracker.ComesFrom(id, l.id(name)) }
		if l.only != nil && !slices.ContainsFunc(l.only, named) {
			continue
		}
		if mount := l.missingMountOf(id); mount != "" && !p.Force {
			awaited[fingerprintOf(mount)] = true
			p.fail(w, mount, filepath.Join(l.name, strings.TrimPrefix(mount, l.id(""))), errUnmounted)
			continue
		}
		// An unmounted disk looks just like a folder that was emptied.
		if l.only == nil && len(l.files) == 0 && !p.Force {
			p.fail(w, l.id(""), l.name, errEmpty)
			whole = false
			break
		}
		if err = w.add(item{op: core.Op{Delete: &core.Delete{Source: id}}, file: id}, 0); err != nil {
			break
		}
	}
	pruned, err := w.finish(err)
	summary.Deleted += pruned.Deleted
	summary.Skipped += pruned.Skipped
	if err == nil && whole { // A missing mount that has no sources left is forgotten.
		maps.DeleteFunc(l.mounts, func(mount fingerprint, _ bool) bool { return l.missing[mount] && !awaited[mount] })
	}
	return err
}

// lost yields the folder's sources that its files no longer have. A first pass need not list all that it has just written.
func (p *pass) lost(ctx context.Context, l *listing) iter.Seq2[string, error] {
	if l.hadNoSources {
		return func(func(string, error) bool) {}
	}
	return p.tracker.Lost(ctx, l.id(""))
}
