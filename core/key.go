package core

import (
	"errors"

	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
)

// MinKeyBytes is the length of the shortest secret that makes a Key.
const MinKeyBytes = 32

// ReasonOtherKey is the Reason of the ErrUnavailable from a ref whose terms were
// made under another key than its Settings have, where no key counts as one.
const ReasonOtherKey = handle.ReasonOtherKey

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
func (k *Key) ID(scope string) string { return k.masterOrNil().For(scope).ID() }

func (k *Key) masterOrNil() *keyed.Master {
	if k == nil {
		return nil
	}
	return k.master
}
