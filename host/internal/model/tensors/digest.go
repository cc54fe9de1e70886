package tensors

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Digest identifies the files that were opened so far, each of which has the
// hexadecimal SHA-256 that sum gives. It is "" if there are none.
func (w *Weights) Digest(sum func(file string) (string, error)) (string, error) {
	w.mu.RLock()
	names := slices.Sorted(maps.Keys(w.files))
	w.mu.RUnlock()
	sums := make([]string, len(names))
	for i, name := range names {
		var err error
		if sums[i], err = sum(name); err != nil {
			return "", err
		}
	}
	switch len(sums) {
	case 0:
		return "", nil
	case 1:
		return "sha256:" + sums[0], nil
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(sums, "")))), nil
}
