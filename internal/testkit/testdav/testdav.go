// Package testdav gives tests a real WebDAV server: rclone, on loopback.
package testdav

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"searchd/internal/testkit/testenv"
)

// The server's one account.
const (
	User     = "searchd-test"
	Password = "searchd-test-secret"
)

// keeper runs the server until its own input closes, which happens however the
// process that started it ends.
const keeper = `dir=$1; shift; trap '' INT; "$@" >"$dir/log" 2>&1 & read -r _; kill -9 $!; wait; rm -rf "$dir"`

// A Server is shared by the tests of one binary, and ends with it.
type Server struct {
	// Host is an address and port. The URL is "http://" and that.
	Host string
	// Folder holds the files that it serves.
	Folder string
	input  io.Closer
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
	cmd := exec.Command("sh", "-c", keeper, "sh", dir,
		"rclone", "serve", "webdav", s.Folder, "--addr=127.0.0.1:0", "--user="+User, "--pass="+Password)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if s.input, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/`)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		if found := started.FindSubmatch(log); found != nil {
			s.Host = string(found[1])
			return s, nil
		}
		if time.Now().After(deadline) {
			return nil, errors.Join(fmt.Errorf("rclone did not start:\n%s", log), s.input.Close(), cmd.Wait())
		}
	}
}
