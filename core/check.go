package core

import (
	"context"
	"errors"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/keyed"
	"searchd/internal/limits"
)

// A Check asks for the inspection of a scope's files.
type Check struct {
	// Find is a word, an id or a hash to look for. It matches in any case, inside
	// longer words, and by its analysed form.
	Find string `json:"find,omitzero" check:"nonempty" schema:"maxLength=Find"`
}

// A CheckReport is the outcome of a Check.
type CheckReport struct {
	// OK means that there is no Damage.
	OK bool `json:"ok"`
	// Objects and Bytes count what was read.
	Objects int   `json:"objects"`
	Bytes   int64 `json:"bytes"`

	Damage  []Damage `json:"damage"`
	Orphans []Orphan `json:"orphans"`
	// Found has an entry for each object that holds Check.Find.
	Found []Sighting `json:"found"`
}

// Damage is an object that is missing or fails a check. Here and below, Object
// is a key of the store, or "cache/" and a path in the cache.
type Damage struct {
	Object  string `json:"object"`
	Problem string `json:"problem"`
}

// An Orphan is an object that the scope does not need. It is no fault: a write
// under way and a merge just finished both show as one.
type Orphan struct {
	Object string `json:"object"`
	// State is "orphan", "unfinished" or "foreign", as in a Sighting.
	State string `json:"state" schema:"enum=current|old_root|orphan|unfinished|foreign|unknown"`
	Bytes int64  `json:"bytes"`
}

// A Sighting is an object that holds the word.
type Sighting struct {
	Object string `json:"object"`
	// State is "current", "old_root", "orphan", "unfinished" (a file of any scope
	// that has no name yet), "foreign" (a name that searchd does not give), or
	// "unknown" when the newest root is damaged.
	State string `json:"state" schema:"enum=current|old_root|orphan|unfinished|foreign|unknown"`
	// Parts are some of "text", "terms", "id", "revision", "field", "location",
	// "at", "chunker", "hash", and "bytes" for what is not a sound segment.
	Parts []string `json:"parts"`
	// Live and Removed count the sources that hold the word, where that is known.
	Live    int `json:"live"`
	Removed int `json:"removed"`
	// Sources names up to ten of them, the removed first.
	Sources []string `json:"sources"`
}

// Check reads all of the scope's stored and cached objects afresh, and verifies
// every checksum and reference. Damage is reported, and is no error. It changes
// nothing, and also works on a scope that is damaged, dropped or ended.
func (s *Scope) Check(ctx context.Context, c Check) (CheckReport, error) {
	if err := checkText("find", c.Find, limits.Find); err != nil {
		return CheckReport{}, err
	}
	key := s.handle().Key()
	if c.Find != "" {
		if err := s.checkFindable(ctx, key); err != nil {
			return CheckReport{}, err
		}
	}
	objects, err := s.engine.shared.Scopes.Audit(ctx, s.name, c.Find, key)
	if errors.Is(err, audit.ErrChanging) {
		err = errorf(ErrBusy, "scope %q changes faster than it can be checked: try again when it has fewer writes", s.name)
	}
	if err != nil {
		return CheckReport{}, s.failure(err)
	}
	report := CheckReport{Objects: len(objects), Damage: []Damage{}, Orphans: []Orphan{}, Found: []Sighting{}}
	for _, o := range objects {
		report.Bytes += o.Size
		if o.Damage != "" {
			report.Damage = append(report.Damage, Damage{o.Name, o.Damage})
		}
		if o.State == audit.Orphan || o.State == audit.Unfinished || o.State == audit.Foreign {
			report.Orphans = append(report.Orphans, Orphan{o.Name, string(o.State), o.Size})
		}
		if f := o.Sighting; f != nil {
			report.Found = append(report.Found, Sighting{o.Name, string(o.State), f.Parts, f.Live, f.Removed, append([]string{}, f.Sources...)})
		}
	}
	report.OK = len(report.Damage) == 0
	return report, nil
}

// checkFindable refuses to look for a word among terms that it could not recognise.
// A root that cannot be read is for the audit to report.
func (s *Scope) checkFindable(ctx context.Context, key *keyed.Key) error {
	root, err := catalog.Load(ctx, s.engine.shared.Scopes.Store, s.name)
	if errors.Is(err, catalog.ErrCorrupt) {
		return nil
	}
	if err != nil {
		return s.failure(err)
	}
	for _, ref := range root.Refs {
		if ref.Pins.Key != "" && ref.Pins.Key != key.ID() {
			return s.failure(s.handle().CheckKey(&ref.Pins, key))
		}
	}
	return nil
}
