// Package keyed owns the cryptography of keyed terms. Each use in each scope has
// its own key, derived by HKDF-SHA-256, so what is learnt about one scope says
// nothing of another. Results are stored, so no label or length may change.
package keyed

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"sync"
)

const (
	idBytes = 8
	// Among a billion terms, two share a hash of this length once in 10^11 scopes.
	termBytes = 12
)

// A Master is what the keys of scopes are derived from.
type Master struct{ extracted []byte }

// NewMaster returns the master key of a secret.
func NewMaster(secret []byte) *Master {
	return &Master{must(hkdf.Extract(sha256.New, secret, []byte("searchd keyed terms")))}
}

// A Key is one scope's. It is safe for concurrent use.
type Key struct {
	id             string
	terms, digests func() []byte
	sealer         func() cipher.AEAD
}

// For returns a scope's key, or nil for a nil Master.
func (m *Master) For(scope string) *Key {
	if m == nil {
		return nil
	}
	derive := func(use string) []byte {
		return must(hkdf.Expand(sha256.New, m.extracted, use+"/"+scope, sha256.Size))
	}
	return &Key{
		id:      hex.EncodeToString(derive("id")[:idBytes]),
		terms:   sync.OnceValue(func() []byte { return derive("terms") }),
		digests: sync.OnceValue(func() []byte { return derive("digests") }),
		sealer: sync.OnceValue(func() cipher.AEAD {
			return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(derive("seals")))))
		}),
	}
}

// ID tells the key from others, and is "" for nil.
func (k *Key) ID() string {
	if k == nil {
		return ""
	}
	return k.id
}

// Terms returns a function, for one goroutine, that gives a term's stored form.
// It is nil for a nil key.
func (k *Key) Terms() func(string) string {
	if k == nil {
		return nil
	}
	mac, buf := hmac.New(sha256.New, k.terms()), make([]byte, 0, sha256.Size)
	return func(term string) string {
		mac.Reset()
		buf = append(buf[:0], term...)
		mac.Write(buf)
		return base64.RawURLEncoding.EncodeToString(mac.Sum(buf[:0])[:termBytes])
	}
}

// Digest turns a hash that anyone could compute into one that needs the key.
func (k *Key) Digest(plain [16]byte) [16]byte {
	mac := hmac.New(sha256.New, k.digests())
	mac.Write(plain[:])
	return [16]byte(mac.Sum(nil))
}

// Seal encrypts a value that must be given back, and may be a hash of text.
func (k *Key) Seal(value []byte) []byte { return k.sealer().Seal(nil, nil, value, nil) }

// Open undoes Seal, and reports whether this key sealed the value.
func (k *Key) Open(sealed []byte) ([]byte, bool) {
	value, err := k.sealer().Open(nil, nil, sealed, nil)
	return value, err == nil
}

// must is for calls that fail only on a wrong size, and all sizes here are fixed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
