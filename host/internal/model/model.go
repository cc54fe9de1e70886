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
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"sync"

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
)

// A Model serves all instances of one plugin. It is safe for concurrent use.
type Model struct {
	// Bulk has a slot for each call in flight that works on documents.
	Bulk *runtime.Limiter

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
	m.background, m.cancel = context.WithCancel(context.Background())
	m.weights = tensors.NewWeights(m.open)
	m.workers.New = func() any { return &tensors.Worker{Weights: m.weights} }
	return m
}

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

// Name returns the model's name, or false if its files cannot be found.
func (m *Model) Name() (string, bool) {
	files, err := m.findFiles()
	if err != nil {
		return "", false
	}
	return files.Name, true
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
		files, err := findFiles(options["model"], options["revision"], settings)
		if err != nil {
			return nil, err
		}
		m.files = files
	}
	return m.files, nil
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

func (m *Model) unavailable(cause error) error {
	return &core.Error{
		Code:    core.ErrEmbedderUnavailable,
		Message: fmt.Sprintf("%s %q cannot get the model %q: %s", m.plugin.Kind.Name, m.plugin.Name, m.plugin.Options["model"], runtime.Printable(cause.Error())),
	}
}
