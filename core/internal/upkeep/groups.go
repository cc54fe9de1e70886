package upkeep

import (
	"encoding/binary"
	"slices"
	"time"

	"searchd/core/internal/catalog"
)

// groups is a root's table of segments, parted by the refs that use them or have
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
