package keyed

import (
	"encoding/hex"
	"testing"
)

// The values are those of Python's hmac module, following RFC 5869.
func TestStoredFormsNeverChange(t *testing.T) {
	key := NewMaster([]byte("secret")).For("notes")
	digest, term := key.Digest([16]byte{}), key.Terms()
	term("a word before, that is longer than the buffer")
	got := [...]string{key.ID(), term("quokka"), hex.EncodeToString(digest[:])}
	if want := [...]string{"7ce67a74a8f39ea2", "lLFpkurYXoBF-I9O", "d623ca78c3889144a84d00b547eeec43"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScopesAndSecretsShareNothing(t *testing.T) {
	key := NewMaster([]byte("secret")).For("notes")
	sealed := key.Seal([]byte("r1"))
	if value, ok := key.Open(sealed); !ok || string(value) != "r1" {
		t.Errorf("got %q, %v", value, ok)
	}
	for _, other := range []*Key{NewMaster([]byte("secret")).For("mail"), NewMaster([]byte("another")).For("notes")} {
		if _, opens := other.Open(sealed); opens || other.ID() == key.ID() || other.Terms()("quokka") == key.Terms()("quokka") {
			t.Errorf("keys %s and %s agree", key.ID(), other.ID())
		}
	}
}
