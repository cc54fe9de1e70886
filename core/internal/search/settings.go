package search

import (
	"sync"

	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/writer"
	"searchd/internal/damage"
)

// A request is planned with the settings that its first scope was last seen to store, so that a
// search takes no extra step for them. The survey then finds out whether they still hold.

// An OtherSettingsError says that they do not. The caller plans again, with these.
type OtherSettingsError struct {
	// Settings is nil if the scope stores none.
	Settings *writer.Settings
}

func (*OtherSettingsError) Error() string { return "the scope's settings have changed" }

// Stamp tells settings, which may be nil, from all others.
func Stamp(s *writer.Settings) uint64 {
	if s == nil {
		return 0
	}
	return s.Stamp
}

// checkSettings comes after the survey.
func (d *driver) checkSettings() error {
	if d.SettingsConfirmed || d.scopes[0].Settings == d.SettingsStamp {
		return nil
	}
	return &OtherSettingsError{d.settings}
}

// noteSettings keeps those of a scope's snapshot, if it is the first scope.
func (d *driver) noteSettings(scope int, snapshot *handle.Snapshot) error {
	if scope > 0 {
		return nil
	}
	d.settings = snapshot.Whole.Settings
	return CheckSynonyms(d.Scopes[0], d.settings)
}

// CheckSynonyms refuses settings, which may be nil, whose synonyms could not be read.
func CheckSynonyms(scope string, s *writer.Settings) error {
	if s == nil || s.Damage == nil {
		return nil
	}
	e := fault.Errorf(fault.ErrCorrupt, "the stored synonyms of scope %q are damaged: set them again, or unset them", scope)
	e.Cause = damage.In(scope, s.Damage)
	return e
}

// maxRemembered bounds the phrases in all of a RemoteSettings, where a scope counts as a hundred more.
const maxRemembered = 1 << 20

// RemoteSettings remembers the settings of scopes that other engines hold, so that their synonyms
// are not sent for every search. The zero value is ready.
type RemoteSettings struct {
	mu      sync.Mutex
	byScope map[string]*writer.Settings
	size    int
}

// Last returns those that the scope was last seen to have, or nil.
func (r *RemoteSettings) Last(scope string) *writer.Settings {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byScope[scope]
}

// Remember forgets all others when it is full, which costs each scope's next search one more step.
func (r *RemoteSettings) Remember(scope string, s *writer.Settings) {
	size := 100
	if s != nil && s.Groups != nil {
		for _, group := range *s.Groups {
			size += len(group)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.size += size; r.byScope == nil || r.size > maxRemembered {
		r.byScope, r.size = map[string]*writer.Settings{}, size
	}
	r.byScope[scope] = s
}
