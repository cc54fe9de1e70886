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
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
)

// A loader holds all that a reload can change.
type loader struct {
	opts Options
	host *host.Host
	// reloading lets one reload run at a time, so that the last file read is the one in effect.
	reloading sync.Mutex
	current   atomic.Pointer[loaded]
	keys      access.Keyring
	// reloaded has room for one signal that a reload has succeeded.
	reloaded chan struct{}
	// feeds reconcile with their journals after a reload that may have changed a key.
	feeds *feeds
	// afterReload may be nil. The reloading mutex guards it.
	afterReload func()

	// storage is what a backup copies, and copying has the URL of each that is running.
	storage location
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
	l.current.Store(&loaded{cfg, certificate, time.Now().UTC()})
}

func (l *loader) settings(scope string) core.Settings { return l.current.Load().config.Settings(scope) }

func (l *loader) origins() []string { return l.current.Load().config.Origins }

// reload reads the configuration again, and logs the outcome.
func (l *loader) reload(ctx context.Context) (wire.Reloaded, error) {
	l.reloading.Lock()
	defer l.reloading.Unlock()
	var answer wire.Reloaded
	before := l.current.Load().config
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
		return wire.Reloaded{}, reloadError(err)
	}
	if before.HasKey() || cfg.HasKey() {
		l.feeds.reconcile()
	}
	if l.afterReload != nil {
		l.afterReload()
	}
	l.opts.Logger.Info("reloaded", "changed", answer.Changed)
	answer.NeedsRestart = l.opts.Config.Unreloaded(cfg)
	if len(answer.NeedsRestart) > 0 {
		l.opts.Logger.Warn("some changes need a restart", "tables", answer.NeedsRestart)
	}
	select {
	case l.reloaded <- struct{}{}:
	default:
	}
	return answer, nil
}

// reloadError makes one error of every fault that a reload found, with the first one's code.
func reloadError(err error) error {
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
	return b.loader.current.Load().config.SecretFiles
}
