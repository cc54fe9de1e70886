package node

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"sync/atomic"

	"searchd/cmd/searchd/internal/feed"
	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// feeds implements ops.Feeds. A server's follow their journals in the
// background, and a command's catch a scope up when it is read.
type feeds struct {
	all     []*feed.Feed
	started bool
	// used says that a command has caught a scope up.
	used atomic.Bool
}

func (b *Backend) openFeeds() error {
	b.feeds = &feeds{started: b.opts.serving}
	b.loader.feeds = b.feeds
	if b.opts.temporary {
		return nil
	}
	for i, entry := range b.opts.Config.Feeds {
		j, err := journal.Open(entry.URL, func() *x509.CertPool { return b.loader.current.Load().config.ServiceAuthorities() })
		if err != nil {
			return wire.Errorf(core.ErrInvalid, "%s: feeds[%d].url: %v", b.opts.Config.File, i, err)
		}
		options := feed.Options{Prefix: entry.ScopePrefix, Logger: b.opts.Logger}
		if b.isNode() {
			options.Owns = func(scope string) bool { return b.role(scope) == core.Owner }
		}
		f := feed.New(b.engine, j, options)
		b.feeds.all = append(b.feeds.all, f)
		b.closers = append(b.closers, func() error {
			f.Stop()
			return j.Close()
		})
		if b.opts.serving {
			b.opts.Logger.Info("following", "journal", journal.Redact(entry.URL), "scope_prefix", entry.ScopePrefix)
			b.metrics.WatchFeed(entry.ScopePrefix, f.Stats)
			f.Start()
		}
	}
	return nil
}

// AppliedFeedEvents reports whether a read has had this command apply a journal's events, so
// that it may owe an erasure.
func (b *Backend) AppliedFeedEvents() bool { return b.feeds != nil && b.feeds.used.Load() }

// reconcile has each feed that follows its journal give every partition a pass.
func (fs *feeds) reconcile() {
	for _, f := range fs.all {
		if fs.started {
			f.Reconcile()
		}
	}
}

// retryOverQuota has each feed that follows its journal try again what a quota has stopped.
func (fs *feeds) retryOverQuota() {
	for _, f := range fs.all {
		if fs.started {
			f.RetryOverQuota()
		}
	}
}

func (fs *feeds) of(scope string) *feed.Feed {
	for _, f := range fs.all {
		if f.Follows(scope) {
			return f
		}
	}
	return nil
}

func (fs *feeds) Follows(scope string) bool { return fs.of(scope) != nil }

func (fs *feeds) Coverage(ctx context.Context, scope string) (wire.Coverage, error) {
	c, err := fs.of(scope).Coverage(ctx, scope)
	c.Degraded = c.Degraded && fs.started
	return c, err
}

func (fs *feeds) Search(ctx context.Context, scope string, minPosition uint64, search func() (core.Answer, error)) (answer core.Answer, err error) {
	err = fs.readCaughtUp(ctx, scope, func(f *feed.Feed) (err error) {
		answer, err = f.Search(ctx, scope, minPosition, search)
		return err
	})
	return answer, err
}

func (fs *feeds) Admit(ctx context.Context, scope string) (confirm func(error) error, err error) {
	var ticket feed.Ticket
	err = fs.readCaughtUp(ctx, scope, func(f *feed.Feed) (err error) {
		ticket, err = f.Admit(ctx, scope, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(err error) error { return ticket.Confirm(ctx, err) }, nil
}

// readCaughtUp calls read. For a command it first does the work of the feed, and does
// so again if that or the read finds that the scope needs a rebuild.
func (fs *feeds) readCaughtUp(ctx context.Context, scope string, read func(*feed.Feed) error) error {
	const attempts = 3
	f := fs.of(scope)
	if fs.started {
		return read(f)
	}
	fs.used.Store(true)
	for attempt := 1; ; attempt++ {
		// A failure of the journal, or damage, is left to the read to explain.
		if e, ok := errors.AsType[*core.Error](f.CatchUp(ctx, scope)); ok && !needsRebuild(e) {
			return e
		}
		err := read(f)
		e, ok := errors.AsType[*core.Error](err)
		if !ok || !needsRebuild(e) || attempt == attempts {
			return err
		}
	}
}

func needsRebuild(e *core.Error) bool {
	return e.Code == core.ErrCorrupt || slices.Contains([]string{feed.Corrupt, feed.Rebuilding, core.ReasonOtherKey, "stale_analysis"}, e.Reason)
}
