package catalog

import (
	"context"
	"strings"

	"searchd/core/storage"
)

// A survey asks for this many keys for each scope that it still seeks.
const keysPerScope = 4

// Survey returns the number of the newest root of each scope, or 0. The scopes
// must be in order. It reads no root, and one listing serves all the scopes that
// its page spans.
func Survey(ctx context.Context, store storage.Store, scopes []string) ([]uint64, error) {
	numbers := make([]uint64, len(scopes))
	for i, after := 0, ""; i < len(scopes); {
		limit := min(keysPerScope*(len(scopes)-i), pageSize)
		// The bare name sorts just before the scope's first key.
		page, err := store.List(ctx, rootsTop, max(after, rootsTop+scopes[i]), limit)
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
