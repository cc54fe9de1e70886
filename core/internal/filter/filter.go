// Package filter turns conditions on sources and sections into the rows of a
// segment that pass them. It reads columns, and text only for titles, under segment.Guard.
package filter

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/segment"
)

// A Filter passes the sections that meet all its conditions.
type Filter struct {
	// Fields must each equal the source's value, or an element of it. An array
	// here asks for all its elements.
	Fields map[string]any
	// After <= at < Before.
	After, Before *string
	// Where may be nil.
	Where *Condition
}

// Rows returns the live rows that pass, or nil if there is no condition. The caller must not
// change them.
func (f *Filter) Rows(ctx context.Context, v *segment.View, hold segment.Hold) (rows *roaring.Bitmap, err error) {
	if f.Where != nil {
		if rows, err = f.Where.rows(ctx, v, hold); err != nil {
			return nil, err
		}
	}
	if len(f.Fields) > 0 {
		rows = both(rows, rowsOf(f.sources(v), v.SourceRows))
	}
	if f.After != nil || f.Before != nil {
		rows = both(rows, rowsOf(f.sections(v), v.SectionRows))
	}
	if rows != nil && !v.DeadRows().IsEmpty() {
		rows = roaring.AndNot(rows, v.DeadRows())
	}
	return rows, nil
}

// both intersects two sets, where nil is everything. It changes only b.
func both(a, b *roaring.Bitmap) *roaring.Bitmap {
	if a != nil {
		b.And(a)
	}
	return b
}

func (f *Filter) sources(v *segment.View) (sources *roaring.Bitmap) {
	require := func(name string, value any) {
		key := segment.FieldKey(name, value)
		sources = both(sources, roaring.BitmapOf(v.FindByField(nil, name, func(found []uint32, index *segment.FieldIndex) []uint32 {
			if i := index.Keys.Search(key); i < index.Keys.Len() && string(index.Keys.At(i)) == key {
				return index.Sources(found, i, i+1)
			}
			return found
		})...))
	}
	for name, value := range f.Fields {
		require(name, value)
		items, _ := value.([]any)
		for _, item := range items {
			require(name, item)
		}
	}
	return sources
}

func (f *Filter) sections(v *segment.View) *roaring.Bitmap {
	values, bySection := v.Times()
	from, to := 0, values.Len()
	if f.After != nil {
		from = values.Search(*f.After)
	}
	if f.Before != nil {
		to = values.Search(*f.Before)
	}
	sections := roaring.New()
	if from == 0 && to == values.Len() {
		sections.AddRange(0, uint64(v.Sections()))
	} else if from < to {
		for i := range v.Sections() {
			if at := int(bySection.At(i)); from <= at && at < to {
				sections.Add(uint32(i))
			}
		}
	}
	return sections
}

// rowsOf returns the rows of some sources or sections, or the sections of sources.
func rowsOf(owners *roaring.Bitmap, span func(uint32) (from, to int)) *roaring.Bitmap {
	rows := roaring.New()
	start, end := 0, 0
	flush := func() {
		if end == start+1 {
			rows.Add(uint32(start))
		} else {
			rows.AddRange(uint64(start), uint64(end))
		}
	}
	owners.Iterate(func(owner uint32) bool {
		from, to := span(owner)
		if from != end {
			flush()
			start = from
		}
		end = to
		return true
	})
	flush()
	return rows
}
