package dir

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/reserve"
	"searchd/core/storage"
	"searchd/internal/testkit/check"
)

var seeds = flag.Uint64("seeds", 3, "how many histories each test of a loss of power runs")

func TestTheStoreKeepsItsPromisesWhenThePowerFails(t *testing.T) {
	for seed := range *seeds {
		if err := runStore(t, seed, "").brokenPromise(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestEverySyncIsNeededWhenThePowerFails(t *testing.T) {
	places := map[string]bool{}
	for seed := range uint64(3) {
		d := runStore(t, seed, "")
		maps.Copy(places, d.places)
		d.crashes = nil
		check.NoError(t, d.brokenPromise())
	}
	var functions []string
	for _, place := range slices.Sorted(maps.Keys(places)) {
		function, _, _ := strings.Cut(place, ":")
		functions = append(functions, function)
		wantBrokenWithout(t, place, runStore, 100)
	}
	check.Equal(t, functions, []string{"Delete", "Sweep", "Sweep", "Sync", "createInSpare", "makeFolder", "makeRoot", "readDir", "writeAndPublish"})
}

// A fate is what a store's answers have said about a key.
type fate int

const (
	unknown fate = iota
	stored
	absent
	// erased means absent, and swept since.
	erased
)

// A storeHistory makes random calls of a store, and kills it in some of them.
type storeHistory struct {
	t       *testing.T
	disk    *disk
	random  *rand.Rand
	store   *Store
	fates   map[string]fate
	objects func(image) (map[string]string, error)
}

var errKilled, errGivenUp = errors.New("killed"), errors.New("given up")

func runStore(t *testing.T, seed uint64, omitted string) *disk {
	h := &storeHistory{t: t, disk: newDisk(t, seed, omitted), random: rand.New(rand.NewPCG(seed, 1)), fates: map[string]fate{}}
	h.objects = once(h.objectsIn)
	h.killAtSync(int(seed%4), func() { h.store = h.disk.open() })
	for range 40 {
		calls := []func(){h.create, h.create, h.createBesideAListing, h.giveUp, h.delete, h.delete, h.list, h.sweep, h.sweep}
		call := calls[h.random.IntN(len(calls))]
		if h.random.IntN(4) > 0 {
			call()
		} else {
			h.killAtSync(h.random.IntN(3), call)
		}
	}
	check.NoError(t, h.store.Close())
	return h.disk
}

// killAtSync ends the process at the call's sync of that number, if it has one, and starts another.
// What the first left unsynced is still to be seen, and can still be lost.
func (h *storeHistory) killAtSync(n int, call func()) {
	h.disk.beforeSync = func(string) {
		n--
		if n < 0 {
			panic(errKilled)
		}
	}
	defer func() {
		h.disk.beforeSync = nil
		cause := recover()
		if cause == nil {
			return
		}
		if cause != errKilled {
			panic(cause)
		}
		if h.store != nil {
			check.NoError(h.t, h.store.Close())
		}
		h.store = h.disk.open()
	}()
	call()
}

// contentOf is unique to a key, and for some keys longer than a spare.
func contentOf(key string) string { return strings.Repeat("<"+key+">", len(key)) }

// write creates a new key, and calls then once its bytes are written.
func (h *storeHistory) write(then func(key string) error) error {
	key := fmt.Sprintf("%s/%d", []string{"a", "b", "b/deep/er"}[h.random.IntN(3)], len(h.fates))
	h.fates[key] = unknown
	ctx := reserve.With(h.t.Context(), []reserve.Claim{reserve.None, reserve.All}[h.random.IntN(2)])
	err := h.store.Create(ctx, key, func(w io.Writer) error {
		_, err := io.WriteString(w, contentOf(key))
		return errors.Join(err, then(key))
	})
	h.fates[key] = stored
	if err != nil {
		h.fates[key] = absent
	}
	h.promise("after creating " + key)
	return err
}

func (h *storeHistory) create() { check.NoError(h.t, h.write(func(string) error { return nil })) }

// createBesideAListing lists between the object's rename and the sync of its folder.
func (h *storeHistory) createBesideAListing() {
	h.list()
	check.NoError(h.t, h.write(func(key string) error {
		before := h.disk.beforeSync
		h.disk.beforeSync = func(path string) {
			if strings.HasSuffix(path, "/"+key[:strings.LastIndexByte(key, '/')]) {
				h.disk.beforeSync = before
				h.noteListed()
				h.promise("after a listing beside the creation of " + key)
			}
		}
		return nil
	}))
}

// giveUp fails a Create whose file another call has synced the name of, as a cancelled merge does.
func (h *storeHistory) giveUp() {
	err := h.write(func(string) error {
		h.sweep()
		return errGivenUp
	})
	if !errors.Is(err, errGivenUp) {
		h.t.Fatalf("got %v", err)
	}
}

func (h *storeHistory) delete() {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(h.fates)) {
		if h.fates[key] <= stored && h.random.IntN(3) == 0 {
			keys, h.fates[key] = append(keys, key), unknown
		}
	}
	h.promise("before a delete")
	check.NoError(h.t, h.store.Delete(h.t.Context(), keys...))
	for _, key := range keys {
		h.fates[key] = absent
	}
	h.promise("after a delete")
}

func (h *storeHistory) noteListed() {
	listed, err := h.store.List(h.t.Context(), "", "", len(h.fates)+1)
	check.NoError(h.t, err)
	for _, object := range listed {
		h.fates[object.Key] = stored
	}
}

func (h *storeHistory) list() {
	h.noteListed()
	h.replace(unknown, absent)
	h.promise("after a listing")
}

func (h *storeHistory) sweep() {
	check.NoError(h.t, h.store.Sweep(h.t.Context()))
	h.replace(absent, erased)
	h.promise("after a sweep")
}

func (h *storeHistory) replace(from, to fate) {
	for key, was := range h.fates {
		if was == from {
			h.fates[key] = to
		}
	}
}

// promise holds every image from now on to the present fates.
func (h *storeHistory) promise(when string) {
	fates := maps.Clone(h.fates)
	h.disk.expect(when, func(im image) error {
		objects, err := h.objects(im)
		if err != nil {
			return err
		}
		for key, fate := range fates {
			switch _, there := objects[key]; {
			case fate == stored && !there:
				return fmt.Errorf("%s is lost", key)
			case fate >= absent && there:
				return fmt.Errorf("%s is back", key)
			case fate == erased && im.fileWith("<"+key+">") != "":
				return fmt.Errorf("the bytes of %s are back in %s", key, im.fileWith("<"+key+">"))
			}
		}
		return nil
	})
}

// objectsIn reads all of an image's objects, each of which must be whole.
func (h *storeHistory) objectsIn(im image) (map[string]string, error) {
	objects := map[string]string{}
	return objects, im.restart(h.t, func(s *Store) error {
		listed, err := s.List(h.t.Context(), "", "", len(im)+1)
		for _, object := range listed {
			body, err := s.Get(h.t.Context(), object.Key, 0, storage.ToEnd)
			check.NoError(h.t, err)
			content, err := io.ReadAll(body)
			check.NoError(h.t, errors.Join(err, body.Close()))
			if string(content) != contentOf(object.Key) {
				return fmt.Errorf("%s is torn", object.Key)
			}
			objects[object.Key] = string(content)
		}
		return err
	})
}

// wantBrokenWithout fails unless leaving out one sync breaks a promise within so many seeds.
func wantBrokenWithout(t *testing.T, place string, run func(*testing.T, uint64, string) *disk, seeds uint64) {
	t.Helper()
	var broken error
	for seed := uint64(0); broken == nil && seed < seeds; seed++ {
		broken = run(t, seed, place).brokenPromise()
	}
	if broken == nil {
		t.Errorf("without the sync in %s, no promise was broken", place)
	}
	t.Logf("without the sync in %s: %v", place, broken)
}
