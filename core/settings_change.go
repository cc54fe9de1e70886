package core

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/search"
	"searchd/core/internal/searchable"
	"searchd/core/internal/writer"
)

// A SettingsChange sets some of the settings that are stored with a scope, each as a whole. They beat
// those of Options.Settings. A field that is zero changes nothing.
type SettingsChange struct {
	Searchable NamedWeights `json:"searchable,omitzero" check:"nullsets=UnsetSearchable" doc:"The fields whose strings are searched as words, with their weights. Other names start a reindex, which embeds nothing."`
	Synonyms   Synonyms     `json:"synonyms,omitzero" check:"nullsets=UnsetSynonyms" schema:"maxItems=SynonymGroups,items.minItems=2,items.maxItems=SynonymsInOne" doc:"Groups of words or phrases that stand for each other in a query."`
	Fusion     Fusion       `json:"fusion,omitzero" check:"nonempty,nullsets=UnsetFusion" schema:"enum=rrf|score" doc:"The default of a search."`
	Weights    *Weights     `json:"weights,omitzero" check:"nullsets=UnsetWeights" doc:"The defaults of a search."`
	Language   string       `json:"language,omitzero" check:"nonempty,nullsets=UnsetLanguage" doc:"The first write pins it, and only a reindex changes it after that."`

	// These remove what the scope stores, as null does in JSON.
	UnsetSearchable bool `json:"-"`
	UnsetSynonyms   bool `json:"-"`
	UnsetFusion     bool `json:"-"`
	UnsetWeights    bool `json:"-"`
	UnsetLanguage   bool `json:"-"`
}

// ChangeSettings stores settings with the scope, for all of its refs, and returns all that are then
// in effect. It makes a scope that does not exist, whose first Upsert still pins it. A change that
// leaves them as they are commits nothing.
func (s *Scope) ChangeSettings(ctx context.Context, change SettingsChange) (ScopeSettings, error) {
	if s.refName() != MainRef {
		return ScopeSettings{}, invalid("ref", "settings hold for every ref of a scope: leave ref out")
	}
	if err := change.check(); err != nil {
		return ScopeSettings{}, err
	}
	var all ScopeSettings
	err := s.handle().Edit(ctx, writer.Edit{Only: writer.NoRef, Apply: func(_ context.Context, d *writer.Draft) error {
		if err := s.applySettings(d, &change); err != nil {
			return err
		}
		all = s.inEffect(d.Settings(), &d.Main().Pins)
		return nil
	}})
	if err != nil {
		return ScopeSettings{}, s.failure(err)
	}
	return all, nil
}

func (c *SettingsChange) check() error {
	switch {
	case c.Fusion != "" && c.Fusion != FuseRanks && c.Fusion != FuseScores:
		return invalid("fusion", `must be "rrf" or "score"`)
	case c.Language != "" && !slices.Contains(analysis.Languages, c.Language):
		return invalid("language", "%.64q is not supported: use one of %q", c.Language, analysis.Languages)
	}
	return cmp.Or(c.Searchable.Check(), c.Synonyms.Check(), cmp.Or(c.Weights, new(Weights)).check())
}

// applySettings runs on the scope's writer, and changes the draft only after every check has passed.
func (s *Scope) applySettings(d *writer.Draft, change *SettingsChange) error {
	h, old := s.handle(), or(d.Settings(), writer.Settings{})
	if d.Root.State == catalog.Ended {
		return h.Ended()
	}
	next := change.appliedTo(old)
	pins := s.provisionalPins(&next)
	if main := d.Main(); main != nil && !main.Pins.Provisional {
		pins = main.Pins
	}
	if err := cmp.Or(h.CheckWritable(d.Root), search.CheckSynonyms(s.name, &next), s.checkAgainstPins(change, &pins), s.checkWeights(change, &next, &pins)); err != nil {
		return err
	}
	if d.Main() != nil && next.Groups == old.Groups && reflect.DeepEqual(next.Settings, old.Settings) {
		return nil
	}
	d.SetSettings(pins, next)
	if !pins.Provisional {
		d.Root.NoteOriginal(pins.Searchable.Weights())
	}
	return nil
}

// appliedTo shares nothing with the change, and keeps synonyms that are the same.
func (c *SettingsChange) appliedTo(s writer.Settings) writer.Settings {
	if c.Searchable != nil || c.UnsetSearchable {
		s.Searchable = maps.Clone(c.Searchable)
	}
	if c.Fusion != "" || c.UnsetFusion {
		s.Fusion = string(c.Fusion)
	}
	if c.Language != "" || c.UnsetLanguage {
		s.Language = c.Language
	}
	if c.Weights != nil {
		s.Weights, s.FieldWeights = map[string]float64{}, maps.Clone(or(c.Weights.Fields, nil))
		for i, weight := range c.Weights.byName() {
			if *weight != nil {
				s.Weights[weightNames[i]] = **weight
			}
		}
	} else if c.UnsetWeights {
		s.Weights, s.FieldWeights = nil, nil
	}
	switch {
	case c.Synonyms == nil && c.UnsetSynonyms:
		s.Groups, s.Synonyms, s.Damage = nil, catalog.ID{}, nil
	case c.Synonyms != nil && (s.Groups == nil || !slices.EqualFunc(*s.Groups, c.Synonyms, slices.Equal)):
		s.Groups, s.Synonyms, s.Damage = new([][]string(c.Synonyms.clone())), catalog.ID{}, nil
	}
	return s
}

// provisionalPins are those of a scope that has settings, and has yet to be written.
func (s *Scope) provisionalPins(stored *writer.Settings) catalog.Pins {
	settings := s.settings()
	settings.lay(stored)
	return catalog.Pins{
		Provisional: true, Language: settings.Language, Analysis: analysis.Version,
		Key: s.handle().Key().ID(), Searchable: searchable.Pin(settings.searchable()),
	}
}

func (s *Scope) checkAgainstPins(c *SettingsChange, pins *catalog.Pins) error {
	switch {
	case !slices.Contains(analysis.Languages, pins.Language):
		return fault.Invalid("settings.language", "%q is not supported: start from DefaultSettings", pins.Language)
	case c.Language != "" && c.Language != pins.Language:
		return fault.Invalid("language", "the first write to scope %q pinned %q: change it with a reindex", s.name, pins.Language)
	case pins.Key == "":
	case len(c.Synonyms) > 0:
		return fault.Invalid("synonyms", "scope %q has keyed terms, and these would be stored as plain words: put them in the configuration", s.name)
	case c.Searchable != nil && !pins.Searchable.SameNames(searchable.Pin(c.Searchable)):
		return fault.Invalid("searchable", "scope %q has keyed terms, and so no text to index again: keep to its fields, or drop it and start from the originals", s.name)
	}
	return nil
}

// checkWeights refuses those that, with the configured ones, would let no search match or weigh nothing.
func (s *Scope) checkWeights(c *SettingsChange, stored *writer.Settings, pins *catalog.Pins) error {
	if c.Weights == nil {
		return nil
	}
	settings, fields := s.settings(), pins.Searchable
	settings.lay(stored)
	switch {
	case settings.Weights == FieldWeights{}:
		return fault.Invalid("weights", "are 0 for title, heading, context and body: raise one")
	case or(settings.Legs.Lexical, 1)+or(settings.Legs.Semantic, 1) == 0:
		return fault.Invalid("weights", "are 0 for both legs, so nothing could match: raise one")
	case settings.searchable() != nil:
		fields = searchable.Pin(settings.searchable())
	}
	for name := range stored.FieldWeights {
		if fields.Own(name) < 0 {
			return fault.Invalid("weights.fields", "scope %q does not name %.80q among its searchable fields: give it its weight under searchable", s.name, name)
		}
	}
	return nil
}
