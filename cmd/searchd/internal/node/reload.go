package node

import (
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/feed"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
)

// A loader holds all that a reload can change.
type loader struct {
	opts Options
	host *host.Host
	// one lets one reload run at a time, so that the last file read is the one in effect.
	one  sync.Mutex
	now  atomic.Pointer[loaded]
	keys access.Keyring
	// reloaded has room for one signal that a reload has succeeded.
	reloaded chan struct{}
	// feeds are swept after a reload that may have changed a key.
	feeds []*feed.Feed
	// tell, unless nil, is called after a reload. The mutex guards it.
	tell func()

	// storage is what a backup copies, and copying has the URL of each that is running.
	storage place
	copying sync.Map
}

type loaded struct {
	config *config.Config
	// certificate is nil without TLS.
	certificate *tls.Certificate
	at          time.Time
}

// newLoader checks the modules that plugins declares.
func newLoader(ctx context.Context, opts Options, plugins *host.Host) (*loader, error) {
	if err := plugins.Check(ctx, opts.Config.Uses()); err != nil {
		return nil, err
	}
	l := &loader{opts: opts, host: plugins, reloaded: make(chan struct{}, 1)}
	certificate, err := l.nextCertificate(opts.Config)
	if err != nil {
		return nil, err
	}
	l.apply(opts.Config, certificate)
	return l, nil
}

// apply puts a configuration into effect, at the instant when its plugins are.
// Whatever else is to follow the file joins here. It cannot fail: what may be
// wrong is for config.Load to refuse.
func (l *loader) apply(cfg *config.Config, certificate *tls.Certificate) {
	l.keys.Set(accessKeys(cfg))
	l.now.Store(&loaded{cfg, certificate, time.Now().UTC()})
}

func (l *loader) settings(scope string) core.Settings { return l.now.Load().config.Settings(scope) }

func (l *loader) origins() []string { return l.now.Load().config.Origins }

// reload reads the configuration again, and logs the outcome.
func (l *loader) reload(ctx context.Context) (wire.Reloaded, error) {
	l.one.Lock()
	defer l.one.Unlock()
	var answer wire.Reloaded
	before := l.now.Load().config
	var certificate *tls.Certificate
	cfg, err := l.opts.Reread()
	if err == nil {
		certificate, err = l.nextCertificate(cfg)
	}
	if err == nil {
		uses := cfg.Uses()
		uses.Storage = l.opts.Config.Uses().Storage
		answer.Changed, err = l.host.Reload(ctx, cfg.HostPlugins(), uses, func() { l.apply(cfg, certificate) })
	}
	if err != nil {
		// A plugin's message can hold no document here, since it has seen none.
		l.opts.Logger.Error("cannot reload, so nothing has changed", "error", err)
		return wire.Reloaded{}, refusal(err)
	}
	if before.HasKey() || cfg.HasKey() {
		for _, f := range l.feeds {
			f.Reconcile()
		}
	}
	if l.tell != nil {
		l.tell()
	}
	l.opts.Logger.Info("reloaded", "changed", answer.Changed)
	if answer.NeedsRestart = l.opts.Config.Unreloaded(cfg); len(answer.NeedsRestart) > 0 {
		l.opts.Logger.Warn("some changes need a restart", "tables", answer.NeedsRestart)
	}
	select {
	case l.reloaded <- struct{}{}:
	default:
	}
	return answer, nil
}

// refusal makes one error of every fault that a reload found, with the first one's code.
func refusal(err error) error {
	e := wire.Errorf(core.ErrInvalid, "nothing was reloaded: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	if first, ok := errors.AsType[*core.Error](err); ok {
		e.Code = first.Code
	}
	return e
}

// Reloaded tells one receiver that a reload has succeeded in this process.
func (b *Backend) Reloaded() <-chan struct{} {
	if b.loader == nil {
		return nil
	}
	return b.loader.reloaded
}

// SecretFiles returns those of the last reload, if this process holds the storage.
func (b *Backend) SecretFiles() []string {
	if b.loader == nil {
		return nil
	}
	return b.loader.now.Load().config.SecretFiles
}
