package config

import (
	"errors"
	"slices"

	"searchd/core"
)

// termSettings are a table's terms and key_file, each of which [[scopes]] inherits
// from [defaults].
type termSettings struct {
	kind string
	key  *core.Key
}

// readSettings reads a table with some keys, to which it adds those of keyed terms.
func (c *Config) readSettings(table value, k keys, s *core.Settings, t *termSettings, dir string) error {
	k["terms"] = text(&t.kind, oneOf("plain", "keyed"))
	k["key_file"] = text(&t.key, func(name string) (*core.Key, error) {
		path, err := pathFrom(dir)(name)
		if err != nil {
			return nil, err
		}
		c.SecretFiles = append(c.SecretFiles, path)
		secret, err := readSecretFile(path)
		if err != nil {
			return nil, err
		}
		return core.NewKey([]byte(secret))
	})
	if err := k.read(table); err != nil {
		return err
	}
	switch s.Key = nil; {
	case t.kind == "" && t.key != nil: // Whoever forgot terms would store the text.
		return errors.New(`has key_file but no terms; add terms = "keyed", or terms = "plain" if the key is for other entries`)
	case t.kind != "keyed":
	case t.key == nil:
		return errors.New(`has terms = "keyed" but no key_file; add the path of a file made by "openssl rand -hex 32"`)
	case table.child("embedder").v != nil && s.Embedder != core.NoEmbedder:
		return errors.New(`has an embedder, but keyed terms store no vectors; leave one out`)
	default:
		s.Key = t.key
	}
	return nil
}

// HasKey reports whether any scope has keyed terms.
func (c *Config) HasKey() bool {
	return c.defaults.Key != nil || slices.ContainsFunc(c.scopes, func(r scopeRule) bool { return r.settings.Key != nil })
}
