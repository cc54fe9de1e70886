package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
)

var (
	pluginName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	parseSHA256 = matching(regexp.MustCompile(`^[0-9A-Fa-f]{64}$`), "is not 64 hex digits; copy them from sha256sum or searchd plugin list")
	hostForm    = regexp.MustCompile(`^[^\s/@?#]+$`)
	// secretName matches an option that should have been among a plugin's secrets.
	secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passphrase|credentials?|authorization)$`)
)

// HostPlugins returns the plugins that the file declares.
func (c *Config) HostPlugins() map[string]host.Plugin { return maps.Clone(c.plugins) }

// Uses lists the plugins that the storage and any scope's settings name.
func (c *Config) Uses() (uses host.Uses) {
	for _, rule := range append([]scopeRule{c.defaults}, c.scopes...) {
		uses.Chunkers = append(uses.Chunkers, rule.settings.Chunker)
		uses.Embedders = append(uses.Embedders, rule.settings.Embedder)
		uses.Rerankers = append(uses.Rerankers, rule.settings.Reranker)
	}
	if name, _, ok := c.Storage.Plugin(); ok {
		uses.Storage = name
	}
	return uses
}

// pluginAmong accepts a keyword such as "auto", the built-in plugins of a kind, and
// every declared plugin.
func (c *Config) pluginAmong(keyword, kind string) func(string) (string, error) {
	return func(name string) (string, error) {
		names := slices.Concat([]string{keyword}, host.Builtins(kind), slices.Collect(maps.Keys(c.plugins)))
		slices.Sort(names)
		if _, err := oneOf(slices.Compact(names)...)(name); err != nil {
			return "", fmt.Errorf("%w, or declare it under [plugins]", err)
		}
		return name, nil
	}
}

func (l *loader) readPlugins(plugins value) error {
	return plugins.members(func(name string, v value) error {
		if !pluginName.MatchString(name) || name == core.AutoChunker || name == core.NoEmbedder {
			return errors.New(`a plugin's name is up to 64 letters, digits, _, . and -, and is not "auto" or "none"; rename it`)
		}
		var p host.Plugin
		err := l.pluginSettings(&p).read(v)
		if err == nil && p.Module == "" {
			return errors.New(`has no module; add module = "builtin:NAME" or the path of a .wasm file`)
		}
		l.plugins[name] = p
		return err
	})
}

func (l *loader) shownPlugins() map[string]any {
	shown := map[string]any{}
	for name, p := range l.plugins {
		shown[name] = l.pluginSettings(&p).shown()
	}
	return shown
}

// asWritten leaves a value for package host to check.
func asWritten(text string) (string, error) { return text, nil }

func (l *loader) modulePath(module string) (string, error) {
	if strings.HasPrefix(module, "builtin:") || strings.Contains(module, "://") {
		return module, nil
	}
	return l.path(module)
}

// readHosts quotes no entry, since a URL may hold a password.
func readHosts(v value) (hosts []string, err error) {
	items, ok := v.v.([]any)
	for _, item := range items {
		name, _ := item.(string)
		hosts, ok = append(hosts, name), ok && hostForm.MatchString(name)
	}
	if !ok {
		return nil, errors.New(`must be a list of hosts with no scheme or path, such as ["api.example.com", "127.0.0.1:11434"]`)
	}
	return hosts, nil
}

func (l *loader) readSecrets(all value) (map[string]string, error) {
	secrets := map[string]string{}
	return secrets, all.members(func(key string, v value) (err error) {
		secrets[key], err = l.readSecret(v)
		return err
	})
}

func shownSecrets(secrets map[string]string) map[string]string {
	shown := map[string]string{}
	for name := range secrets {
		shown[name] = hidden
	}
	return shown
}

// readOptions gives every value as text, which is how a plugin receives it.
func (l *loader) readOptions(all value) (map[string]string, error) {
	options := map[string]string{}
	return options, all.members(func(key string, v value) (err error) {
		switch v.v.(type) {
		case string, int64, float64, bool:
		default:
			return errors.New("must be a string, a number or a boolean")
		}
		option := fmt.Sprint(v.v)
		isFolder := slices.ContainsFunc([]string{"./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(option+"/", start) })
		if (key == "model" || key == "tokeniser") && isFolder {
			// Absolute, since "models/mine" would read as a name on the hub.
			option, err = l.path(option)
			if err == nil {
				option, err = filepath.Abs(option)
			}
		}
		options[key] = option
		return err
	})
}

func shownOptions(options map[string]string) map[string]string {
	shown := map[string]string{}
	for name, option := range options {
		shown[name] = withoutCredentials(option)
		if secretName.MatchString(name) {
			shown[name] = hidden
		}
	}
	return shown
}
