package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// A scopeRule is [defaults], or one [[scopes]] entry.
type scopeRule struct {
	// match is "" for [defaults].
	match    string
	settings core.Settings
	replicas int64
	// written is the entry as the file has it.
	written map[string]any
}

// termSettings are terms and key_file, which together decide core.Settings.Key. An
// entry inherits each on its own.
type termSettings struct {
	kind string
	key  *core.Key
}

// rule finds the entry that names a scope, else the first whose pattern matches, else the defaults.
func (c *Config) rule(scope string) *scopeRule {
	found := &c.defaults
	for i := range c.scopes {
		rule := &c.scopes[i]
		if rule.match == scope {
			return rule
		}
		if ok, _ := path.Match(rule.match, scope); ok && found == &c.defaults {
			found = rule
		}
	}
	return found
}

// Settings returns a scope's settings: those of its entry, else the defaults.
func (c *Config) Settings(scope string) core.Settings { return c.rule(scope).settings }

// ReadReplicas returns how many nodes besides its owner answer a scope's searches.
func (c *Config) ReadReplicas(scope string) int { return int(c.rule(scope).replicas) }

// HasKey reports whether any scope has keyed terms.
func (c *Config) HasKey() bool {
	return c.defaults.settings.Key != nil || slices.ContainsFunc(c.scopes, func(r scopeRule) bool { return r.settings.Key != nil })
}

// NamesSearchable reports whether any scope's settings name its searchable fields.
func (c *Config) NamesSearchable() bool {
	return c.defaults.settings.Searchable != nil || slices.ContainsFunc(c.scopes, func(r scopeRule) bool { return r.settings.Searchable != nil })
}

// Entry returns the TOML that sets some keys for one scope and changes nothing
// else. A scope takes only one [[scopes]] entry, so it repeats the keys of the
// entry that applies now, also within a table that is among the values.
func (c *Config) Entry(scope string, values map[string]any) (string, error) {
	var out strings.Builder
	rule := c.rule(scope)
	switch rule.match {
	case "":
	case scope:
		fmt.Fprintf(&out, "# This replaces the entry for %q.\n", scope)
	default:
		fmt.Fprintf(&out, "# A scope takes one entry, so this repeats the keys of %q.\n", rule.match)
	}
	entry := map[string]any{}
	maps.Copy(entry, rule.written)
	delete(entry, "match")
	for key, value := range values {
		old, _ := entry[key].(map[string]any)
		if table, ok := value.(map[string]any); ok && old != nil {
			old = maps.Clone(old)
			maps.Copy(old, table)
			value = old
		}
		entry[key] = value
	}
	fmt.Fprintf(&out, "[[scopes]]\nmatch = %q\n", scope)
	err := toml.NewEncoder(&out).SetTablesInline(true).Encode(entry)
	return out.String(), err
}

func (l *loader) readDefaults(v value) error { return l.readRule(v, &l.defaults, &l.defaultTerms) }

func (l *loader) readScope(v value) error {
	rule, terms := l.defaults, l.defaultTerms
	rule.written, _ = v.v.(map[string]any)
	if err := l.readRule(v, &rule, &terms, setting{key: "match", value: text(&rule.match, l.parseMatch)}); err != nil {
		return err
	}
	if rule.match == "" {
		return errors.New(`has no match; add a scope's name or a pattern, such as match = "legal-*"`)
	}
	l.scopes = append(l.scopes, rule)
	return nil
}

func (l *loader) readRule(v value, rule *scopeRule, terms *termSettings, more ...setting) error {
	if err := append(l.scopeSettings(rule, terms), more...).read(v); err != nil {
		return err
	}
	rule.settings.Key = nil
	switch {
	case terms.kind == "" && terms.key != nil: // Without this error, forgetting terms would store the text.
		return errors.New(`has key_file but no terms; add terms = "keyed", or terms = "plain" if the key is for other entries`)
	case terms.kind != "keyed":
		return nil
	case terms.key == nil:
		return errors.New(`has terms = "keyed" but no key_file; add the path of a file made by "openssl rand -hex 32"`)
	case v.child("embedder").v != nil && rule.settings.Embedder != core.NoEmbedder:
		return errors.New(`has an embedder, but keyed terms store no vectors; leave one out`)
	}
	rule.settings.Key = terms.key
	return nil
}

// readSearchable takes file.name = 2, which TOML reads as a table within the table, as that one name.
func readSearchable(v value) (*core.NamedWeights, error) {
	weights := core.NamedWeights{}
	var read func(prefix string, v value) error
	read = func(prefix string, v value) error {
		return v.members(func(key string, member value) error {
			if _, nested := member.v.(map[string]any); nested {
				return read(prefix+key+".", member)
			}
			var weight float64
			err := number(&weight, 0, limits.Weight).read(member)
			weights[prefix+key] = weight
			return err
		})
	}
	return &weights, cmp.Or(read("", v), weights.Check())
}

func readSynonyms(v value) (*core.Synonyms, error) {
	errForm := errors.New(`must be a list of lists of strings, such as [["earphones", "earbuds"], ["tv", "flat screen"]]`)
	groups, ok := v.v.([]any)
	if !ok {
		return nil, errForm
	}
	synonyms := make(core.Synonyms, len(groups))
	for i, group := range groups {
		if texts(&synonyms[i], anyText).read(value{v: group}) != nil {
			return nil, errForm
		}
	}
	return &synonyms, synonyms.Check()
}

func parseFusion(text string) (core.Fusion, error) {
	name, err := oneOf(string(core.FuseRanks), string(core.FuseScores))(text)
	return core.Fusion(name), err
}

// legWeight is a number that is nil, and not shown, unless it is set.
func legWeight(weight **float64) binding {
	return custom(weight, func(v value) (*float64, error) {
		var n float64
		return &n, number(&n, 0, limits.Weight).read(v)
	}).shownAs(*cmp.Or(*weight, new(float64))).omitZero()
}

func (l *loader) readTermKey(path string) (*core.Key, error) {
	secret, err := l.secretAtPath(path)
	if err != nil {
		return nil, err
	}
	return core.NewKey([]byte(secret))
}

func parseScopePattern(pattern string) (string, error) {
	return pattern, wire.CheckScopePattern(pattern)
}

func (c *Config) parseMatch(pattern string) (string, error) {
	if slices.ContainsFunc(c.scopes, func(r scopeRule) bool { return r.match == pattern }) {
		return "", fmt.Errorf("an earlier entry also matches %q; join the two", pattern)
	}
	return parseScopePattern(pattern)
}

// shownRule gives a rule as it takes effect, without its match.
func (l *loader) shownRule(rule scopeRule) map[string]any {
	terms := termSettings{kind: "plain", key: rule.settings.Key}
	if terms.key != nil {
		terms.kind, rule.settings.Embedder = "keyed", core.NoEmbedder
	}
	return l.scopeSettings(&rule, &terms).shown()
}

func (l *loader) shownScopes() (shown []map[string]any) {
	for _, rule := range l.scopes {
		entry := l.shownRule(rule)
		entry["match"] = rule.match
		shown = append(shown, entry)
	}
	return shown
}
