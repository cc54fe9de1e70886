package upkeep

import (
	"testing"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/internal/testkit/check"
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
		if got := planMerge(segments(c.n, c.size, c.chunks), c.lane, maxSize); len(got) != c.want {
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
			for _, id := range planMerge(root.Segments, l, maxSize) {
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

// withPacks gives segments packs, and the cost of rebuilding so many MiB.
func withPacks(table []catalog.Segment, rebuilt int64) []catalog.Segment {
	for i := range table {
		table[i].Packs, table[i].Sources = make([]catalog.Pack, 1), 90
		table[i].Cost = catalog.Cost{Rebuilt: rebuilt << 20, Lists: 1 << 20, Chunks: 1}
	}
	return table
}

func TestAMergeKeepsARemovalWithinItsCost(t *testing.T) {
	inputs := func(n int, rebuilt int64) int {
		return len(planMerge(withPacks(segments(n, 100<<20, 1), rebuilt), largeMerges, maxSize))
	}
	check.Equal(t, inputs(3, 11), 0) // A fourth may still come.
	check.Equal(t, inputs(4, 12), 3)
	check.Equal(t, inputs(3, 20), 2)
	check.Equal(t, inputs(20, 21), 0)
}

func TestASegmentIsMergedAloneIfItIsTooCostlyOrAThirdErased(t *testing.T) {
	mergedAlone := func(rebuilt, erased int64) bool {
		table := withPacks(segments(1, 100<<20, 1), rebuilt)
		table[0].Erased = erased
		return planMerge(table, largeMerges, maxSize) != nil
	}
	check.Equal(t, mergedAlone(45, 30), false)
	check.Equal(t, mergedAlone(46, 0), true)
	check.Equal(t, mergedAlone(1, 31), true)
}

// timetableOf has every large erasure take 3 s, on two cores.
func timetableOf(table []catalog.Segment) *timetable {
	return &timetable{
		within: 3 * time.Minute, afterwards: 2 * time.Second, mostGather: 3 * time.Minute, cores: 2,
		pace: int64(3*time.Second)*1000/erasureWork(&table[0], 1) + 1, unerased: func(*catalog.Segment) int64 { return 1 },
	}
}

func TestErasuresGatherForAsLongAsTheirQueueAllows(t *testing.T) {
	removed := time.UnixMilli(1e12)
	gather := func(n int, others time.Duration) time.Duration {
		table := withPacks(segments(n, maxSize, 1), 30)
		for i := range table {
			table[i].EraseBy = removed.Add(3 * time.Minute)
		}
		plan := timetableOf(table)
		plan.others = others
		return plan.queue(table, func(catalog.ID) bool { return true }, removed).startBy.Sub(removed).Round(time.Second)
	}
	check.Equal(t, gather(1, 0), 162*time.Second)
	check.Equal(t, gather(20, 0), 108*time.Second)
	check.Equal(t, gather(1, 57*time.Second), 108*time.Second)
	check.Equal(t, gather(100, 0) < 0, true)
}

func TestASmallSegmentIsErasedSoon(t *testing.T) {
	table, removed := segments(2, 100_000, 1), time.UnixMilli(1e12)
	table[1].EraseBy = removed.Add(3 * time.Minute)
	inputs, at := planErasure(table, timetableOf(table))
	check.Equal(t, len(inputs), 1)
	check.Equal(t, inputs[0], table[1].ID)
	check.Equal(t, at.Sub(removed), 3*time.Second)
}

func TestAMergeLetsAnErasureGoFirstThatItWouldMakeLate(t *testing.T) {
	root, now := &catalog.Root{Segments: withPacks(segments(2, maxSize/2, 1), 15)}, time.UnixMilli(1e12)
	mustGoFirst := func(left time.Duration) bool {
		root.Segments[1].EraseBy = now.Add(left)
		_, urgent := timetableOf(root.Segments).cannotWaitFor(root, job{root.Segments[0].ID, root.Segments[1].ID}, now)
		return urgent
	}
	check.Equal(t, mustGoFirst(119*time.Second), true)
	check.Equal(t, mustGoFirst(121*time.Second), false)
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
	jobs := planCompaction(segments(6, maxSize, 1), maxCompacted)
	if len(jobs) != 2 || len(jobs[0]) != 4 || len(jobs[1]) != 2 {
		t.Fatalf("jobs %v", jobs)
	}
}

func TestCompactionLeavesAloneWhatItCannotMakeFewer(t *testing.T) {
	check.Equal(t, len(planCompaction(withPacks(segments(3, maxSize, 1), 29), maxCompacted)), 0)
	check.Equal(t, len(planCompaction(withPacks(segments(3, maxSize, 1), 28), maxCompacted)), 1)
}

func TestCompactionGivesPacksToALargeSegmentOfOneObject(t *testing.T) {
	check.Equal(t, len(planCompaction(segments(1, segment.Sizes.MaxRemoval, 1), maxCompacted)), 0)
	check.Equal(t, len(planCompaction(segments(1, segment.Sizes.MaxRemoval+1, 1), maxCompacted)), 1)
}
