package config

import (
	"reflect"
	"slices"
	"strings"

	"searchd/host"
)

// Uses lists the plugins that the storage and any scope's settings name.
func (c *Config) Uses() host.Uses {
	uses := host.Uses{Chunkers: []string{c.defaults.Chunker}, Embedders: []string{c.defaults.Embedder}}
	for _, rule := range c.scopes {
		uses.Chunkers = append(uses.Chunkers, rule.settings.Chunker)
		uses.Embedders = append(uses.Embedders, rule.settings.Embedder)
	}
	if rest, ok := strings.CutPrefix(c.Storage.URL, "plugin://"); ok {
		uses.Storage, _, _ = strings.Cut(rest, "/")
	}
	return uses
}

// Unreloaded names what differs in next, and is read only at a start.
func (c *Config) Unreloaded(next *Config) (names []string) {
	for _, part := range []struct {
		name string
		same bool
	}{
		{"server", c.Server == next.Server},
		{"storage", c.Storage == next.Storage},
		{"cache", c.Cache == next.Cache},
		{"limits", c.Limits == next.Limits},
		{"log", c.Log == next.Log},
		{"feeds", slices.Equal(c.Feeds, next.Feeds)},
		{"cluster", reflect.DeepEqual(c.Cluster, next.Cluster) || !c.Cluster.On() && !next.Cluster.On()},
		{"token", c.Token == next.Token},
	} {
		if !part.same {
			names = append(names, part.name)
		}
	}
	return names
}
