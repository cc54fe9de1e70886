package writer

import (
	"errors"
	"math/rand/v2"

	"searchd/core/internal/catalog"
	"searchd/core/storage"
)

// Settings are a root's, with its synonyms read. They never change, and outlive their snapshot.
type Settings struct {
	catalog.Settings
	// Groups is nil unless there are synonyms. It keeps its address for as long as they stay the same.
	Groups *[][]string
	// Damage, if any, kept the synonyms from being read. Only searches need them.
	Damage error `json:"-"`
}

// settingsOf returns a root's settings, or nil. They have the synonyms of held, if those are the same.
func settingsOf(root *catalog.Root, held *Settings) *Settings {
	if root.Settings == nil {
		return nil
	}
	s := &Settings{Settings: *root.Settings}
	if held != nil && held.Synonyms == s.Synonyms {
		s.Groups, s.Damage = held.Groups, held.Damage
	}
	return s
}

// loadSettings reads the synonyms unless old, which may be nil, has them.
func (w *Writer) loadSettings(root *catalog.Root, old *Snapshot) (*Settings, error) {
	var held *Settings
	if old != nil {
		held = old.Settings
	}
	s := settingsOf(root, held)
	if s == nil || s.Synonyms.IsZero() || s.Groups != nil {
		return s, nil
	}
	switch groups, err := catalog.ReadSynonyms(w.ctx, w.Store, w.Scope, s.Synonyms); {
	case err == nil:
		s.Groups, s.Damage = &groups, nil
	case errors.Is(err, storage.ErrNotFound) || IsDamage(err):
		s.Damage = errors.Join(catalog.ErrCorrupt, err)
	default:
		return nil, err
	}
	return s, nil
}

// LoadedSettings returns those of the present snapshot, which may be out of date, or nil.
func (w *Writer) LoadedSettings() *Settings {
	if s := w.current.Load(); s != nil {
		return s.Settings
	}
	return nil
}

// Settings returns the draft's, or nil. They have Groups only if the scope is loaded.
func (d *Draft) Settings() *Settings { return settingsOf(d.Root, d.settings) }

// SetSettings gives the scope other settings and a new version, but leaves its branches as level with
// main as they were. Groups are stored if they have no object yet. A scope that is not live is made
// anew, with pins.
func (d *Draft) SetSettings(pins catalog.Pins, next Settings) {
	d.Touch()
	d.makeLive(pins)
	d.Root.Version = d.Log.Root().Version + 1
	d.Main().Version = d.Root.Version
	if next.Groups != nil && next.Synonyms.IsZero() {
		next.Synonyms = d.blob(catalog.EncodeSynonyms(*next.Groups), 0).Object
	}
	if old := d.Root.Settings; old != nil && !old.Synonyms.IsZero() && old.Synonyms != next.Synonyms {
		d.Root.ScheduleErasure(d.due())
	}
	next.Stamp = rand.Uint64() | 1 // Zero stands for no settings.
	d.Root.Settings, d.settings = new(next.Settings), &next
}
