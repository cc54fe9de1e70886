package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/storagetest"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

const apacheConfig = `ServerRoot %[1]s
ServerName localhost
Listen %[2]s
PidFile %[1]s/pid
ErrorLog /dev/stderr
LogLevel crit
User nobody
Group nogroup
LoadModule mpm_event_module %[3]s/mod_mpm_event.so
LoadModule authz_core_module %[3]s/mod_authz_core.so
LoadModule dav_module %[3]s/mod_dav.so
LoadModule dav_fs_module %[3]s/mod_dav_fs.so
DavLockDB %[1]s/locks
DocumentRoot %[1]s
<Directory %[1]s>
Dav On
</Directory>
`

// startApache runs Debian's Apache on loopback until the test ends.
func startApache(t *testing.T) (address string) {
	program := testenv.Program(t, "apache2")
	installed, err := filepath.EvalSymlinks(program)
	check.NoError(t, err)
	// Started by root, it serves as nobody, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "apache")
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, os.RemoveAll(dir)) })
	check.NoError(t, os.Chmod(dir, 0o777))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	address = listener.Addr().String()
	check.NoError(t, listener.Close())

	config := filepath.Join(dir, "config")
	check.NoError(t, os.WriteFile(config, fmt.Appendf(nil, apacheConfig, dir, address, filepath.Join(installed, "../../lib/apache2/modules")), 0o600))
	server, err := testproc.Start(dir, nil, program, "-X", "-f", config)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, server.Kill()) })
	check.NoError(t, server.Await(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
	return address
}

func TestOnApacheWhoseMoveAloneIsNotAtomic(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the plugin a second time")
	}
	address := startApache(t)
	h, err := host.New(host.Options{Plugins: map[string]host.Plugin{"dav": {
		Module: "builtin:webdav", AllowHosts: []string{address}, Options: map[string]string{"url": "http://" + address + "/dav"},
	}}})
	check.NoError(t, err)
	defer h.Close()
	opened := 0
	open := func(t *testing.T) storage.Store {
		opened++
		s, err := h.Store("dav", fmt.Sprint("store", opened))
		check.NoError(t, err)
		return s
	}
	storagetest.Run(t, open)

	s := open(t)
	for round := range 20 {
		errs := make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { errs[i] = create(t, s, fmt.Sprint(round), "x") })
		}
		racers.Wait()
		if others := slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, storage.ErrExists) }); len(others) != 1 || others[0] != nil {
			t.Fatalf("besides ErrExists, the racers got %v", others)
		}
	}
}
