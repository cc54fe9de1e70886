package core

import (
	"maps"
	"slices"

	"searchd/core/internal/searchable"
	"searchd/internal/limits"
)

// NamedWeights has the BM25F weights, from 0 to 100, of fields whose strings are searched as words.
// The name "*" stands for all other fields, as one.
type NamedWeights map[string]float64

// NamedCounts says how often each searchable field has a term.
type NamedCounts map[string]int

// Check says why the weights cannot be a scope's or a query's, or returns nil.
func (w NamedWeights) Check() error { return w.check("searchable") }

func (w NamedWeights) check(path string) error {
	for name, weight := range w {
		if !validFieldName(name) {
			return invalid(path, `the key %.80q must be a field's name, or "*"`, name)
		}
		if !(weight >= 0 && weight <= limits.Weight) {
			return invalid(path+"."+name, "is %v; it must be 0 to %d", weight, limits.Weight)
		}
	}
	if len(w) > limits.Searchable && len(searchable.Pin(w)) > limits.Searchable {
		return invalid(path, `names more than %d fields: leave those of least weight to "*"`, limits.Searchable)
	}
	return nil
}

// searchable returns nil unless the settings name the fields, and do so rightly.
func (s *Settings) searchable() NamedWeights {
	if s.Searchable == nil || s.Searchable.Check() != nil {
		return nil
	}
	if *s.Searchable == nil {
		return NamedWeights{}
	}
	return *s.Searchable
}

// fieldWeights returns those of a scope's settings, and over them a query's.
func (w *Weights) fieldWeights(settings *Settings) (all NamedWeights, weighed []string) {
	if w.Fields == nil {
		return settings.searchable(), nil
	}
	all = NamedWeights{}
	maps.Copy(all, settings.searchable())
	maps.Copy(all, *w.Fields)
	return all, slices.Sorted(maps.Keys(*w.Fields))
}

// SettingsChanged has the engine look, in the background, for scopes whose Settings now name other
// searchable fields, and index their words again. Without the call it finds those as they are
// opened or written.
func (e *Engine) SettingsChanged() { e.shared.Scopes.Rescan() }
