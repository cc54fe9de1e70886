package catalog

import (
	"context"
	"iter"
	"strings"

	"searchd/core/storage"
)

// NewestNumbers asks for this many keys for each scope that it has yet to find.
const keysPerScope = 4

// NewestNumbers returns the number of the newest root of each scope, or 0. The scopes
// must be in order. It reads no root, and one listing serves all the scopes that
// its page spans.
func NewestNumbers(ctx context.Context, store storage.Store, scopes []string) ([]uint64, error) {
	numbers := make([]uint64, len(scopes))
	for i, after := 0, ""; i < len(scopes); {
		limit := min(keysPerScope*(len(scopes)-i), pageSize)
		// The bare name sorts just before the scope's first key.
		page, err := store.List(ctx, rootsFolder, max(after, rootsFolder+scopes[i]), limit)
		if err != nil {
			return nil, err
		}
		for _, object := range page {
			after = object.Key
			for i < len(scopes) && after > rootPrefix(scopes[i]) && !strings.HasPrefix(after, rootPrefix(scopes[i])) {
				i++ // It has no root.
			}
			if i == len(scopes) {
				break
			}
			if number, ok := parseRootKey(scopes[i], after); ok {
				numbers[i] = number
				i++
			}
		}
		if len(page) < limit {
			break
		}
	}
	return numbers, nil
}

// Scopes yields, in bytewise order, the names greater than after that have a
// root, dropped and ended ones included. An error ends it.
func Scopes(ctx context.Context, store storage.Store, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		last, from := after, ""
		for {
			if last != "" {
				from = max(from, rootPrefix(last)+"~") // Skips the scope's older roots.
			}
			page, err := store.List(ctx, rootsFolder, from, pageSize)
			if err != nil {
				yield("", err)
				return
			}
			for _, object := range page {
				from = object.Key
				name, _, ok := strings.Cut(strings.TrimPrefix(object.Key, rootsFolder), scopeEnd)
				if ok && name != last {
					last = name
					if !yield(name, nil) {
						return
					}
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

func listObjects(ctx context.Context, store storage.Store, prefix string) ([]storage.Object, error) {
	var all []storage.Object
	for after := ""; ; after = all[len(all)-1].Key {
		page, err := store.List(ctx, prefix, after, pageSize)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if len(page) < pageSize {
			return all, nil
		}
	}
}

// HasObjects reports whether anything was ever uploaded for a scope and is
// still there, as after a first write that was interrupted.
func HasObjects(ctx context.Context, store storage.Store, scope string) (bool, error) {
	page, err := store.List(ctx, dataPrefix(scope), "", 1)
	return len(page) > 0, err
}

// Unreached lists the scope's stored objects that a root does not reach.
func Unreached(ctx context.Context, store storage.Store, scope string, root *Root) ([]ID, error) {
	objects, err := listObjects(ctx, store, dataPrefix(scope))
	var ids []ID
	reached := root.reached()
	for _, object := range objects {
		if id, ok := parseDataKey(scope, object.Key); ok && !reached[id] {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// A Listed key is a root if it has a Number, a segment or blob if it has an ID,
// and otherwise some other program's.
type Listed struct {
	Key    string
	Number uint64
	ID     ID
	Size   int64
}

// Inventory lists all that a scope has in the store, newest root first.
func Inventory(ctx context.Context, store storage.Store, scope string) ([]Listed, error) {
	roots, err := listObjects(ctx, store, rootPrefix(scope))
	if err != nil {
		return nil, err
	}
	data, err := listObjects(ctx, store, dataPrefix(scope))
	if err != nil {
		return nil, err
	}
	var all []Listed
	for _, object := range append(roots, data...) {
		key := object.Key
		listed := Listed{Key: key, Size: object.Size}
		if number, ok := parseRootKey(scope, key); ok {
			listed.Number = number
		} else if id, ok := parseDataKey(scope, key); ok {
			listed.ID = id
		}
		all = append(all, listed)
	}
	return all, nil
}
