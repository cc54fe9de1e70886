package catalog

import (
	"fmt"
	"strconv"
	"strings"
)

// The keys of a store are
//
//	roots/<scope>!/<number, inverted>    so that the newest lists first
//	data/<scope>/<epoch>-<nonce>         segments, packs and blobs
//
// with each number in 16 hex digits. The "!" sorts before every character of a
// scope's name, which a slash does not, so scopes list in the order of their
// names.
const (
	rootsFolder = "roots/"
	scopeEnd    = "!/"
	pageSize    = 1000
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

func rootPrefix(scope string) string { return rootsFolder + scope + scopeEnd }

func rootKey(scope string, number uint64) string {
	return fmt.Sprintf("%s%016x", rootPrefix(scope), ^number)
}

func parseRootKey(scope, key string) (uint64, bool) {
	inverted, ok := parseHex(strings.TrimPrefix(key, rootPrefix(scope)))
	return ^inverted, ok
}

func parseDataKey(scope, key string) (ID, bool) {
	return ParseID(strings.TrimPrefix(key, dataPrefix(scope)))
}
