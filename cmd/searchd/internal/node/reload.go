package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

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
	// running ends when the process begins to stop, and ends any reload.
	running context.Context
	// reloading lets one reload run at a time, so that the last file read is the one in effect.
	reloading *semaphore.Weighted
	current   atomic.Pointer[loaded]
	keys      access.Keyring
	// reloaded has room for one signal that a reload has succeeded.
	reloaded chan struct{}
	// feeds reconcile with their journals after a reload that may have changed a key or a quota.
	feeds *feeds

	// mu guards the next two, and the reading of the configuration. No compiling holds it.
	mu sync.Mutex
	// underWay is the reload whose turn it is, or nil.
	underWay *attempt
	engine   *core.Engine
	// afterReload may be nil.
	afterReload func()

	// storage is what a backup copies, and copying has the URL of each that is running.
	storage location
	copying sync.Map
}

// An attempt is one try at a reload, which may have to compile for a long time.
type attempt struct {
	// plugins is the fingerprint of those that it loads.
	plugins   string
	interrupt context.CancelCauseFunc
}

var (
	errOutdated = errors.New("the plugins have changed since the reload began")
	errStopping = wire.Errorf(core.ErrBusy, "the server is stopping, and will read its configuration when it starts")
)

type loaded struct {
	config *config.Config
	// certificate is nil without TLS.
	certificate *tls.Certificate
	at          time.Time
}

// newLoader checks a server's modules, so that a bad one shows at its start and not in a request.
// A command loads only those that it comes to use.
func newLoader(ctx context.Context, opts Options, plugins *host.Host) (*loader, error) {
	if opts.serving {
		if err := plugins.Check(ctx, opts.Config.Uses()); err != nil {
			return nil, err
		}
	}
	l := &loader{opts: opts, host: plugins, running: ctx, reloading: semaphore.NewWeighted(1), reloaded: make(chan struct{}, 1)}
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

// reload reads the configuration again, and logs the outcome. It does not wait for an
// earlier one to compile a module that is no longer wanted: that one starts again.
func (l *loader) reload(ctx context.Context) (wire.Reloaded, error) {
	l.interruptOutdated()
	for {
		answer, err := l.tryReload(ctx)
		if errors.Is(err, errOutdated) {
			continue
		}
		if err != nil {
			// A plugin's message can hold no document here, since it has seen none.
			l.opts.Logger.Error("cannot reload, so nothing has changed", "error", err)
			return wire.Reloaded{}, reloadError(err)
		}
		return answer, nil
	}
}

func (l *loader) tryReload(ctx context.Context) (answer wire.Reloaded, _ error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer context.AfterFunc(l.running, func() { interrupt(errStopping) })()
	if err := l.reloading.Acquire(ctx, 1); err != nil {
		return answer, context.Cause(ctx)
	}
	defer l.end()
	before := l.current.Load().config
	var certificate *tls.Certificate
	cfg, err := l.begin(interrupt)
	if err == nil {
		certificate, err = l.nextCertificate(cfg)
	}
	if err == nil {
		uses := cfg.Uses()
		uses.Storage = l.opts.Config.Uses().Storage
		answer.Changed, err = l.host.Reload(ctx, cfg.HostPlugins(), uses, func() { l.apply(cfg, certificate) })
	}
	if err != nil {
		return answer, cmp.Or(context.Cause(ctx), err)
	}
	if before.HasKey() || cfg.HasKey() {
		l.feeds.reconcile()
	}
	l.feeds.retryOverQuota()
	if cfg.NamesSearchable() {
		l.engine.SettingsChanged()
	}
	l.mu.Lock()
	if l.afterReload != nil {
		l.afterReload()
	}
	l.mu.Unlock()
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

// begin reads the configuration, for an attempt that has the turn.
func (l *loader) begin(interrupt context.CancelCauseFunc) (*config.Config, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cfg, err := l.opts.Reread()
	if err == nil {
		l.underWay = &attempt{pluginFingerprint(cfg), interrupt}
	}
	return cfg, err
}

// end passes the turn on.
func (l *loader) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.underWay = nil
	l.reloading.Release(1)
}

// interruptOutdated stops the attempt under way, if it loads other plugins than are declared
// now. One that loads the same goes on, or frequent reloads could keep it from ever ending.
func (l *loader) interruptOutdated() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.underWay == nil {
		return
	}
	cfg, err := l.opts.Reread()
	if err != nil || pluginFingerprint(cfg) != l.underWay.plugins {
		l.underWay.interrupt(errOutdated)
	}
}

// pluginFingerprint changes when a plugin's declaration or its module's file does.
func pluginFingerprint(cfg *config.Config) string {
	plugins := cfg.HostPlugins()
	text := fmt.Sprint(plugins)
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		if info, err := os.Stat(plugins[name].Module); err == nil {
			text += fmt.Sprintln(info.Size(), info.ModTime())
		}
	}
	return text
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
