package write

import (
	"fmt"
	"strings"
	"testing"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

func TestParallelReportsTheFirstFailureInOrder(t *testing.T) {
	for range 50 {
		err := parallel(t.Context(), 100, func(i int) error {
			if i >= 40 {
				return fmt.Errorf("%d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "40" {
			t.Fatalf("got %v", err)
		}
	}
}

func TestSharedAnalysisKeepsTheOrderOfSources(t *testing.T) {
	sources := make([]*segment.Source, 100)
	for i := range sources {
		sources[i] = &segment.Source{Sections: []segment.Section{{Chunks: []segment.Chunk{{Text: strings.Repeat("word ", 20*i)}}}}}
	}
	all, err := analyseSources(&catalog.Pins{Language: "english"}, sources, func(int, int) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	for i, analysed := range all {
		if analysed.Source != sources[i] {
			t.Fatalf("source %d is out of place", i)
		}
	}
}
