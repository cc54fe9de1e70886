package dir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"searchd/core"
	"searchd/core/internal/reserve"
	"searchd/core/storage"
	"searchd/internal/testkit/check"
)

func TestAnEngineKeepsItsPromisesWhenThePowerFails(t *testing.T) {
	for seed := range *seeds {
		if err := runEngine(t, seed, "").brokenPromise(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAnEngineLosesWritesOrErasuresWithoutItsSyncs(t *testing.T) {
	d := runEngine(t, 0, "")
	d.crashes = nil
	check.NoError(t, d.brokenPromise())
	for _, function := range []string{"Sync", "writeAndPublish", "makeFolder", "Delete"} {
		places := slices.Collect(maps.Keys(d.places))
		place := places[slices.IndexFunc(places, func(p string) bool { return strings.HasPrefix(p, function+":") })]
		wantBrokenWithout(t, place, runEngine, 20)
	}
}

// A fillableStore has, while it is full, room only in its reserve.
type fillableStore struct {
	*Store
	full *atomic.Bool
}

func (s fillableStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if s.full.Load() && reserve.ClaimOf(ctx) == reserve.None {
		return storage.ErrFull
	}
	return s.Store.Create(ctx, key, write)
}

var scopeNames = []string{"one", "two"}

// revisions has the revision of each source, under the key "scope/source".
type revisions = map[string]string

// An engineHistory makes random requests of an engine, one at a time, beside its upkeep.
type engineHistory struct {
	t      *testing.T
	disk   *disk
	random *rand.Rand
	store  *Store
	engine *core.Engine
	full   atomic.Bool

	acknowledged revisions
	// removed and erased are revisions, which a segment has as they are, and no two sources share.
	removed, erased []string
	revisionsIn     func(image) (revisions, error)
}

func runEngine(t *testing.T, seed uint64, omitted string) *disk {
	h := &engineHistory{t: t, disk: newDisk(t, seed, omitted), random: rand.New(rand.NewPCG(seed, 2)), acknowledged: revisions{}}
	h.revisionsIn = once(h.readImage)
	h.start()
	for range 24 {
		requests := []func(){h.upsert, h.upsert, h.upsert, h.upsert, h.delete, h.delete, h.drop, h.erase, h.erase, h.compact, h.restart}
		requests[h.random.IntN(len(requests))]()
	}
	h.erase()
	h.stop()
	return h.disk
}

func (h *engineHistory) start() {
	h.store = h.disk.open()
	h.engine = check.Must(core.Open(h.t.Context(), fillableStore{h.store, &h.full}, core.Options{}))
}

func (h *engineHistory) stop() { check.NoError(h.t, errors.Join(h.engine.Close(), h.store.Close())) }

func (h *engineHistory) restart() {
	h.stop()
	h.start()
}

func (h *engineHistory) scope() (string, *core.Scope) {
	name := scopeNames[h.random.IntN(len(scopeNames))]
	return name, check.Must(h.engine.Scope(name))
}

func (h *engineHistory) upsert() {
	name, scope := h.scope()
	next := maps.Clone(h.acknowledged)
	var batch core.Batch
	for _, n := range h.random.Perm(4)[:3] {
		u := core.Upsert{Source: fmt.Sprint(n), Revision: fmt.Sprintf("%016x", h.random.Uint64())}
		u.Sections = []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: "tea"}}}}
		batch.Ops, next[name+"/"+u.Source] = append(batch.Ops, core.Op{Upsert: &u}), u.Revision
	}
	h.change("an upsert", next, func() { check.Must(scope.Batch(h.t.Context(), batch)) })
}

func (h *engineHistory) delete() {
	name, scope := h.scope()
	next, source := maps.Clone(h.acknowledged), fmt.Sprint(h.random.IntN(4))
	delete(next, name+"/"+source)
	h.remove("a delete", next, func() { check.Must(scope.Delete(h.t.Context(), core.Delete{Source: source})) })
}

func (h *engineHistory) drop() {
	name, scope := h.scope()
	next := maps.Clone(h.acknowledged)
	maps.DeleteFunc(next, func(key, _ string) bool { return strings.HasPrefix(key, name+"/") })
	h.remove("a drop", next, func() { check.Must(scope.Drop(h.t.Context())) })
}

// remove is change, on a disk that is full half of the time.
func (h *engineHistory) remove(what string, next revisions, request func()) {
	h.full.Store(h.random.IntN(2) == 0)
	defer h.full.Store(false)
	h.change(what, next, request)
}

// change makes a request, which may or may not count until it is answered.
func (h *engineHistory) change(what string, next revisions, request func()) {
	h.promise("before "+what, h.acknowledged, next)
	request()
	for key, revision := range h.acknowledged {
		if next[key] != revision {
			h.removed = append(h.removed, revision)
		}
	}
	h.acknowledged = next
	h.promise("after "+what, next)
}

func (h *engineHistory) compact() {
	_, scope := h.scope()
	check.NoError(h.t, scope.Compact(h.t.Context()))
}

func (h *engineHistory) erase() {
	check.NoError(h.t, h.engine.Erase(h.t.Context()))
	h.erased = slices.Clone(h.removed)
	h.promise("after an erasure", h.acknowledged)
}

// promise holds every image from now on to one of some states, and to the erasures so far.
func (h *engineHistory) promise(when string, states ...revisions) {
	erased := h.erased
	h.disk.expect(when, func(im image) error {
		got, err := h.revisionsIn(im)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(states, func(state revisions) bool { return maps.Equal(state, got) }) {
			return fmt.Errorf("the sources are %v, and should be one of %v", got, states)
		}
		for _, revision := range got {
			if im.fileWith(revision) == "" {
				h.t.Fatalf("no file has the live revision %s as it is, so a search for erased ones shows nothing", revision)
			}
		}
		for _, revision := range erased {
			if path := im.fileWith(revision); path != "" {
				return fmt.Errorf("the erased revision %s is back in %s", revision, path)
			}
		}
		return nil
	})
}

// readImage starts an engine on an image, which must pass a check, and lists its sources.
func (h *engineHistory) readImage(im image) (revisions, error) {
	ctx, found := h.t.Context(), revisions{}
	return found, im.restart(h.t, func(s *Store) error {
		engine := check.Must(core.Open(ctx, s, core.Options{}))
		defer engine.Close()
		for _, name := range scopeNames {
			scope := check.Must(engine.Scope(name))
			page, err := scope.Sources(ctx, core.SourcesQuery{})
			if err != nil {
				return err
			}
			for _, source := range page.Sources {
				found[name+"/"+source.Source] = source.Revision
			}
			report, err := scope.Check(ctx, core.Check{})
			if err != nil || len(report.Damage) > 0 {
				return fmt.Errorf("a check of %s gave %+v, %v", name, report.Damage, err)
			}
		}
		return nil
	})
}
