package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
)

var (
	pluginName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	digestForm = regexp.MustCompile(`^[0-9A-Fa-f]{64}$`)
	hostForm   = regexp.MustCompile(`^[^\s/@?#]+$`)
)

// pluginAmong accepts the word that stands for no one plugin, the host's own
// plugins of a kind, and every declared one.
func (c *Config) pluginAmong(word, kind string) func(string) (string, error) {
	names := slices.Concat([]string{word}, host.Builtins(kind), slices.Collect(maps.Keys(c.plugins)))
	slices.Sort(names)
	known := oneOf(slices.Compact(names)...)
	return func(name string) (string, error) {
		if _, err := known(name); err != nil {
			return "", fmt.Errorf("%w, or declare it under [plugins]", err)
		}
		return name, nil
	}
}

func (c *Config) readPlugin(name string, v value, dir string, lookupEnv func(string) (string, bool)) error {
	if !pluginName.MatchString(name) || name == core.AutoChunker || name == core.NoEmbedder {
		return errors.New(`a plugin's name is up to 64 letters, digits, _, . and -, and is not "auto" or "none"; rename it`)
	}
	var p host.Plugin
	err := keys{
		"module": text(&p.Module, func(module string) (string, error) {
			if strings.HasPrefix(module, "builtin:") {
				return module, nil
			}
			return pathFrom(dir)(module)
		}),
		"sha256":      text(&p.SHA256, parseDigest),
		"options":     into(&p.Options, func(v value) (map[string]string, error) { return readOptions(v, dir) }),
		"memory":      text(&p.Memory, sizeIn("64KiB", "4GiB")),
		"timeout":     text(&p.Timeout, durationIn("1ms", "24h")),
		"trusted":     boolean(&p.Trusted),
		"allow_hosts": into(&p.AllowHosts, readHosts),
		"folder":      text(&p.Folder, pathFrom(dir)),
		"secrets": func(v value) error {
			p.Secrets = map[string]string{}
			return v.members(func(key string, v value) (err error) {
				p.Secrets[key], err = c.readSecret(v, dir, lookupEnv)
				return err
			})
		},
	}.read(v)
	if err == nil && p.Module == "" {
		return errors.New(`has no module; add module = "builtin:NAME" or the path of a .wasm file`)
	}
	c.plugins[name] = p
	return err
}

func parseDigest(digest string) (string, error) {
	if !digestForm.MatchString(digest) {
		return "", fmt.Errorf("%s is not 64 hex digits; copy them from sha256sum or searchd plugin list", wire.Quote(digest))
	}
	return digest, nil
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

// readSecret fetches a secret from where the file says that it is.
func (c *Config) readSecret(v value, dir string, lookupEnv func(string) (string, bool)) (secret string, err error) {
	if table, _ := v.v.(map[string]any); len(table) != 1 {
		return "", errors.New(`a secret is not kept in this file; write { env = "NAME" } or { file = "path" }`)
	}
	err = keys{
		"env": text(&secret, func(name string) (string, error) {
			if value, _ := lookupEnv(name); value != "" {
				return value, nil
			}
			// The name is not quoted: it may be the secret, put here by mistake.
			return "", errors.New("names a variable that is empty or not set; set it where searchd starts")
		}),
		"file": text(&secret, func(name string) (string, error) {
			path, err := pathFrom(dir)(name)
			if err != nil {
				return "", err
			}
			c.SecretFiles = append(c.SecretFiles, path)
			return readSecretFile(path)
		}),
	}.read(v)
	return secret, err
}

// readOptions gives every value as text, which is how a plugin receives it.
func readOptions(table value, dir string) (map[string]string, error) {
	options := map[string]string{}
	return options, table.members(func(key string, v value) (err error) {
		switch v.v.(type) {
		case string, int64, float64, bool:
		default:
			return errors.New("must be a string, a number or a boolean")
		}
		option := fmt.Sprint(v.v)
		isFolder := slices.ContainsFunc([]string{"./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(option+"/", start) })
		if key == "model" && isFolder {
			// Absolute, since "models/mine" would read as a name on the hub.
			if option, err = pathFrom(dir)(option); err == nil {
				option, err = filepath.Abs(option)
			}
		}
		options[key] = option
		return err
	})
}
