package config

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/host"
)

// Digests stand for the settings that the nodes of a cluster should share, by name.
// They are keyed by the nodes' secret, so etcd learns nothing of a key or an option.
// Paths are left out, since machines may differ in those.
func (c *Config) Digests(secret string, loaded []host.Info) map[string]string {
	digests := map[string]string{}
	add := func(name string, parts ...any) {
		mac := hmac.New(sha256.New, []byte(secret))
		// Maps are printed in the order of their keys.
		fmt.Fprintf(mac, "searchd digest %s %s %v", name, digests[name], parts)
		digests[name] = hex.EncodeToString(mac.Sum(nil)[:8])
	}
	add(cluster.SecretDigest)
	add("defaults", c.shownSettings(c.defaults, c.replicas), c.defaults.Key.ID(""))
	for _, rule := range c.scopes {
		add("scopes", rule.match, c.shownSettings(rule.settings, rule.replicas), rule.settings.Key.ID(""))
	}
	for _, f := range c.Feeds {
		add("feeds", f.ScopePrefix)
	}
	add("keys", c.Token)
	for _, k := range c.Keys {
		add("keys", k.Name, k.Secret, k.Right, k.Scopes)
	}
	for _, p := range loaded {
		add("plugins."+p.Name, p.SHA256, c.plugins[p.Name].Options)
	}
	return digests
}
