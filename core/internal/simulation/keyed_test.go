package simulation

import (
	"bytes"
	"strings"

	"searchd/core"
	"searchd/core/internal/keyed"
)

// The model knows nothing of keyed terms, which must change no answer but for its text.
const concealed = "an object is stored with keyed terms"

var secret = bytes.Repeat([]byte("k"), core.MinKeyBytes)

// key returns nil in a world with plain terms.
func (w *world) key() *core.Key {
	if !w.keyed {
		return nil
	}
	key, err := core.NewKey(secret)
	if err != nil {
		panic(err)
	}
	return key
}

// checkConcealed looks at what is sent to the store. A dictionary of plain terms would show the word.
func (w *world) checkConcealed(data []byte) {
	if !w.keyed {
		return
	}
	w.counts[concealed]++
	if bytes.Contains(data, []byte(commonWord)) {
		w.failf("not concealed: a word is stored as it was written")
	}
}

// checkSnippets checks that every hit of a search has its text, or with keyed terms that none has.
func (w *world) checkSnippets(a answer) {
	want := strings.Count(a.text, "=")
	if w.keyed {
		want = 0
	}
	if a.snippets != want {
		w.failf("%d hits of %q have text, and %d should", a.snippets, a.text, want)
	}
}

// unseal returns a stored revision as it was given.
func (w *world) unseal(stored string) string {
	if !w.keyed {
		return stored
	}
	revision, ok := keyed.NewMaster(secret).For(scopeName).Open([]byte(stored))
	if !ok {
		return "a revision that is not sealed"
	}
	return string(revision)
}
