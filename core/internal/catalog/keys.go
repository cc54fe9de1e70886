package catalog

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"searchd/core/storage"
)

// The keys of a store are
//
//	roots/<scope>!/<number, inverted>    so that the newest lists first
//	data/<scope>/<epoch>-<nonce>         segments and blobs
//
// with each number in 16 hex digits. The "!" sorts before every character of a
// scope's name, which a slash does not, so scopes list in the order of their
// names.
const (
	rootsTop = "roots/"
	scopeEnd = "!/"
	pageSize = 1000
)

// An ID names an object within its scope. No object has epoch 0.
type ID struct{ Epoch, Nonce uint64 }

// IsZero reports whether the ID names nothing.
func (id ID) IsZero() bool { return id.Epoch == 0 }

func (id ID) String() string { return fmt.Sprintf("%016x-%016x", id.Epoch, id.Nonce) }

// Key returns the object's key in the store.
func (id ID) Key(scope string) string { return dataPrefix(scope) + id.String() }

// ParseID is the inverse of ID.String.
func ParseID(name string) (ID, bool) {
	before, after, _ := strings.Cut(name, "-")
	epoch, ok := parseHex(before)
	nonce, also := parseHex(after)
	return ID{epoch, nonce}, ok && also && epoch != 0
}

func parseHex(s string) (uint64, bool) {
	n, err := strconv.ParseUint(s, 16, 64)
	return n, err == nil && len(s) == 16 && s == strings.ToLower(s)
}

func dataPrefix(scope string) string { return "data/" + scope + "/" }

func rootPrefix(scope string) string { return rootsTop + scope + scopeEnd }

func rootKey(scope string, number uint64) string {
	return fmt.Sprintf("%s%016x", rootPrefix(scope), ^number)
}

func parseRootKey(scope, key string) (uint64, bool) {
	inverted, ok := parseHex(strings.TrimPrefix(key, rootPrefix(scope)))
	return ^inverted, ok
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
			page, err := store.List(ctx, rootsTop, from, pageSize)
			if err != nil {
				yield("", err)
				return
			}
			for _, object := range page {
				from = object.Key
				name, _, ok := strings.Cut(strings.TrimPrefix(object.Key, rootsTop), scopeEnd)
				if ok && name != last {
					if last = name; !yield(name, nil) {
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

func listAll(ctx context.Context, store storage.Store, prefix string) (keys []string, err error) {
	objects, err := listObjects(ctx, store, prefix)
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	return keys, err
}

func listObjects(ctx context.Context, store storage.Store, prefix string) ([]storage.Object, error) {
	var all []storage.Object
	for after := ""; ; after = all[len(all)-1].Key {
		page, err := store.List(ctx, prefix, after, pageSize)
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < pageSize {
			return all, nil
		}
	}
}
