package upkeep

import (
	"cmp"
	"encoding/binary"
	"runtime"
	"slices"
	"strconv"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// Segments fall into tiers by size. Those below smallSize are tier 0, and each
// later tier is tierRatio times as large.
const (
	smallSize = 128 << 10
	tierRatio = 8
	// maxSize caps a merge, which an erasure may have to wait for and the disk must have room for.
	// What one removal costs caps it too: see segment.Cost.
	maxSize = 512 << 20
	// A user asks for a compaction, and so accepts more of both for faster searches.
	maxCompacted = 4 * maxSize
	// A segment is merged alone once over one in mostErasedShare of its sources are blanks.
	mostErasedShare = 3

	// A tier is merged by its number of segments or chunks. A merge lowers both, so
	// merging always comes to an end.
	smallsPerMerge = 16
	othersPerMerge = 8
	unmergedChunks = 500_000

	// Writers slow down from this many small segments.
	smallsBeforePacing = 64
	pacePerSegment     = 5 * time.Millisecond
	maxPace            = 500 * time.Millisecond

	// Small segments that await erasure are rewritten together, up to this size.
	erasureGroupSize = 8 << 20
)

// A lane is a kind of work, so that no kind waits for another. Each runs one job at a
// time for a scope, but erasures one on each core.
type lane int

const (
	smallMerges lane = iota
	mediumMerges
	largeMerges
	indexing
	erasures
	collections
	reindexes
	embedding
	lanes
)

func (l lane) String() string {
	return [...]string{"small merge", "medium merge", "large merge", "indexing", "erasure", "collection", "reindex", "embedding"}[l]
}

// width returns how many jobs of the lane one scope runs at once.
func (l lane) width() int {
	if l == erasures {
		return runtime.GOMAXPROCS(0)
	}
	return 1
}

// laneOfTier has an entry for each tier whose segments are below maxSize.
var laneOfTier = [...]lane{smallMerges, mediumMerges, mediumMerges, largeMerges, largeMerges}

func tierOf(size int64) int {
	tier := 0
	for limit := int64(smallSize); size >= limit; limit *= tierRatio {
		tier++
	}
	return tier
}

// A job lists the segments that one rewrite replaces.
type job []catalog.ID

// planMerge picks the lowest full tier of a lane, for a merge of up to limit bytes, or nothing.
func planMerge(segments []catalog.Segment, l lane, limit int64) job {
	for tier, owner := range laneOfTier {
		if owner != l {
			continue
		}
		var members []catalog.Segment
		var chunks int64
		for _, s := range segments {
			if tierOf(s.Size) == tier && fitTogether(limit, s, s) {
				members, chunks = append(members, s), chunks+s.Chunks
			}
		}
		enough := othersPerMerge
		switch {
		case tier == 0:
			enough = smallsPerMerge
		case chunks >= unmergedChunks:
			enough /= 2
		}
		if len(members) < enough && fitTogether(limit, members...) {
			continue
		}
		if inputs := firstThatFit(members, limit); inputs != nil {
			return inputs
		}
	}
	if i := slices.IndexFunc(segments, func(s catalog.Segment) bool { return needsMerge(&s) }); i >= 0 && l == largeMerges {
		return job{segments[i].ID}
	}
	return nil
}

// totals adds up segments. One without packs has no known cost, and its merge finds that out.
func totals(segments []catalog.Segment) (cost segment.Cost, size int64) {
	for _, s := range segments {
		cost, size = cost.Plus(segment.Cost(s.Cost)), size+s.Size
	}
	return cost, size
}

// fitTogether reports whether a merge of segments is expected to make just one.
func fitTogether(limit int64, segments ...catalog.Segment) bool {
	cost, size := totals(segments)
	return size <= limit && cost.Removal() <= segment.Sizes.Removal
}

// firstThatFit returns the first run of two segments or more that fit together.
func firstThatFit(segments []catalog.Segment, limit int64) job {
	for ; len(segments) > 1; segments = segments[1:] {
		n := 1
		for n < len(segments) && fitTogether(limit, segments[:n+1]...) {
			n++
		}
		if n > 1 {
			return splitBySize(segments[:n], limit)[0]
		}
	}
	return nil
}

// needsMerge reports whether a segment with packs is to be merged alone: to be rid of its blanks,
// or to be split because it came out costlier than was planned.
func needsMerge(s *catalog.Segment) bool {
	return mostErasedShare*s.Erased > s.Sources || s.Sources > 1 && segment.Cost(s.Cost).Removal() > segment.Sizes.MaxRemoval
}

// splitBySize cuts a run of segments into jobs of at most limit bytes, or one segment.
func splitBySize(segments []catalog.Segment, limit int64) []job {
	var jobs []job
	var size int64
	for _, s := range segments {
		size += s.Size
		if len(jobs) == 0 || size > limit {
			jobs, size = append(jobs, nil), s.Size
		}
		jobs[len(jobs)-1] = append(jobs[len(jobs)-1], s.ID)
	}
	return jobs
}

// planIndexing merges the segments that lack a vector index or packs, once one is due.
func planIndexing(segments []catalog.Segment, limit int64) (job, time.Time) {
	var lacking []catalog.Segment
	var at time.Time
	for _, s := range segments {
		if !s.IndexAt.IsZero() {
			lacking, at = append(lacking, s), catalog.Earlier(at, s.IndexAt)
		}
	}
	if lacking == nil {
		return nil, at
	}
	return splitBySize(lacking, limit)[0], at
}

// planErasure picks the segments whose removals have gathered first, and their time.
func planErasure(segments []catalog.Segment, t *timetable) (job, time.Time) {
	pending := withRemovals(segments)
	if len(pending) == 0 {
		return nil, time.Time{}
	}
	slices.SortStableFunc(pending, func(a, b catalog.Segment) int { return t.gathered(&a).Compare(t.gathered(&b)) })
	return erasureJobs(pending)[0], t.gathered(&pending[0])
}

// erasureJobs joins small segments, and leaves each one with packs alone.
func erasureJobs(pending []catalog.Segment) (jobs []job) {
	for len(pending) > 0 {
		n := slices.IndexFunc(pending, func(s catalog.Segment) bool { return len(s.Packs) > 0 })
		if n < 0 {
			n = len(pending)
		}
		n = max(n, 1)
		jobs, pending = append(jobs, splitBySize(pending[:n], erasureGroupSize)...), pending[n:]
	}
	return jobs
}

func withRemovals(segments []catalog.Segment) (pending []catalog.Segment) {
	for _, s := range segments {
		if !s.EraseBy.IsZero() {
			pending = append(pending, s)
		}
	}
	return pending
}

// planCompaction merges a group into as few segments as the bounds allow, by jobs of up to limit bytes.
func planCompaction(segments []catalog.Segment, limit int64) (jobs []job) {
	bySize := slices.SortedStableFunc(slices.Values(segments), func(a, b catalog.Segment) int { return cmp.Compare(a.Size, b.Size) })
	for _, inputs := range splitBySize(bySize, limit) {
		rows := bySize[:len(inputs)]
		bySize = bySize[len(inputs):]
		if cost, size := totals(rows); cost.Segments(size, limit) < len(rows) {
			jobs = append(jobs, inputs)
			continue
		}
		for i := range rows {
			if needsCompaction(&rows[i]) {
				jobs = append(jobs, job{rows[i].ID})
			}
		}
	}
	return jobs
}

// needsCompaction reports whether a compaction rewrites a segment that it joins with no other.
func needsCompaction(s *catalog.Segment) bool {
	return !s.EraseBy.IsZero() || !s.IndexAt.IsZero() || needsMerge(s) || len(s.Packs) == 0 && s.Size > segment.Sizes.MaxRemoval
}

// writeDelay says how long a writer should wait before it adds another segment to a
// root, so that merging can keep up. It goes by the fullest group, since no wait
// would bring together the segments that refs keep apart.
func writeDelay(root *catalog.Root) time.Duration {
	if len(root.Segments) < smallsBeforePacing {
		return 0
	}
	most := 0
	for _, g := range groupsOf(root) {
		smalls := 0
		for _, s := range g {
			if tierOf(s.Size) <= 1 {
				smalls++
			}
		}
		most = max(most, smalls)
	}
	return min(time.Duration(max(most+1-smallsBeforePacing, 0))*pacePerSegment, maxPace)
}

// HasWork reports whether a root calls for any upkeep.
func HasWork(root *catalog.Root) bool {
	all := groupsOf(root)
	for l := smallMerges; l <= indexing; l++ {
		if inputs, _ := all.next(l, maxSize, nil); inputs != nil {
			return true
		}
	}
	return root.Reindexing() || root.OwesVectors() || len(root.Holds) > 0 || !root.EraseBy().IsZero()
}

// groups is a root's table of segments, divided by the refs that use them or have
// left them, by the vectors that they owe, and into sources and patches. A rewrite takes its inputs from one group, so
// that it never joins two spaces, and gives no ref the rows of another.
type groups [][]catalog.Segment

func groupsOf(root *catalog.Root) groups {
	if len(root.Refs) <= 1 && !root.OwesVectors() && !root.HasPatches() {
		return groups{root.Segments}
	}
	keys := make(map[catalog.ID][]byte, len(root.Segments))
	for i, ref := range root.Refs {
		for _, use := range ref.Uses {
			keys[use.Segment] = binary.AppendUvarint(keys[use.Segment], uint64(2*i))
		}
		for _, id := range ref.Left {
			keys[id] = binary.AppendUvarint(keys[id], uint64(2*i+1))
		}
	}
	var all groups
	places := map[string]int{}
	for _, s := range root.Segments {
		key := string(strconv.AppendBool(append(keys[s.ID], byte(s.Owes)), s.Patches))
		i, seen := places[key]
		if !seen {
			i, all = len(all), append(all, nil)
			places[key] = i
		}
		all[i] = append(all[i], s)
	}
	return all
}

// without returns the groups less some segments.
func (gs groups) without(drop func(catalog.Segment) bool) groups {
	rest := make(groups, len(gs))
	for i, g := range gs {
		rest[i] = slices.DeleteFunc(slices.Clone(g), drop)
	}
	return rest
}

// ofKind returns the groups with only their segments of patches, or only the others.
func (gs groups) ofKind(patches bool) groups {
	return gs.without(func(s catalog.Segment) bool { return s.Patches != patches })
}

// next picks a lane's earliest rewrite in any group, and its time. Only erasures need t.
func (gs groups) next(l lane, limit int64, t *timetable) (first job, firstAt time.Time) {
	for _, g := range gs {
		var inputs job
		var at time.Time
		switch l {
		case erasures:
			inputs, at = planErasure(g, t)
		case indexing:
			inputs, at = planIndexing(g, limit)
		default:
			inputs = planMerge(g, l, limit)
		}
		if inputs != nil && (first == nil || at.Before(firstAt)) {
			first, firstAt = inputs, at
		}
	}
	return first, firstAt
}
