package core

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/search"
	"searchd/core/internal/searchable"
	"searchd/core/internal/writer"
)

// ScopeSettings are those of a scope that a SettingsChange can set, as they are in effect: what the
// scope stores, and otherwise what Options.Settings gives it.
type ScopeSettings struct {
	Searchable NamedWeights `json:"searchable" doc:"The fields whose strings are searched as words. While a reindex runs, those that it leads to."`
	Synonyms   Synonyms     `json:"synonyms"`
	Fusion     Fusion       `json:"fusion" schema:"enum=rrf|score"`
	Weights    Weights      `json:"weights"`
	Language   string       `json:"language"`
}

// Settings returns those in effect. A scope that does not exist has those that it would start with.
// All refs have the same, but for the language and the searchable fields that each has pinned.
func (s *Scope) Settings(ctx context.Context) (ScopeSettings, error) {
	snap, err := s.snapshot(ctx)
	if snap == nil {
		return s.inEffect(nil, nil), err
	}
	defer snap.Release()
	return s.inEffect(snap.Whole.Settings, snap.Pins), publicError(search.CheckSynonyms(s.name, snap.Whole.Settings))
}

// inEffect takes nil for stored settings, or pins, that there are none of. Its result shares nothing.
func (s *Scope) inEffect(stored *writer.Settings, pins *catalog.Pins) ScopeSettings {
	settings := s.settings()
	settings.lay(stored)
	w := settings.Weights
	all := ScopeSettings{
		Searchable: NamedWeights{}, Synonyms: or(settings.Synonyms, nil).clone(), Fusion: cmp.Or(settings.Fusion, FuseRanks), Language: settings.Language,
		Weights: Weights{
			Lexical: new(or(settings.Legs.Lexical, 1)), Semantic: new(or(settings.Legs.Semantic, 1)), Section: new(settings.SectionWeight),
			Title: new(w.Title), Heading: new(w.Heading), Context: new(w.Context), Body: new(w.Body),
		},
	}
	if stored != nil && stored.FieldWeights != nil {
		all.Weights.Fields = new(NamedWeights(maps.Clone(stored.FieldWeights)))
	}
	named := settings.searchable()
	if pins != nil && !pins.Provisional {
		all.Language = pins.Language
		// Only main is indexed again for other names, and only if it has its text.
		if named == nil || (s.refName() != MainRef || pins.Key != "") && !pins.Searchable.SameNames(searchable.Pin(named)) {
			named = pinnedWeights(pins, named)
		}
	}
	maps.Copy(all.Searchable, named)
	return all
}

// pinnedWeights returns the searchable fields of some pins, or nil. Weights that are named win over theirs.
func pinnedWeights(pins *catalog.Pins, named NamedWeights) NamedWeights {
	weights := pins.Searchable.Weights()
	for name, weight := range named {
		if _, pinned := weights[name]; pinned {
			weights[name] = weight
		}
	}
	return weights
}

// lay puts a scope's stored settings, if it has any, over those of its configuration.
func (s *Settings) lay(stored *writer.Settings) {
	if stored == nil {
		return
	}
	s.Language, s.Fusion = cmp.Or(stored.Language, s.Language), cmp.Or(Fusion(stored.Fusion), s.Fusion)
	s.Synonyms = cmp.Or((*Synonyms)(stored.Groups), s.Synonyms)
	if named := stored.SearchableOver(s.searchable()); named != nil {
		s.Searchable = new(NamedWeights(named))
	}
	if stored.Weights == nil {
		return
	}
	var w Weights
	for i, weight := range w.byName() {
		if value, ok := stored.Weights[weightNames[i]]; ok {
			*weight = new(value)
		}
	}
	s.Legs = LegWeights{cmp.Or(w.Lexical, s.Legs.Lexical), cmp.Or(w.Semantic, s.Legs.Semantic)}
	s.Weights = FieldWeights{or(w.Title, s.Weights.Title), or(w.Heading, s.Weights.Heading), or(w.Context, s.Weights.Context), or(w.Body, s.Weights.Body)}
	s.SectionWeight = or(w.Section, s.SectionWeight)
}

// storedSettings are what a search takes its first scope to store, which may be nil. The search
// checks them unless they are confirmed, so it is planned at most twice.
type storedSettings struct {
	*writer.Settings
	confirmed bool
}

// otherSettings returns those that a search has found in place of the ones that it was planned with.
func otherSettings(err error) (storedSettings, bool) {
	if other, ok := errors.AsType[*search.OtherSettingsError](err); ok {
		return storedSettings{other.Settings, true}, true
	}
	return storedSettings{}, false
}

// planWith is plan under the settings of a scope.
func (e *Engine) planWith(q *Query, scope string, stored storedSettings) (search.Request, error) {
	settings := e.options.Settings(scope)
	settings.lay(stored.Settings)
	if stored.Settings != nil && stored.FieldWeights != nil {
		named := NamedWeights{}
		maps.Copy(named, settings.searchable())
		maps.Copy(named, stored.FieldWeights)
		settings.Searchable = &named
	}
	r, err := e.plan(q, settings)
	r.SettingsStamp, r.SettingsConfirmed = search.Stamp(stored.Settings), stored.confirmed
	return r, err
}

// weightNames are the keys of Weights in JSON, and in a root.
var weightNames = [...]string{"lexical", "semantic", "title", "heading", "context", "body", "section"}

// byName is in the order of weightNames.
func (w *Weights) byName() [len(weightNames)]**float64 {
	return [...]**float64{&w.Lexical, &w.Semantic, &w.Title, &w.Heading, &w.Context, &w.Body, &w.Section}
}

// clone never returns nil.
func (s Synonyms) clone() Synonyms {
	groups := make(Synonyms, len(s))
	for i, group := range s {
		groups[i] = slices.Clone(group)
	}
	return groups
}
