package config

import (
	"strings"
	"testing"
)

func TestAnEntryChangesOneKeyOfOneScope(t *testing.T) {
	read := func(text string) *Config {
		t.Helper()
		c := defaults()
		if err := c.readFile("searchd.toml", text, env(nil).lookup); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		return c
	}
	const (
		pattern = "[[scopes]]\nmatch = 'legal-*'\nembedder = 'none'\neffort = 4\n[scopes.weights]\nheading = 6\n"
		named   = "[[scopes]]\nmatch = 'notes'\nerase_within = '1h'\n"
	)
	before := read(pattern + named)
	for scope, kept := range map[string]string{"other": pattern + named, "legal-uk": pattern + named, "notes": pattern} {
		entry, err := before.Entry(scope, map[string]any{"effort": 0.5, "weights": map[string]any{"title": 2}})
		if err != nil || strings.Contains(entry, "replaces") != (scope == "notes") {
			t.Fatalf("got %s, %v", entry, err)
		}
		after, want := read(kept+entry), before.Settings(scope)
		want.Effort, want.Weights.Title = 0.5, 2
		if after.Settings(scope) != want || after.Settings("legal-us") != before.Settings("legal-us") {
			t.Errorf("got %+v, want %+v, from\n%s", after.Settings(scope), want, entry)
		}
	}
}
