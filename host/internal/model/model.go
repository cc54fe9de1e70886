// Package model owns what a plugin needs to run a model: the files that its options
// grant, the weights that all its instances share, and the imports that reach them.
//
// These always hold:
//
//  1. A download holds no instance, does not count against a call's timeout, and outlasts its caller.
//  2. A weights file that is cut short while mapped fails only the calls that use it.
//  3. Work that is not urgent yields the processor between kernels.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"searchd/core"
	"searchd/host/internal/model/hub"
	"searchd/host/internal/model/tensors"
	"searchd/host/internal/runtime"
)

const (
	// maxFetches bounds the files that one call may have downloaded.
	maxFetches = 64
	// bulkReserve is how many other scopes may do bulk work while every core is busy.
	bulkReserve = 2
	// remoteBulk is the most that a plugin which may use HTTP gets by default. An endpoint's
	// capacity does not grow with this machine's cores.
	remoteBulk = 4
)

// A Model serves all instances of one plugin. It is safe for concurrent use.
type Model struct {
	// Bulk has a slot for each call in flight that works on documents.
	Bulk *runtime.Limiter
	// Searches has one for each call that a search waits for. It is nil unless the plugin has a Concurrency.
	Searches *runtime.Limiter

	textsLimit, bytesLimit batchLimit

	plugin   *runtime.Plugin
	progress func(file string, done, total int64)
	weights  *tensors.Weights
	workers  sync.Pool // of *tensors.Worker
	poller   poller

	// Downloads run under background, and each holds a read lock for Close to wait on.
	background context.Context
	cancel     context.CancelFunc
	fetching   singleflight.Group
	downloads  sync.RWMutex

	mu    sync.Mutex
	files *modelFiles
}

// New returns a Model that has opened nothing yet. progress, unless nil, follows
// each download.
func New(p *runtime.Plugin, progress func(file string, done, total int64)) *Model {
	m := &Model{plugin: p, progress: progress, Bulk: runtime.NewLimiter(goruntime.GOMAXPROCS(0), bulkReserve)}
	if m.mayUseHTTP() {
		m.Bulk = runtime.NewLimiter(cmp.Or(p.Concurrency, min(m.Bulk.Shared, remoteBulk)), 0)
	}
	if p.Concurrency > 0 {
		m.Searches = runtime.NewLimiter(p.Concurrency, 0)
	}
	m.background, m.cancel = context.WithCancel(context.Background())
	m.weights = tensors.NewWeights(m.open)
	m.workers.New = func() any { return &tensors.Worker{Weights: m.weights} }
	return m
}

func (m *Model) mayUseHTTP() bool { return len(m.plugin.AllowHosts) > 0 }

// Close must follow the last call.
func (m *Model) Close() error {
	m.cancel()
	m.downloads.Lock()
	defer m.downloads.Unlock()
	m.poller.close()
	return m.weights.Close()
}

// A Call is a call that may use Imports. Its State must embed it.
type Call struct {
	runtime.Call
	// Urgent marks work that a search waits for.
	Urgent bool

	model  *Model
	worker *tensors.Worker
	// missingFile is the file for whose download the call was ended.
	missingFile string
}

func (c *Call) modelCall() *Call { return c }

// callOf also serves searchd_init, which has the State of the call that needs the instance.
func callOf(c *runtime.Call) *Call { return c.State.(interface{ modelCall() *Call }).modelCall() }

// Run makes the call that newCall returns. A guest that asks for a file that is not
// cached is stopped, and gets a new call once the file is there.
func (m *Model) Run(ctx context.Context, newCall func() *Call) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	worker := m.workers.Get().(*tensors.Worker)
	defer m.workers.Put(worker)
	for fetches := 0; ; fetches++ {
		c := newCall()
		c.model, c.worker = m, worker
		err := m.plugin.Run(ctx, &c.Call)
		if !errors.Is(err, hub.ErrNotCached) {
			return err
		}
		if fetches == maxFetches {
			return m.plugin.Failed("it asked for more than %d files of its model", maxFetches)
		}
		if err := m.fetch(ctx, c.missingFile); err != nil {
			return err
		}
	}
}

// fetch waits for a download that all callers share, and that goes on if they give up.
func (m *Model) fetch(ctx context.Context, file string) error {
	download := m.fetching.DoChan(file, func() (any, error) {
		m.downloads.RLock()
		defer m.downloads.RUnlock()
		files, err := m.findFiles()
		if err != nil || m.background.Err() != nil {
			return nil, err
		}
		return nil, files.repo.Fetch(m.background, file)
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case result := <-download:
		if m.background.Err() != nil {
			return runtime.ErrClosed
		} else if result.Err != nil {
			return m.unavailable(result.Err)
		}
		return nil
	}
}

// Argument finds the named arguments that every kind with a model has.
func (m *Model) Argument(key string) (string, bool) {
	switch key {
	case "model":
		if files, err := m.findFiles(); err == nil {
			return files.Name, true
		}
	case "batch_limit.texts":
		return m.textsLimit.argument(time.Now())
	case "batch_limit.bytes":
		return m.bytesLimit.argument(time.Now())
	}
	return "", false
}

// Digest identifies the weights that have been opened so far, or is "" for none.
func (m *Model) Digest() (string, error) {
	digest, err := m.weights.Digest(m.sum)
	if err != nil {
		return "", m.unavailable(err)
	}
	return digest, nil
}

// yield lets searches run between two kernels, since Go seldom manages to preempt
// assembly. While a core is idle, that one polls the network, so this one need not.
func (m *Model) yield() {
	if m.Bulk.Full() {
		m.poller.yield()
	} else {
		goruntime.Gosched()
	}
}

// findFiles finds the files that the options grant. It runs only once a guest
// asks, since to a remote embedder the option model means something else.
func (m *Model) findFiles() (*modelFiles, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files == nil {
		settings, options := hub.FromEnv(os.Getenv), m.plugin.Options
		settings.Progress = m.progress
		files, err := findFiles(options[m.filesOption()], options["revision"], settings)
		if err != nil {
			return nil, err
		}
		m.files = files
	}
	return m.files, nil
}

// filesOption names the option that grants files. An endpoint has the model, so its plugin
// needs at most a tokeniser.
func (m *Model) filesOption() string {
	if m.mayUseHTTP() && m.plugin.Options["tokeniser"] != "" {
		return "tokeniser"
	}
	return "model"
}

func (m *Model) open(file string) (*os.File, int64, error) {
	files, err := m.findFiles()
	if err != nil {
		// The error is not wrapped, so that a missing folder cannot pass for a missing file.
		return nil, 0, errors.New(err.Error())
	}
	return files.Open(file)
}

func (m *Model) sum(file string) (string, error) {
	files, err := m.findFiles()
	if err != nil {
		return "", err
	}
	return files.SHA256(file)
}

// unavailable is the error for files that cannot be had. Its advice names the option that grants them.
func (m *Model) unavailable(cause error) error {
	option := m.filesOption()
	return m.cannotGet(option, strings.ReplaceAll(cause.Error(), "the option model", "the option "+option))
}

func (m *Model) cannotGet(option, why string) error {
	return &core.Error{
		Code:    core.ErrEmbedderUnavailable,
		Message: fmt.Sprintf("%s %q cannot get the %s %q: %s", m.plugin.Kind.Name, m.plugin.Name, option, m.plugin.Options[option], runtime.Printable(why)),
	}
}
