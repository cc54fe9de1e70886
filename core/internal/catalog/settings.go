package catalog

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"searchd/core/internal/searchable"
	"searchd/core/storage"
	"searchd/internal/limits"
)

// Settings are those that a scope stores itself, for all of its refs. What is zero is unset. Roots
// share them, so a change makes new ones.
type Settings struct {
	// Stamp is random, and tells these settings from all others.
	Stamp            uint64
	Language, Fusion string
	// Weights has those of the legs and the base fields, and FieldWeights those of searchable ones.
	Weights, FieldWeights map[string]float64
	Searchable            map[string]float64
	// Original has the searchable fields that the scope would have if Searchable had never been set.
	Original map[string]float64
	// Synonyms is a blob of its own, so that no later commit writes them again.
	Synonyms ID
}

// SearchableOver returns the fields that a scope is to have, given those that its configuration
// names. Nil leaves it with those that it has. The receiver may be nil.
func (s *Settings) SearchableOver(configured map[string]float64) map[string]float64 {
	switch {
	case s != nil && s.Searchable != nil:
		return s.Searchable
	case s != nil && configured == nil:
		return s.Original
	}
	return configured
}

// StoredLanguage returns that of the root's settings, or "".
func (r *Root) StoredLanguage() string {
	if r.Settings == nil {
		return ""
	}
	return r.Settings.Language
}

// NoteOriginal records, in a root that is being edited, the fields to which the scope returns when
// Searchable is unset. Only the first record counts.
func (r *Root) NoteOriginal(fields map[string]float64) {
	if r.Settings == nil || r.Settings.Searchable == nil || r.Settings.Original != nil {
		return
	}
	next := *r.Settings
	next.Original = map[string]float64{}
	maps.Copy(next.Original, fields)
	r.Settings = &next
}

func settingsField(r *Root) field {
	return field{tagSettings, r.Settings != nil, func(c *coder) {
		if c.reading {
			r.Settings = new(Settings)
		}
		s := r.Settings
		c.random(&s.Stamp)
		text(c, &s.Language)
		text(c, &s.Fusion)
		for _, weights := range []*map[string]float64{&s.Weights, &s.FieldWeights, &s.Searchable, &s.Original} {
			c.weights(weights)
		}
		c.id(&s.Synonyms)
		if max(len(searchable.Pin(s.Searchable)), len(searchable.Pin(s.Original))) > limits.Searchable {
			c.fail()
		}
	}}
}

// weights keeps a nil map apart from an empty one.
func (c *coder) weights(weights *map[string]float64) {
	present := *weights != nil
	if c.flag(&present); !present {
		return
	}
	if c.reading {
		*weights = map[string]float64{}
	}
	names := slices.Sorted(maps.Keys(*weights))
	list(c, &names, func(name *string) {
		weight := (*weights)[*name]
		text(c, name)
		if c.weight(&weight); c.reading {
			(*weights)[*name] = weight
		}
	})
}

func (c *coder) weight(weight *float64) {
	bits := math.Float64bits(*weight)
	if c.random(&bits); c.reading {
		*weight = math.Float64frombits(bits)
	}
	if !(*weight >= 0 && *weight <= limits.Weight) {
		c.fail()
	}
}

func (c *coder) synonyms(groups *[][]string) {
	list(c, groups, func(group *[]string) { list(c, group, func(phrase *string) { text(c, phrase) }) })
}

// EncodeSynonyms returns the content of their blob, which is never empty.
func EncodeSynonyms(groups [][]string) []byte {
	var c coder
	c.synonyms(&groups)
	return c.data
}

// ReadSynonyms returns the groups in a blob.
func ReadSynonyms(ctx context.Context, store storage.Store, scope string, id ID) ([][]string, error) {
	data, err := Blob{Object: id}.Read(ctx, store, scope)
	if err != nil {
		return nil, err
	}
	groups, c := [][]string{}, coder{data: data, reading: true}
	if c.synonyms(&groups); c.failed || len(c.data) > 0 {
		return nil, fmt.Errorf("%w: malformed synonyms in %s", ErrCorrupt, id)
	}
	return groups, nil
}
