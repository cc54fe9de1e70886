package catalog

import (
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
	"searchd/internal/testkit/testbucket"
)

func TestSurveyFindsEachScopesNewestRoot(t *testing.T) {
	t.Run("fake", func(t *testing.T) { checkNewestNumbers(t, 200, func() storage.Store { return fakestore.New() }) })
	t.Run("bucket", func(t *testing.T) {
		checkNewestNumbers(t, 3, func() storage.Store { return testbucket.New(t).Open(t) })
	})
}

func checkNewestNumbers(t *testing.T, seeds uint64, open func() storage.Store) {
	for seed := range seeds {
		random, store := rand.New(rand.NewPCG(seed, 0)), open()
		newest := map[string]uint64{}
		for range 20 {
			name := "a"
			for range random.IntN(4) { // Many are prefixes of others.
				name += string("-0_a"[random.IntN(4)])
			}
			for range []int{0, 1, 2, 15}[random.IntN(4)] {
				newest[name]++
				if err := store.Create(t.Context(), rootKey(name, newest[name]), func(io.Writer) error { return nil }); err != nil {
					t.Fatal(err)
				}
			}
			newest[name] += 0 // One with no root is sought too.
		}
		sought := slices.DeleteFunc(slices.Sorted(maps.Keys(newest)), func(string) bool { return random.IntN(3) == 0 })
		numbers, err := NewestNumbers(t.Context(), store, sought)
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range sought {
			if numbers[i] != newest[name] {
				t.Fatalf("seed %d: %s has root %d, not %d", seed, name, newest[name], numbers[i])
			}
		}
	}
}
