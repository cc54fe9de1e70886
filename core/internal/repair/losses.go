package repair

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A Report has the fields of core.RepairReport, which documents them.
type Report struct {
	DroppedSegments, LostSources int
	Sources                      []string
}

// listSegments notes the damaged segments, with the sources that any ref has live in each.
func (j *job) listSegments(ctx context.Context, root *catalog.Root) error {
	j.segments = nil
	for _, row := range root.Segments {
		if !j.damaged.inSegment(&row) {
			continue
		}
		live, _, err := j.liveByRef(ctx, root, &row)
		if err != nil {
			return err
		}
		user := root.Refs[slices.IndexFunc(root.Refs, func(ref catalog.Ref) bool { return ref.Use(row.ID) >= 0 })]
		j.segments = append(j.segments, &damagedSegment{
			row: row, wanted: union(live), readable: roaring.New(),
			pins: user.Pins, params: j.writer.Params(&writer.Content{Root: root, Name: user.Name}, row.Owes),
		})
	}
	return nil
}

// liveByRef returns the live sources of a segment in each ref that uses it. A ref whose
// deletes are damaged has none, and is also among unknown.
func (j *job) liveByRef(ctx context.Context, root *catalog.Root, row *catalog.Segment) (live map[string]*roaring.Bitmap, unknown []string, err error) {
	live = map[string]*roaring.Bitmap{}
	for _, ref := range root.Refs {
		at := ref.Use(row.ID)
		if at < 0 {
			continue
		}
		switch dead, err := j.readDead(ctx, ref.Name, row, ref.Uses[at].Dead); {
		case isLost(err):
			live[ref.Name], unknown = roaring.New(), append(unknown, ref.Name)
		case err != nil:
			return nil, nil, err
		case dead == nil:
			live[ref.Name] = allSources(row)
		default:
			live[ref.Name] = roaring.AndNot(allSources(row), dead)
		}
	}
	return live, unknown, nil
}

// readDead returns a ref's deletes in a segment from the best copy that there is.
func (j *job) readDead(ctx context.Context, ref string, row *catalog.Segment, blob catalog.Blob) (*roaring.Bitmap, error) {
	if snapshot := j.writer.LoadedFor(writer.NoRef); snapshot != nil {
		defer snapshot.Release()
		if at := snapshot.At(ref); !blob.Object.IsZero() && at.View(row.ID) != nil && at.Ref().Uses[at.Ref().Use(row.ID)].Dead.Object == blob.Object {
			return at.View(row.ID).Dead(), nil
		}
	}
	return writer.ReadDead(ctx, catalog.Correcting(j.writer.Store), j.scope.Name, row, blob)
}

// weighLosses works out what each ref keeps and loses. It goes by the refs as they are now,
// since writes went on during the salvage.
func (j *job) weighLosses(ctx context.Context, root *catalog.Root) error {
	j.sheddings = nil
	for _, s := range j.segments {
		s.lost, s.nameable = nil, nil
		if root.Segment(s.row.ID) == nil { // It was merged from a sound copy, or no ref needs it any more.
			continue
		}
		live, unknown, err := j.liveByRef(ctx, root, &s.row)
		if err != nil {
			return err
		}
		if !roaring.AndNot(union(live), s.wanted).IsEmpty() { // A record of deletes has been restored.
			return audit.ErrChanging
		}
		shedding := writer.Shedding{Segment: s.row.ID, Salvaged: s.salvaged, Kept: live, Lost: map[string]*roaring.Bitmap{}, Began: j.began}
		for ref, sources := range live {
			shedding.Lost[ref] = roaring.AndNot(sources, s.readable)
			sources.And(s.readable)
		}
		s.nameable = union(shedding.Lost)
		for _, ref := range unknown { // Some of these were deleted, so none may be named.
			shedding.Lost[ref] = allSources(&s.row)
		}
		for _, ref := range markedLosers(root, shedding) { // A mark is sealed by its ref's key.
			if err := j.scope.CheckKey(&ref.Pins, j.key); err != nil {
				return err
			}
		}
		s.lost, j.sheddings = union(shedding.Lost), append(j.sheddings, shedding)
	}
	return nil
}

// markedLosers returns the refs that follow a log, and will no longer reflect it.
func markedLosers(root *catalog.Root, s writer.Shedding) (refs []*catalog.Ref) {
	for name, lost := range s.Lost {
		if ref := root.Ref(name); !lost.IsEmpty() && ref.Mark != (catalog.Mark{}) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// report counts a source that has a name once, however many of its revisions the refs have lost.
func (j *job) report() (r Report) {
	names := map[string]bool{}
	for _, s := range j.segments {
		if s.lost == nil {
			continue
		}
		r.DroppedSegments++
		r.LostSources += int(s.lost.GetCardinality())
		if s.segment == nil {
			continue
		}
		for ordinal := range roaring.Values(s.nameable) {
			if id := s.segment.SoundID(ordinal); names[id] {
				r.LostSources--
			} else if id != "" {
				names[id] = true
			}
		}
	}
	r.Sources = append([]string{}, slices.Sorted(maps.Keys(names))[:min(len(names), limits.RepairSources)]...)
	return r
}

func allSources(row *catalog.Segment) *roaring.Bitmap {
	return roaring.Flip(roaring.New(), 0, uint64(row.Sources))
}

func union(byRef map[string]*roaring.Bitmap) *roaring.Bitmap {
	return roaring.FastOr(slices.Collect(maps.Values(byRef))...)
}
