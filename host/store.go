package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"searchd/core"
	"searchd/core/storage"
	"searchd/host/internal/folder"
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

// ErrStoreMisconfigured marks a failure of a storage plugin that waiting will
// not cure, such as a wrong key or a module that cannot be loaded.
var ErrStoreMisconfigured = errors.New("the storage plugin is misconfigured")

var storeKind = &kind{
	name:    "storage plugin",
	entries: []string{getEntry, createEntry, listEntry, deleteEntry, sweepEntry},
	imports: slices.Concat(storeImports, fileImports, httpImports),
	memory:  128 << 20,
	timeout: time.Minute,
	// The pool never makes a call wait: see traffic.
	spare:     maxOpenCalls,
	keepWarm:  32 << 20,
	realWorld: true,
}

// A store is a storage plugin with a prefix for its keys.
type store struct {
	plugin *plugin
	// prefix is empty, or ends in a slash.
	prefix string
	*storeShared
}

// storeShared is what all stores of one plugin have in common.
type storeShared struct {
	traffic *traffic
	// folder is nil if none is granted.
	folder *folder.Folder
}

// Store returns the storage plugin name, keeping its objects below prefix, which
// is empty or has the form of a key. It calls nothing yet. The store is a
// storage.Named, and works until the Host is closed.
func (h *Host) Store(name, prefix string) (storage.Store, error) {
	if prefix != "" {
		if !folder.ValidPath(prefix) {
			return nil, invalid(`%q cannot be a prefix of keys: use printable ASCII, with no part between slashes that is empty or starts with "."`, prefix)
		}
		prefix += "/"
	}
	p, err := h.plugin(name, storeKind)
	if err != nil {
		return nil, err
	}
	return &store{p, prefix, share(p, func() *storeShared {
		shared := &storeShared{traffic: newTraffic()}
		if p.decl.Folder != "" {
			shared.folder = folder.At(p.decl.Folder)
		}
		return shared
	})}, nil
}

// Name implements storage.Named. The options and the folder say which place a
// plugin uses, so they count, and a new build or a new password does not.
func (s *store) Name() string {
	decl := s.plugin.decl
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", decl.Folder)
	for _, key := range slices.Sorted(maps.Keys(decl.Options)) {
		fmt.Fprintf(sum, "%q%q", key, decl.Options[key])
	}
	return fmt.Sprintf("plugin://%s/%s#%x", s.plugin.name, s.prefix, sum.Sum(nil)[:8])
}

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
		k.input = s.prefix + strings.Join(batch, "\n"+s.prefix) + "\n"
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
	call
	store *store
	entry string
	args  map[string]string
	// working says that the call holds one of its traffic's slots.
	working bool

	// limit and objects are for a listing.
	limit   int
	objects []storage.Object
	// body is for a Get or a Create.
	body  *body
	files [maxFiles]*openFile
}

func (s *store) newCall(entry, key string) *storeCall {
	k := &storeCall{store: s, entry: entry, args: map[string]string{}}
	k.state = k
	k.arg = func(name string) (string, bool) {
		value, ok := k.args[name]
		return value, ok
	}
	if key != "" {
		k.args["key"], k.scope = s.prefix+key, scopeOf(key)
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
	t := k.store.traffic
	if err := t.enter(ctx, k); err != nil {
		return markedError{err, []error{storage.ErrRefused}}
	}
	defer t.leave(k)

	err := k.store.plugin.run(ctx, k.entry, &k.call)
	var marks []error
	switch began, creating := k.plugin != nil, k.entry == createEntry; {
	case err == nil:
		return nil
	case !began && errors.Is(err, core.ErrPluginFailed), k.status == statusMisconfigured:
		marks = []error{storage.ErrRefused, ErrStoreMisconfigured}
	case !began, creating && k.status == statusRefused:
		marks = []error{storage.ErrRefused}
	case creating && k.status == statusFull:
		marks = []error{storage.ErrFull}
	// These two are answers, and no failure of the plugin.
	case creating && k.status == statusExists:
		return fmt.Errorf("%s: %w", k.args["key"], storage.ErrExists)
	case k.entry == getEntry && k.status == statusNotFound && k.body.moved == 0:
		return fmt.Errorf("%s: %w", k.args["key"], storage.ErrNotFound)
	}
	return markedError{err, marks}
}

// A markedError reads as its cause, and wraps its marks too.
type markedError struct {
	cause error
	marks []error
}

func (e markedError) Error() string   { return e.cause.Error() }
func (e markedError) Unwrap() []error { return append([]error{e.cause}, e.marks...) }

var storeImports = []hostFunc{
	{"body_read", "ii", "i", func(c *call, stack []uint64) {
		stack[0] = uint64(storing(c, "body_read", createEntry).readBody(c.bytes(stack[0], stack[1])))
	}},
	{"body_write", "ii", "i", func(c *call, stack []uint64) {
		wanted := storing(c, "body_write", getEntry).writeBody(c.bytes(stack[0], stack[1]))
		if stack[0] = 0; !wanted {
			stack[0] = minusOne
		}
	}},
	{"object", "iiI", "", func(c *call, stack []uint64) {
		k := storing(c, "object", listEntry)
		o := storage.Object{Key: c.text("a key", folder.MaxPath, stack[0], stack[1]), Size: int64(stack[2])}
		switch {
		case len(k.objects) == k.limit:
			c.refuse("it listed more than the %d objects that were asked for", k.limit)
		case !folder.ValidPath(o.Key) || o.Size < 0:
			c.refuse("it listed %q with the size %d, which cannot be an object", o.Key, o.Size)
		case !strings.HasPrefix(o.Key, k.args["prefix"]) || o.Key <= k.args["after"]:
			c.refuse("it listed %q, which was not asked for", o.Key)
		}
		k.objects = append(k.objects, o)
	}},
}

// storing returns the call in flight, which must be of entry, if that is given.
func storing(c *call, name, entry string) *storeCall {
	k, _ := c.state.(*storeCall)
	switch {
	case k == nil || c != &k.call:
		c.refuse("it called %s while it was starting", name)
	case entry != "" && k.entry != entry:
		c.refuse("it called %s outside %s", name, entry)
	}
	return k
}
