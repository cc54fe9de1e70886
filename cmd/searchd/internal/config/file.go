package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"searchd/cmd/searchd/internal/server/access"
	"searchd/core"
	"searchd/internal/limits"
)

func (c *Config) readFile(name, content string, lookupEnv func(string) (string, bool)) error {
	root, err := parseDocument(name, content)
	if err != nil {
		return err
	}
	dir := filepath.Dir(name)
	timeout := durationIn("1ms", "24h")
	// Settings name plugins, and [[scopes]] start from [defaults], wherever
	// each stands in the file.
	later := func(value) error { return nil }
	err = keys{
		"server": keys{
			"listen":         text(&c.Server.Listen, parseListen),
			"tls_cert":       text(&c.Server.TLSCert, pathFrom(dir)),
			"tls_key":        text(&c.Server.TLSKey, pathFrom(dir)),
			"allow_origins":  texts(&c.Origins, parseOrigin),
			"read_timeout":   text(&c.Server.ReadTimeout, timeout),
			"write_timeout":  text(&c.Server.WriteTimeout, timeout),
			"idle_timeout":   text(&c.Server.IdleTimeout, timeout),
			"search_timeout": text(&c.Server.SearchTimeout, timeout),
		}.read,
		"storage": keys{"url": text(&c.Storage.URL, storageFrom(dir))}.read,
		"cache": keys{
			"dir":    text(&c.Cache.Dir, pathFrom(dir)),
			"evict":  boolean(&c.Cache.Evict),
			"budget": text(&c.Cache.Budget, sizeIn("1B", "1024TiB")),
			"idle":   text(&c.Cache.Idle, durationIn("1s", "8760h")),
		}.read,
		"limits": keys{
			"write_memory": text(&c.Limits.WriteMemory, sizeIn("64MiB", "1024GiB")),
			"requests":     whole(&c.Limits.Requests, 1, 1_000_000),
			"connections":  whole(&c.Limits.Connections, 16, 250_000),
		}.read,
		"log": keys{"level": text(&c.Log.Level, parseLevel)}.read,
		"plugins": func(v value) error {
			return v.members(func(name string, v value) error { return c.readPlugin(name, v, dir, lookupEnv) })
		},
		"feeds":    func(v value) error { return c.readFeeds(v, dir) },
		"keys":     func(v value) error { return c.readKeys(v, dir, lookupEnv) },
		"cluster":  func(v value) error { return c.readCluster(v, dir, lookupEnv) },
		"defaults": later,
		"scopes":   later,
	}.read(root)
	var terms termSettings
	if v := root.child("defaults"); err == nil && v.v != nil {
		err = v.place(c.readSettings(v, c.settingKeys(&c.defaults, &c.replicas), &c.defaults, &terms, dir))
	}
	if v := root.child("scopes"); err == nil && v.v != nil {
		err = v.place(c.readScopes(v, terms, dir))
	}
	return err
}

// settingKeys are the keys of [defaults], which [[scopes]] has too.
func (c *Config) settingKeys(s *core.Settings, replicas *int64) keys {
	weights := keys{
		"title":   number(&s.Weights.Title, 0, limits.Weight),
		"heading": number(&s.Weights.Heading, 0, limits.Weight),
		"context": number(&s.Weights.Context, 0, limits.Weight),
		"body":    number(&s.Weights.Body, 0, limits.Weight),
	}
	return keys{
		"language":      text(&s.Language, oneOf(core.Languages()...)),
		"chunker":       text(&s.Chunker, c.pluginAmong(core.AutoChunker, "chunker")),
		"embedder":      text(&s.Embedder, c.pluginAmong(core.NoEmbedder, "embedder")),
		"erase_within":  text(&s.EraseWithin, durationIn("1s", "720h")),
		"max_sources":   whole(&s.MaxSources, 0, 1<<40),
		"max_bytes":     text(&s.MaxBytes, sizeIn("0B", "1024TiB")),
		"read_replicas": whole(replicas, 0, maxReadReplicas),
		"k1":            number(&s.K1, 0, 10),
		"effort":        number(&s.Effort, core.MinEffort, core.MaxEffort),
		"b":             number(&s.B, 0, 1),
		"weights": func(v value) error {
			err := weights.read(v)
			if err == nil && s.Weights == (core.FieldWeights{}) {
				return errors.New("every weight is 0, so no word could match; raise one")
			}
			return err
		},
	}
}

func (c *Config) readScopes(list value, usual termSettings, dir string) error {
	entries, ok := list.v.([]any)
	if !ok {
		return errors.New("must be a list of tables; start each with [[scopes]]")
	}
	for i, entry := range entries {
		v := value{list.doc, itemPath(list.path, i), entry}
		rule := scopeRule{settings: c.defaults, replicas: c.replicas}
		rule.written, _ = entry.(map[string]any)
		k := c.settingKeys(&rule.settings, &rule.replicas)
		k["match"] = text(&rule.match, c.parsePattern)
		err := c.readSettings(v, k, &rule.settings, new(usual), dir)
		if err == nil && rule.match == "" {
			err = errors.New(`has no match; add a scope's name or a pattern, such as match = "legal-*"`)
		}
		if err != nil {
			return v.place(err)
		}
		c.scopes = append(c.scopes, rule)
	}
	return nil
}

func (c *Config) parsePattern(pattern string) (string, error) {
	if err := access.CheckPattern(pattern); err != nil {
		return "", err
	}
	if slices.ContainsFunc(c.scopes, func(r scopeRule) bool { return r.match == pattern }) {
		return "", fmt.Errorf("an earlier entry also matches %q; join the two", pattern)
	}
	return pattern, nil
}
