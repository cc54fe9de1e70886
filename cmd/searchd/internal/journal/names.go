package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"searchd/core"
	"searchd/internal/limits"
)

const (
	// MaxPrefix is the longest scope prefix that leaves room for any partition.
	MaxPrefix = 64

	escapeMark = "x--"
	hashMark   = "__" // in no escaped name, where hex digits follow each "_"
	hashBytes  = 16
)

// ScopeName returns the scope of a partition: the prefix and the name, if that
// is a valid scope name. Otherwise, or if the name itself starts with "x--", the
// prefix is followed by "x--" and the name with each byte outside a-z, 0-9 and
// "-" as "_" and two hex digits. A result that is too long ends in "__" and a
// hash of the name. The prefix is empty, or a scope name of at most MaxPrefix bytes.
func ScopeName(prefix, partition string) string {
	if partition != "" && !strings.HasPrefix(partition, escapeMark) && core.CheckScopeName(prefix+partition) == nil {
		return prefix + partition
	}
	name := []byte(prefix + escapeMark)
	for _, c := range []byte(partition) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' {
			name = append(name, c)
		} else {
			name = fmt.Appendf(name, "_%02x", c)
		}
	}
	if len(name) <= limits.ScopeName {
		return string(name)
	}
	sum := sha256.Sum256([]byte(partition))
	return string(name[:limits.ScopeName-len(hashMark)-2*hashBytes]) + hashMark + hex.EncodeToString(sum[:hashBytes])
}

// PartitionOf undoes ScopeName, and returns ErrAbsent for a scope that no
// partition can have. Only a name that ends in a hash makes it list the journal.
func PartitionOf(ctx context.Context, j Journal, prefix, scope string) (string, error) {
	name := strings.TrimPrefix(scope, prefix)
	if body, escaped := strings.CutPrefix(name, escapeMark); escaped {
		if len(scope) == limits.ScopeName && strings.Contains(body, hashMark) {
			return findHashed(ctx, j, prefix, scope)
		}
		var err error
		if name, err = url.PathUnescape(strings.ReplaceAll(body, "_", "%")); err != nil {
			return "", ErrAbsent
		}
	}
	if name == "" || ScopeName(prefix, name) != scope {
		return "", ErrAbsent
	}
	return name, nil
}

func findHashed(ctx context.Context, j Journal, prefix, scope string) (string, error) {
	const page = 1 << 16
	for after := ""; ; {
		names, err := j.List(ctx, after, page)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(names, func(name string) bool { return ScopeName(prefix, name) == scope }); i >= 0 {
			return names[i], nil
		}
		if len(names) < page {
			return "", ErrAbsent
		}
		after = names[page-1]
	}
}
