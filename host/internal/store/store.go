// Package store adapts a storage plugin to storage.Store. These always hold:
//
//  1. Only a status that the guest returned makes a failed write's outcome certain.
//  2. A guest never sees the end of a body that its caller did not finish.
//  3. A call that waits for its caller holds up no other call, and is off the clock.
package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"searchd/core"
	"searchd/core/storage"
	"searchd/host/internal/runtime"
	"searchd/host/internal/store/folder"
)

const (
	getEntry    = "searchd_get"
	createEntry = "searchd_create"
	listEntry   = "searchd_list"
	deleteEntry = "searchd_delete"
	sweepEntry  = "searchd_sweep"

	// maxKeys bounds the keys that one call lists or deletes.
	maxKeys = 1000
)

// The statuses of a storage plugin. Any other but 0 is an unknown outcome.
const (
	statusUnknown = iota + 1
	statusNotFound
	statusExists
	statusFull
	statusRefused
	statusMisconfigured
)

// ErrMisconfigured marks a failure that waiting will not cure.
var ErrMisconfigured = errors.New("the storage plugin is misconfigured")

// Kind declares what a storage plugin exports and imports.
var Kind = &runtime.Kind{
	Name:    "storage plugin",
	Entries: []string{getEntry, createEntry, listEntry, deleteEntry, sweepEntry},
	Imports: slices.Concat(objectImports, fileImports, runtime.HTTPImports),
	Memory:  128 << 20,
	Timeout: time.Minute,
	// The pool never makes a call wait, since an admission has let it in first.
	SpareInstances:   maxOpenCalls,
	KeepWarm:         32 << 20,
	Nondeterministic: true,
}

// A store is a storage plugin with a prefix for its keys.
type store struct {
	plugin *runtime.Plugin
	// prefix is empty, or ends in a slash.
	prefix string
	*shared
}

// shared is what all stores of one plugin have in common.
type shared struct {
	admission admission
	// folder is nil if none is granted.
	folder *folder.Folder
}

// New returns the store of a plugin of this Kind, which keeps its objects below
// prefix. That is empty, or a valid key and a slash.
func New(p *runtime.Plugin, prefix string) (storage.Store, error) {
	common, err := runtime.Shared(p, func() *shared {
		common := &shared{admission: admission{slots: make(chan struct{}, MaxWorkingCalls)}}
		if p.Folder != "" {
			common.folder = folder.At(p.Folder)
		}
		return common
	})
	if err != nil {
		return nil, err
	}
	return &store{p, prefix, common}, nil
}

// Name implements storage.Named. The options and the folder say which place a
// plugin uses, so they count, and a new build or a new password does not.
func (s *store) Name() string {
	return fmt.Sprintf("plugin://%s/%s#%s", s.plugin.Name, s.prefix, s.plugin.HashWithOptions(strconv.Quote(s.plugin.Folder)))
}

// Load fetches and compiles the plugin, which the first call would otherwise wait for.
func (s *store) Load(ctx context.Context) error { return s.plugin.Load(ctx) }

// List implements storage.Store.
func (s *store) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	var found []storage.Object
	if after != "" {
		after = s.prefix + after
	}
	for len(found) < limit {
		k := s.newCall(listEntry, "")
		k.limit = min(limit-len(found), maxKeys)
		k.args = map[string]string{"prefix": s.prefix + prefix, "after": after, "limit": strconv.Itoa(k.limit)}
		if err := k.run(ctx); err != nil {
			return nil, err
		}
		for _, o := range k.objects {
			after = o.Key
			found = append(found, storage.Object{Key: o.Key[len(s.prefix):], Size: o.Size})
		}
		if len(k.objects) < k.limit {
			break
		}
	}
	return found, nil
}

// Delete implements storage.Store.
func (s *store) Delete(ctx context.Context, keys ...string) error {
	if err := s.checkKeys(keys...); err != nil {
		return err
	}
	for batch := range slices.Chunk(keys, maxKeys) {
		k := s.newCall(deleteEntry, "")
		k.Input = s.prefix + strings.Join(batch, "\n"+s.prefix) + "\n"
		if err := k.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Sweep implements storage.Store.
func (s *store) Sweep(ctx context.Context) error {
	k := s.newCall(sweepEntry, "")
	k.args["prefix"] = s.prefix
	return k.run(ctx)
}

func (s *store) checkKeys(keys ...string) error {
	for _, key := range keys {
		if !folder.ValidPath(s.prefix + key) {
			return fmt.Errorf("%q is not a storage key", key)
		}
	}
	return nil
}

// A storeCall is one call of a storage plugin.
type storeCall struct {
	runtime.Call
	store *store
	args  map[string]string
	// working says that the call holds one of the admission's slots.
	working bool

	// limit and objects are for a listing.
	limit   int
	objects []storage.Object
	// body is for a Get or a Create.
	body  *body
	files [maxFiles]*openFile
}

func (s *store) newCall(entry, key string) *storeCall {
	k := &storeCall{store: s, args: map[string]string{}}
	k.Entry, k.State = entry, k
	k.Arg = func(name string) (string, bool) {
		value, ok := k.args[name]
		return value, ok
	}
	if key != "" {
		k.args["key"], k.Scope = s.prefix+key, scopeOf(key)
	}
	return k
}

// scopeOf returns whose bytes an object holds: see "Layout" in docs/storage.md.
func scopeOf(key string) string {
	top, rest, _ := strings.Cut(key, "/")
	if top != "roots" && top != "data" {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return strings.TrimSuffix(name, "!")
}

// run makes the call, and marks its error with what is certain of the outcome.
func (k *storeCall) run(ctx context.Context) error {
	defer k.closeFiles()
	if err := k.store.admission.enter(ctx, k); err != nil {
		return markedError{err, []error{storage.ErrRefused}}
	}
	defer k.store.admission.leave(k)

	err := k.store.plugin.Run(ctx, &k.Call)
	var marks []error
	began, status := k.Outcome()
	switch creating := k.Entry == createEntry; {
	case err == nil:
		return nil
	case !began && errors.Is(err, core.ErrPluginFailed), status == statusMisconfigured:
		marks = []error{storage.ErrRefused, ErrMisconfigured}
	case !began, creating && status == statusRefused:
		marks = []error{storage.ErrRefused}
	case creating && status == statusFull:
		marks = []error{storage.ErrFull}
	// These two are answers, and no failure of the plugin.
	case creating && status == statusExists:
		return fmt.Errorf("%s: %w", k.args["key"], storage.ErrExists)
	case k.Entry == getEntry && status == statusNotFound && k.body.moved == 0:
		return fmt.Errorf("%s: %w", k.args["key"], storage.ErrNotFound)
	}
	return markedError{err, marks}
}

// A markedError has its cause's message, and also matches its marks in errors.Is.
type markedError struct {
	cause error
	marks []error
}

func (e markedError) Error() string   { return e.cause.Error() }
func (e markedError) Unwrap() []error { return append([]error{e.cause}, e.marks...) }

var objectImports = []runtime.Import{
	runtime.During(createEntry, "body_read", "ii", "i", func(k *storeCall, stack []uint64) {
		stack[0] = uint64(k.readBody(k.Bytes(stack[0], stack[1])))
	}),
	runtime.During(getEntry, "body_write", "ii", "i", func(k *storeCall, stack []uint64) {
		wanted := k.writeBody(k.Bytes(stack[0], stack[1]))
		stack[0] = 0
		if !wanted {
			stack[0] = runtime.MinusOne
		}
	}),
	runtime.During(listEntry, "object", "iiI", "", func(k *storeCall, stack []uint64) {
		o := storage.Object{Key: k.Text("a key", folder.MaxPath, stack[0], stack[1]), Size: int64(stack[2])}
		switch {
		case len(k.objects) == k.limit:
			k.Refuse("it listed more than the %d objects that were asked for", k.limit)
		case !folder.ValidPath(o.Key) || o.Size < 0:
			k.Refuse("it listed %q with the size %d, which cannot be an object", o.Key, o.Size)
		case !strings.HasPrefix(o.Key, k.args["prefix"]) || o.Key <= k.args["after"]:
			k.Refuse("it listed %q, which was not asked for", o.Key)
		}
		k.objects = append(k.objects, o)
	}),
}

const (
	// MaxWorkingCalls bounds the calls that are not waiting for their callers.
	MaxWorkingCalls = 32
	maxOpenCalls    = 1024
)

// An admission bounds the calls of one storage plugin. A call that waits for its
// caller, to take or give a body, keeps its instance but gives up its slot. So a
// call only ever waits for calls that are working, and no number of open streams
// can deadlock: past maxOpenCalls, a call fails at once.
type admission struct {
	slots chan struct{}
	open  atomic.Int32
}

func (a *admission) enter(ctx context.Context, k *storeCall) error {
	select {
	case a.slots <- struct{}{}:
		k.working = true
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.open.Add(1) > maxOpenCalls {
		a.leave(k)
		return k.store.plugin.Failed("%d of its objects are open already: try again", maxOpenCalls)
	}
	return nil
}

func (a *admission) leave(k *storeCall) {
	a.open.Add(-1)
	if k.working {
		<-a.slots
	}
}

// awaitCaller runs wait without a slot and off the clock, and then starts the
// timeout anew. So the timeout bounds a stall, and not the size of an object.
func (k *storeCall) awaitCaller(wait func()) {
	k.WithoutTimeout(func() {
		slots := k.store.admission.slots
		<-slots
		k.working = false
		wait()
		select {
		case slots <- struct{}{}:
			k.working = true
		case <-k.Stopped():
			panic(runtime.ErrStopped)
		}
	})
}
