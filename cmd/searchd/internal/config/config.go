// Package config gathers searchd's settings. Flags beat the environment, which
// beats the file, which beats the defaults.
//
// A Config that Load returns has been checked whole. An error names the flag,
// the variable, or the file with its line and key, and never quotes a secret.
package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/server"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
)

// DefaultFile is read from the working directory, if it is there.
const DefaultFile = "searchd.toml"

// maxFile bounds the configuration file, and the file of a _FILE variable.
const maxFile = 1 << 20

// Flags are the command line's settings. An empty one is not set.
type Flags struct {
	File, Storage, Listen string
}

// Config holds the settings in effect.
type Config struct {
	// File is the file that was read, or "".
	File    string
	Server  Server
	Storage Storage
	Cache   Cache
	Limits  Limits
	Log     Log
	Cluster Cluster
	Feeds   []Feed
	Keys    []access.Key
	// Origins is server.allow_origins.
	Origins []string
	// Authorities vouch for a server that a command calls. Nil means the system's.
	Authorities *x509.CertPool
	// Backup has the SEARCH_BACKUP_ variables.
	Backup wire.Bucket
	// Token is "" if none is set.
	Token string
	// SecretFiles are the files that _FILE variables and plugins' secrets name.
	SecretFiles []string

	defaults core.Settings
	scopes   []scopeRule
	plugins  map[string]host.Plugin
	// replicas is defaults.read_replicas.
	replicas int64
	// clusterWritten says that the file has a [cluster] table.
	clusterWritten bool
}

// Server is the [server] table.
type Server struct {
	Listen                                                string
	ReadTimeout, WriteTimeout, IdleTimeout, SearchTimeout time.Duration
	// TLSCert and TLSKey are paths, or both "".
	TLSCert, TLSKey string
}

// Limits is the [limits] table.
type Limits struct {
	WriteMemory           int64
	Requests, Connections int64
}

// Bodies is the share of WriteMemory for request bodies. They have their own, so
// that requests which wait for the engine can never keep it from finishing one.
func (l Limits) Bodies() int64 { return l.WriteMemory / 4 }

// Engine is the rest of WriteMemory.
func (l Limits) Engine() int64 { return l.WriteMemory - l.Bodies() }

// Log is the [log] table.
type Log struct {
	Level slog.Level
}

// A scopeRule is one [[scopes]] entry.
type scopeRule struct {
	match    string
	settings core.Settings
	replicas int64
	// written is the entry as the file has it.
	written map[string]any
}

func defaults() *Config {
	settings := core.DefaultSettings()
	settings.Embedder = "minilm"
	return &Config{
		Server: Server{
			Listen:        "127.0.0.1:8080",
			ReadTimeout:   server.DefaultReadTimeout,
			WriteTimeout:  server.DefaultWriteTimeout,
			IdleTimeout:   server.DefaultIdleTimeout,
			SearchTimeout: server.DefaultSearchTimeout,
		},
		Storage:  Storage{URL: "data"},
		Cache:    Cache{Dir: "cache", Budget: core.DefaultCacheBudget, Idle: core.DefaultCacheIdle},
		Limits:   Limits{WriteMemory: core.DefaultWriteMemory + server.DefaultBodyMemory, Requests: server.DefaultRequests, Connections: server.DefaultConnections},
		Log:      Log{Level: slog.LevelInfo},
		Cluster:  Cluster{Prefix: defaultEtcdPrefix, Lease: defaultLease},
		defaults: settings,
		plugins:  map[string]host.Plugin{},
	}
}

// Load reads the file, the environment through lookupEnv, and the flags.
func Load(flags Flags, lookupEnv func(string) (string, bool)) (*Config, error) {
	c := defaults()
	file := flags.File
	if file == "" {
		file = DefaultFile
	}
	switch text, err := readSettings(file); {
	case err == nil:
		c.File = file
		if err := c.readFile(file, text, lookupEnv); err != nil {
			return nil, err
		}
	case flags.File != "" || !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if err := c.override(flags, lookupEnv); err != nil {
		return nil, err
	}
	if err := c.checkAccess(); err != nil {
		return nil, err
	}
	if err := c.checkStorage(flags); err != nil {
		return nil, err
	}
	if err := c.checkCluster(); err != nil {
		return nil, err
	}
	return c, nil
}

// Settings returns a scope's settings: those of its entry, else the defaults.
func (c *Config) Settings(scope string) core.Settings {
	if rule := c.rule(scope); rule != nil {
		return rule.settings
	}
	return c.defaults
}

// rule finds the entry that names a scope, else the first whose pattern matches.
func (c *Config) rule(scope string) (found *scopeRule) {
	for i := range c.scopes {
		rule := &c.scopes[i]
		if rule.match == scope {
			return rule
		}
		if ok, _ := path.Match(rule.match, scope); ok && found == nil {
			found = rule
		}
	}
	return found
}

// HostPlugins returns the plugins that the file declares.
func (c *Config) HostPlugins() map[string]host.Plugin { return maps.Clone(c.plugins) }

// readSettings returns the configuration file's text, however it was saved.
func readSettings(name string) (string, error) {
	data, err := readSmall(name)
	if err != nil {
		return "", err
	}
	text, err := format.Text([]byte(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

// readSecret returns a file's bytes without their byte order mark. Nothing is
// decoded, since a guess would change the secret.
func readSecret(name string) (string, error) {
	text, err := readSmall(name)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return "", fmt.Errorf("%s is saved as UTF-16; save it as UTF-8", name)
	}
	return strings.TrimPrefix(text, "\uFEFF"), err
}

func readSmall(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	text := string(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > maxFile:
		return "", fmt.Errorf("%s is over the limit of %d MiB; check that it is the right file", name, maxFile>>20)
	}
	return text, nil
}
