package core

import (
	"errors"

	"searchd/core/internal/catalog"
	"searchd/core/internal/keyed"
)

// MinKeyBytes is the length of the shortest secret that makes a Key.
const MinKeyBytes = 32

// ReasonOtherKey is the Reason of the ErrUnavailable from a ref whose terms were
// made under another key than its Settings have, where no key counts as one.
const ReasonOtherKey = "other_key"

// IsOtherKey reports whether err has ReasonOtherKey. Trying again will not help:
// the scope needs its own key back, or must be built anew from the original text.
func IsOtherKey(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Reason == ReasonOtherKey
}

// A Key makes a scope store keyed hashes of its words, and no text, titles or
// vectors. See Settings.Key.
type Key struct{ master *keyed.Master }

// NewKey makes a Key of a random secret, of at least MinKeyBytes.
func NewKey(secret []byte) (*Key, error) {
	if len(secret) < MinKeyBytes {
		return nil, errorf(ErrInvalid, "the key has %d bytes, and needs at least %d: make one with \"openssl rand -hex 32\"", len(secret), MinKeyBytes)
	}
	return &Key{keyed.NewMaster(secret)}, nil
}

// ID returns the KeyID that a scope has under this key, or "" for no Key.
func (k *Key) ID(scope string) string { return k.of(scope).ID() }

// of returns a scope's own key, or nil for no Key.
func (k *Key) of(scope string) *keyed.Key {
	if k == nil {
		return nil
	}
	return k.master.For(scope)
}

// key returns the key of the scope's present settings, or nil.
func (s *Scope) key() *keyed.Key { return s.settings().Key.of(s.name) }

// checkKey refuses a key, which may be nil, unless it is the pinned one.
func (s *Scope) checkKey(pins *catalog.Pins, key *keyed.Key) error {
	var e *Error
	switch {
	case pins.Key == key.ID():
		return nil
	case pins.Key == "":
		e = errorf(ErrUnavailable, `scope %q stores its text, but its settings have terms = "keyed": take that back, or drop the scope and index it again`, s.name)
	case key == nil:
		e = errorf(ErrUnavailable, `scope %q has keyed terms, under the key with id %s, and its settings have no key: set terms = "keyed" and key_file, or drop the scope and index it again`, s.name, pins.Key)
	default:
		e = errorf(ErrUnavailable, "scope %q has keyed terms, under the key with id %s, and its key_file has the one with id %s: restore its key, or drop the scope and index it again", s.name, pins.Key, key.ID())
	}
	e.Reason = ReasonOtherKey
	return e
}
