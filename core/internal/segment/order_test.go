package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/analysis"
)

func TestOrderEqualsAPlainSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		values := make([]string, random.IntN(1000))
		for i := range values {
			values[i] = strings.Repeat("shared/", random.IntN(3))
			for range random.IntN(12) {
				values[i] += []string{"\x00", "a", "\xff"}[random.IntN(3)]
			}
		}
		sorted := order(len(values), func(i uint32) string { return values[i] })
		var got []string
		for _, i := range sorted {
			got = append(got, values[i])
		}
		slices.Sort(sorted)
		if !slices.Equal(got, slices.Sorted(slices.Values(values))) || len(slices.Compact(sorted)) != len(values) {
			t.Fatalf("%q came out as %q", values, got)
		}
	}
}

func TestEveryIDIsFoundWithItsRevisionAsGiven(t *testing.T) {
	const digits = "456789abcdef"
	revisions := []string{"r", digits[1:], digits, digits + "0", digits + digits, strings.ToUpper(digits + digits), digits + digits[1:] + "g", strings.Repeat(digits, 8)}
	sources := make([]*Source, 1000)
	for i := range sources {
		sources[i] = &Source{ID: fmt.Sprint(2 * i), Revision: revisions[i%len(revisions)]}
	}
	var file bytes.Buffer
	if err := Write(&file, Analyse(must(analysis.New("none")), sources), Params{}); err != nil {
		t.Fatal(err)
	}
	view := NewView(must(FromBytes(file.Bytes())), nil)
	for i := range 2 * len(sources) {
		source, ok := view.Find(fmt.Sprint(i))
		if ok != (i%2 == 0) || ok && view.Revision(source) != sources[i/2].Revision {
			t.Fatalf("id %d: found %v, with revision %q", i, ok, view.Revision(source))
		}
	}
	if view.idFilter.words.Load() == nil {
		t.Error("so many searches built no Bloom filter")
	}
}
