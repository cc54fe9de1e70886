package segment

import (
	"slices"
	"testing"
)

type writeSizes []int

func (s *writeSizes) Write(b []byte) (int, error) {
	*s = append(*s, len(b))
	return len(b), nil
}

func TestLongRegionIsWrittenInWholeHugePages(t *testing.T) {
	var sizes writeSizes
	w := newFileWriter(&sizes, nil)
	w.begin(&regions[0])
	w.raw(make([]byte, 100))
	w.raw(make([]byte, 3*hugePage))
	if err := w.finish(); err != nil {
		t.Fatal(err)
	}
	if len(sizes) != 4 || !slices.Equal(sizes[:3], []int{hugePage, hugePage, hugePage}) {
		t.Fatalf("writes of %v bytes", sizes)
	}
}
