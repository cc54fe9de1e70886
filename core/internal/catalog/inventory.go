package catalog

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"searchd/core/storage"
)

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
		} else if id, ok := ParseID(strings.TrimPrefix(key, dataPrefix(scope))); ok {
			listed.ID = id
		}
		all = append(all, listed)
	}
	return all, nil
}

// VerifyRoot checks the bytes that are stored as a root of that number.
func VerifyRoot(data []byte, number uint64) error {
	root, err := decode(data)
	if err == nil && root.Number != number {
		return fmt.Errorf("%w: it holds root %d", ErrCorrupt, root.Number)
	}
	return err
}

// IsBlob reports whether an object starts as a blob does.
func IsBlob(data []byte) bool { return bytes.HasPrefix(data, []byte(blobMagic)) }

// VerifyBlob checks the bytes of a stored blob.
func VerifyBlob(data []byte) error {
	_, err := unseal(blobMagic, data)
	return err
}
