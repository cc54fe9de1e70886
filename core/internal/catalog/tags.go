package catalog

import (
	"fmt"

	"searchd/core/internal/searchable"
	"searchd/internal/limits"
)

// Format 1 is positional, and takes no new field. So in format 2 the root, each segment's
// row, each ref and each ref's pins end with a list of tagged values:
//
//	count | count × (tag | length | value)
//
// The lowest bit of a tag says whether a reader needs to know it. One that does not know
//
//  1. a needed tag refuses the root as too new, and so changes nothing;
//  2. a skippable tag keeps it as it is, for as long as what it is attached to stays. So
//     such a value must hold nothing that a user sent, and stay true whatever is written.
//
// A root with no tag at all is written in format 1, which earlier releases can read.
type tag uint64

const needed tag = 1

// The tag of a root. Numbers are never used again.
const tagSettings = 0<<1 | needed

func rootFields(r *Root) []field { return []field{settingsField(r)} }

// The tags of pins.
const (
	// tagHalfVectors has no value.
	tagHalfVectors = 0<<1 | needed
	// tagAwaitsModel has no value.
	tagAwaitsModel = 1<<1 | needed
	// tagSearchable lists each field's name, and the bits of its weight.
	tagSearchable = 2<<1 | needed
	// tagPrecision has the Recipe's, as text.
	tagPrecision = 3<<1 | needed
	// tagProvisional has no value.
	tagProvisional = 4<<1 | needed
)

func pinsFields(p *Pins) []field {
	return []field{
		flagField(tagHalfVectors, &p.HalfVectors), awaitsModelField(p), searchableField(&p.Searchable),
		precisionField(p), flagField(tagProvisional, &p.Provisional),
	}
}

// The tags of a segment's row.
const (
	// tagPacks has the Cost, Erased and the Packs.
	tagPacks = 0<<1 | needed
	// tagOwes has the Owing.
	tagOwes = 1<<1 | needed
	// tagPatches has no value.
	tagPatches = 2<<1 | needed
)

func segmentFields(s *Segment) []field {
	return []field{packsField(s), owesField(s), flagField(tagPatches, &s.Patches)}
}

// A tagged is one value with its tag.
type tagged struct {
	tag   tag
	value []byte
}

// A field is a tag that this release knows.
type field struct {
	tag tag
	// present says whether it is to be written.
	present bool
	// code writes the value, or reads it.
	code func(*coder)
}

// tags codes the known fields that are present, and those that were kept.
func (c *coder) tags(kept *[]tagged, known ...field) {
	var all []tagged
	if !c.reading {
		for _, f := range known {
			if f.present {
				var value coder
				f.code(&value)
				all = append(all, tagged{f.tag, value.data})
			}
		}
		all = append(all, *kept...)
	}
	if c.format == firstFormat {
		c.leftOutTags = c.leftOutTags || len(all) > 0
		return
	}
	list(c, &all, func(t *tagged) {
		numbers(c, &t.tag)
		text(c, &t.value)
	})
	if c.reading {
		for _, t := range all {
			c.readTag(t, kept, known)
		}
	}
}

func (c *coder) readTag(t tagged, kept *[]tagged, known []field) {
	for _, f := range known {
		if f.tag != t.tag {
			continue
		}
		value := coder{data: t.value, reading: true}
		f.code(&value)
		if value.failed || len(value.data) > 0 {
			c.fail()
		}
		return
	}
	if t.tag&needed != 0 {
		c.tooNew = fmt.Errorf("%w: its root needs tag %d, which this one does not know", ErrTooNew, t.tag)
	}
	*kept = append(*kept, t)
}

// flagField is a field with no value, which is true where it is present.
func flagField(t tag, flag *bool) field {
	return field{t, *flag, func(c *coder) {
		if c.reading {
			*flag = true
		}
	}}
}

func precisionField(p *Pins) field {
	return field{tagPrecision, p.Embedder != "" && p.Recipe.Precision != "", func(c *coder) { text(c, &p.Recipe.Precision) }}
}

func searchableField(fields *searchable.Fields) field {
	return field{tagSearchable, len(*fields) > 0, func(c *coder) {
		list(c, (*[]searchable.Field)(fields), func(f *searchable.Field) {
			text(c, &f.Name)
			c.weight(&f.Weight)
		})
		if len(*fields) == 0 || len(*fields) > limits.Searchable {
			c.fail()
		}
	}}
}
