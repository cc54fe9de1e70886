package config

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"searchd/core"
	"searchd/host"
)

// hidden stands in the place of a secret.
const hidden = "(hidden)"

// A table is TOML on its way out.
type table = map[string]any

// Show returns the settings in effect, in the form of the file and with no secret.
// Those that only a variable can set come first, as comments.
func (c *Config) Show() (string, error) {
	var out bytes.Buffer
	if c.File == "" {
		out.WriteString("# No file was read.\n")
	} else {
		fmt.Fprintf(&out, "# Read from %q.\n", c.File)
	}
	for _, v := range c.shownVariables() {
		if v[1] != "" {
			fmt.Fprintf(&out, "# %s=%q\n", v[0], v[1])
		}
	}
	out.WriteString("\n")
	err := toml.NewEncoder(&out).Encode(c.shownTables())
	return out.String(), err
}

func (c *Config) shownVariables() [][2]string {
	ifSet := func(set bool, text string) string {
		if set {
			return text
		}
		return ""
	}
	s, b := c.Storage, c.Backup
	return [][2]string{
		{"SEARCH_TOKEN", ifSet(c.Token != "", hidden)},
		{"SEARCH_CA", ifSet(c.Authorities != nil, "(set)")},
		{"SEARCH_STORAGE_AWS_ENDPOINT", s.Endpoint},
		{"SEARCH_STORAGE_AWS_REGION", s.Region},
		{"SEARCH_STORAGE_AWS_ACCESS_KEY_ID", ifSet(s.AccessKeyID != "", hidden)},
		{"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY", ifSet(s.SecretAccessKey != "", hidden)},
		{"SEARCH_STORAGE_ALLOW_HTTP", ifSet(s.AllowHTTP, "true")},
		{"SEARCH_BACKUP_AWS_ENDPOINT", b.Endpoint},
		{"SEARCH_BACKUP_AWS_REGION", b.Region},
		{"SEARCH_BACKUP_AWS_ACCESS_KEY_ID", ifSet(b.AccessKeyID != "", hidden)},
		{"SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY", ifSet(b.SecretAccessKey != "", hidden)},
		{"SEARCH_BACKUP_ALLOW_HTTP", ifSet(b.AllowHTTP, "true")},
	}
}

func (c *Config) shownTables() table {
	var scopes, feeds, keys []table
	for _, rule := range c.scopes {
		entry := c.shownSettings(rule.settings, rule.replicas)
		entry["match"] = rule.match
		scopes = append(scopes, entry)
	}
	for _, f := range c.Feeds {
		feeds = append(feeds, table{"url": withoutCredentials(f.URL), "scope_prefix": f.ScopePrefix})
	}
	for _, k := range c.Keys {
		entry := table{"name": k.Name, "token": hidden, "access": k.Right, "scopes": k.Scopes}
		if k.Rate > 0 {
			entry["rate"], entry["burst"] = k.Rate, k.Burst
		}
		keys = append(keys, entry)
	}
	plugins := table{}
	for name, p := range c.plugins {
		plugins[name] = shownPlugin(p)
	}
	s := c.Server
	return withoutUnset(table{
		"server": withoutUnset(table{
			"listen": s.Listen, "tls_cert": s.TLSCert, "tls_key": s.TLSKey, "allow_origins": c.Origins,
			"read_timeout": showDuration(s.ReadTimeout), "write_timeout": showDuration(s.WriteTimeout),
			"idle_timeout": showDuration(s.IdleTimeout), "search_timeout": showDuration(s.SearchTimeout),
		}),
		"storage":  table{"url": c.Storage.URL},
		"cache":    table{"dir": c.Cache.Dir, "evict": c.Cache.Evict, "budget": showSize(c.Cache.Budget), "idle": showDuration(c.Cache.Idle)},
		"limits":   table{"write_memory": showSize(c.Limits.WriteMemory), "requests": c.Limits.Requests, "connections": c.Limits.Connections},
		"log":      table{"level": strings.ToLower(c.Log.Level.String())},
		"defaults": c.shownSettings(c.defaults, c.replicas),
		"cluster":  c.Cluster.shown(),
		"scopes":   scopes, "feeds": feeds, "keys": keys, "plugins": plugins,
	})
}

func (c *Config) shownSettings(s core.Settings, replicas int64) table {
	w := s.Weights
	shown := table{
		"language": s.Language, "embedder": s.Embedder, "chunker": s.Chunker, "terms": "plain",
		"erase_within": showDuration(s.EraseWithin), "max_sources": s.MaxSources, "max_bytes": showSize(s.MaxBytes),
		"k1": s.K1, "b": s.B, "effort": s.Effort, "read_replicas": replicas,
		"weights": table{"title": w.Title, "heading": w.Heading, "context": w.Context, "body": w.Body},
	}
	if s.Key != nil {
		shown["terms"], shown["key_file"], shown["embedder"] = "keyed", hidden, core.NoEmbedder
	}
	return shown
}

// secretName matches an option that should have been among a plugin's secrets.
var secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passphrase|credentials?|authorization)$`)

func shownPlugin(p host.Plugin) table {
	options, secrets := table{}, table{}
	for name, text := range p.Options {
		if options[name] = withoutCredentials(text); secretName.MatchString(name) {
			options[name] = hidden
		}
	}
	for name := range p.Secrets {
		secrets[name] = hidden
	}
	shown := table{
		"module": p.Module, "sha256": p.SHA256, "trusted": p.Trusted, "allow_hosts": p.AllowHosts, "folder": p.Folder,
		"options": options, "secrets": secrets,
	}
	if p.Memory > 0 {
		shown["memory"] = showSize(p.Memory)
	}
	if p.Timeout > 0 {
		shown["timeout"] = showDuration(p.Timeout)
	}
	return withoutUnset(shown)
}

// withoutCredentials hides a URL's user, who may be a token, its password and its
// query. It parses nothing, so a malformed URL loses them too.
func withoutCredentials(text string) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return text
	}
	query := strings.IndexByte(rest, '?')
	switch at := strings.LastIndexByte(rest, '@'); {
	case query >= 0 && at > query:
		rest = hidden
	case query >= 0:
		return withoutCredentials(scheme+"://"+rest[:query]) + "?" + hidden
	case at >= 0:
		rest = hidden + rest[at:]
	}
	return scheme + "://" + rest
}

// withoutUnset removes a table's empty strings, lists and tables.
func withoutUnset(t table) table {
	maps.DeleteFunc(t, func(_ string, v any) bool {
		value := reflect.ValueOf(v)
		return slices.Contains([]reflect.Kind{reflect.String, reflect.Slice, reflect.Map}, value.Kind()) && value.Len() == 0
	})
	return t
}

// showDuration leaves out the zeros of "1h0m0s".
func showDuration(d time.Duration) string {
	text := d.String()
	if d >= time.Minute && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d >= time.Hour && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// showSize uses the largest unit that divides a size.
func showSize(n int64) string {
	for _, unit := range []string{"TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "KB"} {
		if size := int64(sizeUnits[strings.ToLower(unit)]); n > 0 && n%size == 0 {
			return fmt.Sprint(n/size, unit)
		}
	}
	return fmt.Sprint(n, "B")
}
