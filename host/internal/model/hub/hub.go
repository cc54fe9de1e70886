// Package hub fetches a model's files from the Hugging Face hub into the cache
// that its Python client uses:
//
//	models--OWNER--NAME/
//	  refs/REVISION          the commit that the revision meant when first fetched
//	  blobs/DIGEST           a file's bytes
//	  snapshots/COMMIT/FILE  a link to its blob
//	  .no_exist/COMMIT/FILE  empty: the commit has no such file
//
// All files of a Repo come from one commit. A file enters the cache whole and
// verified or not at all, and what the cache knows costs no request.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"searchd/internal/retry"
)

// ErrNotCached means that only the hub knows the answer: call Fetch.
var ErrNotCached = errors.New("not in the cache")

var (
	namePattern   = regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Settings say where the hub and the cache are.
type Settings struct {
	Endpoint string
	// Cache is empty if the user has no home folder and named no other.
	Cache   string
	Token   string
	Offline bool
	// Stall is how long the hub may send nothing.
	Stall time.Duration
	// Progress may be nil. Its total is -1 until the size is known.
	Progress func(file string, done, total int64)
}

// FromEnv reads the variables of the Python client.
func FromEnv(getenv func(string) string) Settings {
	below := func(dir, name string) string {
		if dir == "" {
			return ""
		}
		return filepath.Join(dir, name)
	}
	path := func(key string) string {
		if rest, ok := strings.CutPrefix(getenv(key), "~/"); ok {
			return below(getenv("HOME"), rest)
		}
		return getenv(key)
	}
	home := cmp.Or(path("HF_HOME"), below(cmp.Or(path("XDG_CACHE_HOME"), below(getenv("HOME"), ".cache")), "huggingface"))
	s := Settings{
		Endpoint: strings.TrimRight(cmp.Or(getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		Cache:    cmp.Or(path("HF_HUB_CACHE"), path("HUGGINGFACE_HUB_CACHE"), below(home, "hub")),
		Token:    strings.TrimSpace(getenv("HF_TOKEN")),
		Stall:    15 * time.Second,
	}
	if s.Token == "" {
		saved, _ := os.ReadFile(cmp.Or(path("HF_TOKEN_PATH"), below(home, "token"))) // most users have none
		s.Token = strings.TrimSpace(string(saved))
	}
	switch strings.ToLower(getenv("HF_HUB_OFFLINE")) {
	case "1", "on", "yes", "true":
		s.Offline = true
	}
	if seconds, err := strconv.ParseInt(getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		s.Stall = time.Duration(seconds) * time.Second
	}
	return s
}

// IsName reports whether name has the form of a model's name on the hub.
func IsName(name string) bool {
	return namePattern.MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// IsFile reports whether name may name a file of a model: a relative path with
// no hidden element, which also rules out "..".
func IsFile(name string) bool {
	return len(name) <= 255 && fs.ValidPath(name) && !strings.Contains("/"+name, "/.") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '\\' })
}

// A Repo is one revision of one model. It is safe for concurrent use.
type Repo struct {
	settings       Settings
	name, revision string
	dir            string
	withoutPrompts atomic.Bool
	// sleep reports whether ctx is still alive.
	sleep func(ctx context.Context, d time.Duration) bool

	mu     sync.Mutex
	commit string
}

// Open touches neither the disk nor the network. An empty revision is "main".
func Open(s Settings, name, revision string) (*Repo, error) {
	revision = cmp.Or(revision, "main")
	switch {
	case !IsName(name):
		return nil, fmt.Errorf("%q is not a model's name; write it as owner/name", name)
	case !IsFile(revision):
		return nil, fmt.Errorf("%q is not a revision; give a branch, a tag or a commit", revision)
	case s.Cache == "":
		return nil, errors.New("there is no home folder to cache it in; set HF_HOME")
	}
	r := &Repo{settings: s, name: name, revision: revision, sleep: retry.Sleep}
	r.dir = filepath.Join(s.Cache, "models--"+strings.ReplaceAll(name, "/", "--"))
	if commitPattern.MatchString(revision) {
		r.commit = revision
	}
	return r, nil
}

// Path returns where a file lies in the cache. The error is fs.ErrNotExist if
// the model is known to lack it, and otherwise ErrNotCached.
func (r *Repo) Path(file string) (string, error) {
	if !IsFile(file) {
		return "", fs.ErrNotExist
	}
	commit := r.pinned()
	if commit == "" {
		return "", ErrNotCached
	}
	path := filepath.Join(r.dir, "snapshots", commit, file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := os.Stat(filepath.Join(r.dir, ".no_exist", commit, file)); err == nil || file == promptsFile && r.withoutPrompts.Load() {
		return "", fs.ErrNotExist
	}
	return "", ErrNotCached
}

// pinned returns the commit in use, or "" if none is known yet.
func (r *Repo) pinned() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.commit == "" {
		ref, _ := os.ReadFile(filepath.Join(r.dir, "refs", r.revision)) // the hub is asked instead
		if commit := strings.TrimSpace(string(ref)); commitPattern.MatchString(commit) {
			r.commit = commit
		}
	}
	return r.commit
}

// pin chooses a commit, unless one is in use already.
func (r *Repo) pin(commit string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.commit != "" {
		return nil
	}
	if err := r.publishText(filepath.Join(r.dir, "refs", r.revision), commit); err != nil {
		return err
	}
	r.commit = commit
	return nil
}
