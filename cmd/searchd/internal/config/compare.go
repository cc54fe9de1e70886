package config

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/host"
)

// Unreloaded names the tables and variables that differ in next, and that a server
// reads only when it starts. A variable is named in lower case, without "SEARCH_".
func (c *Config) Unreloaded(next *Config) (names []string) {
	nextSettings := next.settings()
	for i, s := range c.settings() {
		if !s.live && !reflect.DeepEqual(s.value.target, nextSettings[i].value.target) {
			names = append(names, cmp.Or(s.key, strings.ToLower(strings.TrimPrefix(s.variable, "SEARCH_"))))
		}
	}
	return names
}

// Digests stand for the settings that the nodes of a cluster should share, by name.
// They are keyed by the nodes' secret, so etcd learns nothing of a key or an option.
//
// A module or a secret counts by its content and not by its path, since machines may
// differ in those. A plugin's options count as the plugin receives them, so a model
// that is a folder must have the same absolute path on every node.
func (c *Config) Digests(secret string, loaded []host.Info) map[string]string {
	digests := map[string]string{}
	add := func(name string, values ...any) {
		mac := hmac.New(sha256.New, []byte(secret))
		// Maps are printed in the order of their keys.
		fmt.Fprintf(mac, "searchd digest %s %s %v", name, digests[name], values)
		digests[name] = hex.EncodeToString(mac.Sum(nil)[:8])
	}
	add(wire.SecretDigest)
	l := &loader{Config: c}
	for _, t := range l.settings().withInner() {
		for name, values := range t.digested() {
			add(name, values...)
		}
	}
	add("defaults", l.shownRule(c.defaults), c.defaults.settings.Key.ID(""))
	for _, rule := range c.scopes {
		add("scopes", rule.match, l.shownRule(rule), rule.settings.Key.ID(""))
	}
	for _, info := range loaded {
		values := l.pluginSettings(new(c.plugins[info.Name])).digested()["plugins"]
		add("plugins."+info.Name, append([]any{info.SHA256}, values...)...)
	}
	return digests
}
