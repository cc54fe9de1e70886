package upkeep

import (
	"testing"
	"time"

	"searchd/core/internal/catalog"
)

func segments(n int, size, chunks int64) []catalog.Segment {
	table := make([]catalog.Segment, n)
	for i := range table {
		table[i] = catalog.Segment{ID: catalog.ID{Epoch: uint64(size), Nonce: uint64(i)}, Size: size, Chunks: chunks}
	}
	return table
}

func TestTierIsMergedOnceItIsFullAndNeverBeyondTheCap(t *testing.T) {
	for _, c := range []struct {
		lane         lane
		n            int
		size, chunks int64
		want         int
	}{
		{smallMerges, 15, 1000, 1, 0},
		{smallMerges, 16, 1000, 1, 16},
		{smallMerges, 16, smallSize, 1, 0},
		{mediumMerges, 7, smallSize, 1, 0},
		{mediumMerges, 8, smallSize, 1, 8},
		{largeMerges, 4, 32 << 20, unmergedChunks/4 - 1, 0},
		{largeMerges, 4, 32 << 20, unmergedChunks / 4, 4},
		{largeMerges, 6, 100 << 20, 1, 5},
		{largeMerges, 3, maxSize / 2, 1, 2},
		{largeMerges, 50, maxSize/2 + 1, unmergedChunks, 0},
	} {
		if got := planMerge(segments(c.n, c.size, c.chunks), c.lane); len(got) != c.want {
			t.Errorf("%+v: %d inputs", c, len(got))
		}
	}
}

func TestMergingKeepsSegmentsFewAndRewritesEachByteRarely(t *testing.T) {
	const writes, size = 100_000, 20_000
	root, rewritten, most := &catalog.Root{}, int64(0), 0
	for i := range uint64(writes) {
		root.Segments = append(root.Segments, catalog.Segment{ID: catalog.ID{Epoch: 1, Nonce: i}, Size: size})
		for l := smallMerges; l <= largeMerges; l++ {
			merged := catalog.Segment{ID: catalog.ID{Epoch: 2 + uint64(l), Nonce: i}}
			for _, id := range planMerge(root.Segments, l) {
				merged.Size += root.Segment(id).Size
				root.Retire(id)
			}
			rewritten += merged.Size
			if merged.Size > 0 {
				root.Segments = append(root.Segments, merged)
			}
		}
		most = max(most, len(root.Segments))
	}
	if times := float64(rewritten) / (writes * size); most > 50 || times > 5 {
		t.Fatalf("up to %d segments, and each byte rewritten %.1f times", most, times)
	}
}

func TestErasureStartsWithinAThirdOfItsTime(t *testing.T) {
	removed := time.UnixMilli(1e12)
	for _, within := range []time.Duration{time.Second, 3 * time.Minute} {
		table := segments(2, maxSize, 1)
		table[1].EraseBy = removed.Add(within)
		if inputs, at := planErasure(table, within); len(inputs) != 1 || inputs[0] != table[1].ID || at.Sub(removed) != within/3 {
			t.Errorf("within %v: %v after %v", within, inputs, at.Sub(removed))
		}
	}
}

func TestWritersSlowDownFrom64SmallSegments(t *testing.T) {
	for n, want := range map[int]time.Duration{63: 0, 64: pacePerSegment, 1000: maxPace} {
		if got := writeDelay(&catalog.Root{Segments: append(segments(n, 1000, 1), segments(99, maxSize, 1)...)}); got != want {
			t.Errorf("%d segments: %v, want %v", n, got, want)
		}
	}
}

func TestBackoffDoublesUpToAQuarterOfAnHour(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 10: 512 * time.Second, 11: 15 * time.Minute, 1 << 30: 15 * time.Minute} {
		if got := Backoff.Delay(failures); got != want {
			t.Errorf("%d failures: %v, want %v", failures, got, want)
		}
	}
}

func TestCompactionJoinsFullSegmentsUpToItsOwnCap(t *testing.T) {
	jobs := planCompaction(segments(5, maxSize, 1))
	if len(jobs) != 2 || len(jobs[0]) != 3 || len(jobs[1]) != 2 {
		t.Fatalf("jobs %v", jobs)
	}
}
