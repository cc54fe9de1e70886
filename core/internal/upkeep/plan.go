package upkeep

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"searchd/core/internal/catalog"
)

// Segments fall into tiers by size. Those below smallSize are tier 0, and each
// later tier is tierRatio times as large.
const (
	smallSize = 128 << 10
	tierRatio = 8
	// maxSize caps a merge, because erasing one row rewrites its whole segment.
	maxSize = 512 << 20
	// A user asks for a compaction, and so accepts slower erasure for faster searches.
	maxCompacted = 3 * maxSize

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

// A lane is a kind of work. Each runs one job at a time for a scope, so that no
// kind waits for another.
type lane int

const (
	smallMerges lane = iota
	mediumMerges
	largeMerges
	indexing
	erasures
	collections
	reindexes
	lanes
)

func (l lane) String() string {
	return [...]string{"small merge", "medium merge", "large merge", "indexing", "erasure", "collection", "reindex"}[l]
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

// planMerge picks the lowest full tier of a lane, or nothing.
func planMerge(segments []catalog.Segment, l lane) job {
	for tier, owner := range laneOfTier {
		if owner != l {
			continue
		}
		var members []catalog.Segment
		var size, chunks int64
		for _, s := range segments {
			if tierOf(s.Size) == tier && s.Size <= maxSize/2 {
				members, size, chunks = append(members, s), size+s.Size, chunks+s.Chunks
			}
		}
		enough := othersPerMerge
		switch {
		case tier == 0:
			enough = smallsPerMerge
		case chunks >= unmergedChunks:
			enough /= 2
		}
		if len(members) >= enough || size > maxSize {
			return splitBySize(members, maxSize)[0]
		}
	}
	return nil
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

// planIndexing merges the segments that lack a vector index, once one is due.
func planIndexing(segments []catalog.Segment) (job, time.Time) {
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
	return splitBySize(lacking, maxSize)[0], at
}

// planErasure picks the segments with removed rows that are due first, and their time.
func planErasure(segments []catalog.Segment, within time.Duration) (job, time.Time) {
	pending := withRemovals(segments)
	if len(pending) == 0 {
		return nil, time.Time{}
	}
	slices.SortStableFunc(pending, func(a, b catalog.Segment) int { return eraseAt(a, within).Compare(eraseAt(b, within)) })
	return splitBySize(pending, erasureGroupSize)[0], eraseAt(pending[0], within)
}

func withRemovals(segments []catalog.Segment) []catalog.Segment {
	return slices.DeleteFunc(slices.Clone(segments), func(s catalog.Segment) bool { return s.EraseBy.IsZero() })
}

// eraseAt lets removals gather for longer the more their rewrite costs, but for
// no more than a third of the time allowed. The rest is for the rewrite, the
// grace of readers elsewhere, and retries.
func eraseAt(s catalog.Segment, within time.Duration) time.Time {
	gather := 2*time.Second + time.Duration(s.Size)*10*time.Microsecond
	return s.EraseBy.Add(min(gather, within/3) - within)
}

// planCompaction packs a group into as few segments as the cap allows.
func planCompaction(segments []catalog.Segment) []job {
	bySize := slices.SortedStableFunc(slices.Values(segments), func(a, b catalog.Segment) int { return cmp.Compare(a.Size, b.Size) })
	return slices.DeleteFunc(splitBySize(bySize, maxCompacted), func(j job) bool {
		first := segments[slices.IndexFunc(segments, func(s catalog.Segment) bool { return s.ID == j[0] })]
		return len(j) == 1 && first.EraseBy.IsZero() && first.IndexAt.IsZero()
	})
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
		if inputs, _ := all.next(l, 0); inputs != nil {
			return true
		}
	}
	return root.Reindexing() || len(root.Holds) > 0 || !root.EraseBy().IsZero()
}

// groups is a root's table of segments, divided by the refs that use them or have
// left them. A rewrite takes its inputs from one group, so that it never joins two
// spaces, and gives no ref the rows of another.
type groups [][]catalog.Segment

func groupsOf(root *catalog.Root) groups {
	if len(root.Refs) <= 1 {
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
		i, seen := places[string(keys[s.ID])]
		if !seen {
			i, all = len(all), append(all, nil)
			places[string(keys[s.ID])] = i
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

// next picks a lane's earliest rewrite in any group, and its time.
func (gs groups) next(l lane, eraseWithin time.Duration) (first job, firstAt time.Time) {
	for _, g := range gs {
		var inputs job
		var at time.Time
		switch l {
		case erasures:
			inputs, at = planErasure(g, eraseWithin)
		case indexing:
			inputs, at = planIndexing(g)
		default:
			inputs = planMerge(g, l)
		}
		if inputs != nil && (first == nil || at.Before(firstAt)) {
			first, firstAt = inputs, at
		}
	}
	return first, firstAt
}
