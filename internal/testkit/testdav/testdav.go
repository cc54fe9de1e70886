// Package testdav gives tests a real WebDAV server: rclone, on loopback.
package testdav

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

// The server's one account.
const (
	User     = "searchd-test"
	Password = "searchd-test-secret"
)

// A Server is shared by the tests of one binary, and ends with it.
type Server struct {
	// Host is an address and port. The URL is "http://" and that.
	Host string
	// Folder holds the files that it serves.
	Folder string
	// process is kept, since the server would end if it were collected.
	process *testproc.Process
}

var shared = sync.OnceValues(start)

// Shared starts the server if need be.
func Shared(t testing.TB) *Server {
	t.Helper()
	testenv.Program(t, "rclone")
	s, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func start() (*Server, error) {
	dir, err := os.MkdirTemp("", "webdav")
	if err != nil {
		return nil, err
	}
	s := &Server{Folder: filepath.Join(dir, "files")}
	if err := os.Mkdir(s.Folder, 0o700); err != nil {
		return nil, err
	}
	s.process, err = testproc.Start(dir, nil, "rclone", "serve", "webdav", s.Folder, "--addr=127.0.0.1:0", "--user="+User, "--pass="+Password)
	if err != nil {
		return nil, err
	}
	s.Host, err = s.process.AwaitLog(`http://(127\.0\.0\.1:\d+)/`)
	return s, err
}
