// Package config gathers searchd's settings, each of which is one row in settings.go.
// Flags beat the environment, which beats the file, which beats the defaults. It imports
// no package of the server.
//
// A Config that Load returns has been checked whole. An error names the flag,
// the variable, or the file with its line and key, and never quotes a secret.
package config

import (
	"crypto/x509"
	"log/slog"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/host"
)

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
	Keys    []Key
	// Origins is server.allow_origins.
	Origins []string
	// Authorities vouch for a server that a command calls. Nil means the system's.
	Authorities *x509.CertPool
	// authoritiesPEM is their text, since a pool cannot be added to another.
	authoritiesPEM string
	// Proxy leads to every bucket, a backup's too.
	Proxy Proxy
	// Backup has the SEARCH_BACKUP_ variables.
	Backup wire.Bucket
	// Token is "" if none is set.
	Token string
	// SecretFiles are the files that _FILE variables and plugins' secrets name.
	SecretFiles []string

	defaults scopeRule
	scopes   []scopeRule
	plugins  map[string]host.Plugin
	// clusterInFile says that the file has a [cluster] table.
	clusterInFile bool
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

// Log is the [log] table.
type Log struct {
	Level slog.Level
}
