package server

import (
	"crypto/rand"
	"sync"
	"testing"

	"searchd/core/storage"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testdav"
)

func init() {
	// One host compiles the plugin once for all tests.
	var once sync.Once
	var shared *host.Host
	var err error
	stores["webdav"] = func(t *testing.T) func() storage.Store {
		server := testdav.Shared(t)
		once.Do(func() {
			shared, err = host.New(host.Options{Plugins: map[string]host.Plugin{"dav": {
				Module: "builtin:webdav", AllowHosts: []string{server.Host},
				Options: map[string]string{"url": "http://" + server.Host, "user": testdav.User},
				Secrets: map[string]string{"password": testdav.Password},
			}}})
		})
		check.NoError(t, err)
		prefix := rand.Text()
		return func() storage.Store {
			store, err := shared.Store("dav", prefix)
			check.NoError(t, err)
			return store
		}
	}
}
