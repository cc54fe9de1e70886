// Package audit owns the inspection of one scope's files: it verifies them,
// tells which are needed, and looks for a word in them.
//
// It reads the store and the cache afresh, relies on nothing that the engine has
// loaded, and changes nothing. Writes and upkeep go on meanwhile, and an object
// that they remove is never taken for a lost one.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/keyed"
	"searchd/core/storage"
)

// An audit follows a scope that keeps changing for this many roots. Each round
// reads only what the last did not.
const maxRounds = 32

// ErrChanging means that merges kept replacing objects before they were read.
var ErrChanging = errors.New("the scope changes faster than it can be checked")

// A State says what an object is to its scope.
type State string

// The states of an object.
const (
	Current    State = "current"    // the newest root, or reached by it
	OldRoot    State = "old_root"   // an earlier root
	Orphan     State = "orphan"     // not reached by the newest root
	Unfinished State = "unfinished" // a file, of any scope, that has no name yet
	Foreign    State = "foreign"    // under a name that searchd does not give
	Unknown    State = "unknown"    // the newest root is damaged
)

// An Object is what was learnt about one file.
type Object struct {
	// Name is a key, or starts with "cache/".
	Name  string
	State State
	Size  int64
	// Damage is "" for an undamaged object.
	Damage string
	// Sighting is nil unless the word is in it.
	Sighting *Sighting
}

// A Request says what to audit. Find may be "".
type Request struct {
	Store       storage.Store
	Cache       *cache.Cache
	Scope, Find string
	// Key, if set, has Find looked for among keyed terms too.
	Key *keyed.Key
	// Recovered, if set, stands in for a newest root that is damaged.
	Recovered *catalog.Root
}

// A target is an object to be read: from the file at path or, with none, from
// the store.
type target struct {
	name, path string
	state      State
	number     uint64
	id         catalog.ID
	// held marks a Current object that only a backup's hold keeps. The root has just its
	// name, and so does not say whether it is a segment or a blob.
	held bool
	// partial marks a copy that lacks blocks.
	partial bool
}

// spare reports whether every ref is known to be whole without the target.
func (t target) spare() bool { return t.held || t.state == Orphan || t.state == OldRoot }

// required reports whether the newest root counts on the target's being in the store.
func (t target) required() bool { return t.state == Current && t.path == "" && !t.id.IsZero() }

type audit struct {
	Request
	word *word
	// root is nil if the newest is damaged.
	root *catalog.Root
	// sizes has those of the heads and packs of its segments.
	sizes map[catalog.ID]int64
	read  map[target]Object
	// patchIDs has the ordinal of each id in the segments of patches that have been read.
	patchIDs map[catalog.ID]map[string]uint32
}

// Run returns the scope's objects in the order of their names. Damage is part
// of the answer; an error means that there is no answer.
func Run(ctx context.Context, r Request) ([]Object, error) {
	a := audit{Request: r, word: newWord(r.Find, r.Key.Terms()), read: map[target]Object{}, patchIDs: map[catalog.ID]map[string]uint32{}}
	for range maxRounds {
		if objects, err := a.round(ctx); !errors.Is(err, ErrChanging) {
			return objects, err
		}
	}
	return nil, ErrChanging
}

func (a *audit) round(ctx context.Context) ([]Object, error) {
	targets, err := a.targets(ctx)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, t := range targets {
		object, ok := a.read[t]
		if !ok {
			object, err = a.examine(ctx, t)
			if errors.Is(err, storage.ErrNotFound) {
				if !t.required() {
					continue
				}
				err = a.confirmLoss(ctx, t)
				object.Damage = "the newest root needs it, and it is missing"
				if t.held {
					object.Damage = "a backup holds it, and it is missing"
				}
			}
			if err != nil {
				return nil, err
			}
			if object.Damage != "" && t.spare() {
				object.Damage += " (no ref needs it)"
			}
			a.read[t] = object
		}
		objects = append(objects, object)
	}
	if a.root == nil && !slices.ContainsFunc(objects, func(o Object) bool { return o.Damage != "" }) {
		return nil, ErrChanging // The root that did not load has been replaced.
	}
	slices.SortFunc(objects, func(x, y Object) int { return cmp.Compare(x.Name, y.Name) })
	return objects, nil
}

func (a *audit) newestRoot(ctx context.Context) (*catalog.Root, error) {
	root, err := catalog.Load(ctx, a.Store, a.Scope)
	if errors.Is(err, catalog.ErrCorrupt) && a.Recovered != nil {
		return a.Recovered, nil
	}
	return root, err
}

// confirmLoss returns ErrChanging if a required target is missing only because
// the scope has moved on.
func (a *audit) confirmLoss(ctx context.Context, t target) error {
	newest, err := a.newestRoot(ctx)
	if err == nil && !slices.Contains(slices.Collect(newest.Objects()), t.id) {
		return ErrChanging
	}
	return err
}

// targets lists before it loads the root, so that what is committed in between
// is not taken for an orphan.
func (a *audit) targets(ctx context.Context) ([]target, error) {
	listed, err := catalog.Inventory(ctx, a.Store, a.Scope)
	if err != nil {
		return nil, err
	}
	copies, err := a.Cache.Copies(a.Scope)
	if err != nil {
		return nil, err
	}
	targets, err := a.unfinished(ctx)
	if err != nil {
		return nil, err
	}
	reached, unreached := map[catalog.ID]State{}, Orphan
	held := map[catalog.ID]bool{}
	a.root, err = a.newestRoot(ctx)
	switch {
	case errors.Is(err, catalog.ErrCorrupt):
		unreached = Unknown
	case err != nil:
		return nil, err
	default:
		a.sizes = a.root.SegmentObjects()
		for id := range a.root.Objects() {
			reached[id], held[id] = Current, true
		}
		for _, id := range a.root.Content() {
			delete(held, id)
		}
	}

	for _, id := range slices.SortedFunc(maps.Keys(reached), a.smallestFirst) {
		targets = append(targets, target{name: id.Key(a.Scope), state: Current, id: id, held: held[id]})
	}
	rootState := Current
	for _, l := range listed {
		switch {
		case l.Number > 0:
			targets, rootState = append(targets, target{name: l.Key, state: rootState, number: l.Number}), OldRoot
		case l.ID.IsZero():
			targets = append(targets, target{name: l.Key, state: Foreign})
		case reached[l.ID] == "":
			targets = append(targets, target{name: l.Key, state: unreached, id: l.ID})
		}
	}
	for id, file := range copies {
		name := fmt.Sprintf("cache/segments/%s/%s", a.Scope, id)
		targets = append(targets, target{name: name, path: file.Path, state: cmp.Or(reached[id], unreached), id: id, held: held[id], partial: file.Partial})
	}
	return targets, nil
}

// smallestFirst puts first the objects that are merged away soonest, and packs after their heads.
func (a *audit) smallestFirst(x, y catalog.ID) int {
	size := func(id catalog.ID) int64 {
		if row := a.root.Segment(id); row != nil {
			return row.Size
		}
		if a.sizes[id] > 0 {
			return math.MaxInt64
		}
		return 0
	}
	return cmp.Compare(size(x), size(y))
}

func (a *audit) unfinished(ctx context.Context) (targets []target, err error) {
	add := func(folder string, files []string) {
		for _, file := range files {
			targets = append(targets, target{name: path.Join(folder, filepath.Base(file)), path: file, state: Unfinished})
		}
	}
	if stager, ok := a.Store.(storage.Stager); ok {
		files, err := stager.Unfinished(ctx)
		if err != nil {
			return nil, err
		}
		add(".unfinished", files)
	}
	files, err := a.Cache.Unfinished()
	add("cache/.unfinished", files)
	return targets, err
}
