package mcp

import (
	"strconv"
	"strings"
	"testing"

	"searchd/core"
)

func TestPagesHoldEveryChunkOnceAndInOrder(t *testing.T) {
	var sections []core.Section
	var want, got []string
	for i, chunks := range []int{1, 0, 70, 2, 30} {
		s := core.Section{ID: strconv.Itoa(i)}
		for range chunks {
			want = append(want, strconv.Itoa(len(want))+strings.Repeat("x", 1000))
			s.Chunks = append(s.Chunks, core.Chunk{Text: want[len(want)-1]})
		}
		sections = append(sections, s)
	}
	for from, more := 0, true; more; more = from > 0 {
		var shown []section
		shown, from = page(sections, from)
		size := 0
		for _, s := range shown {
			got, size = append(got, s.Text), size+len(s.Text)
		}
		if size > pageBytes+1100 {
			t.Errorf("a page has %d bytes", size)
		}
	}
	if strings.Join(got, "\n\n") != strings.Join(want, "\n\n") {
		t.Error("the pages differ from the source")
	}
}
