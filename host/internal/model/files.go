package model

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"searchd/host/internal/model/hub"
)

// modelFiles are the files of the one model that a plugin is granted: those below a
// folder, or those of a repository on the hub. They are safe for concurrent use.
type modelFiles struct {
	// Name is the name on the hub, or the last element of the folder's path.
	Name string

	folder string
	repo   *hub.Repo
}

// findFiles takes location as a folder if there is one, and else as a name on the
// hub. It sends no request.
func findFiles(location, revision string, settings hub.Settings) (*modelFiles, error) {
	if location == "" {
		return nil, errors.New("no model is named; set the option model to a name on the hub, or to a folder")
	}
	info, err := os.Stat(location)
	switch {
	case err == nil && info.IsDir():
		folder, err := filepath.Abs(location)
		return &modelFiles{Name: filepath.Base(folder), folder: folder}, err
	case hub.IsName(location):
		repo, err := hub.Open(settings, location, revision)
		return &modelFiles{Name: location, repo: repo}, err
	case err == nil:
		err = errors.New("it is a file")
	default:
		err = errors.Unwrap(err)
	}
	return nil, fmt.Errorf("cannot open it as a folder (%w); set the option model to the folder that holds config.json, or to owner/name on the hub", err)
}

// Open opens a regular file. The error is fs.ErrNotExist if the model has none
// of that name, and hub.ErrNotCached if Fetch must be called first.
func (m *modelFiles) Open(file string) (f *os.File, size int64, err error) {
	if !hub.IsFile(file) {
		return nil, 0, fs.ErrNotExist
	}
	folder := m.folder
	if m.repo != nil {
		path, err := m.repo.Path(file)
		if err != nil {
			return nil, 0, err
		}
		folder = strings.TrimSuffix(path, file)
	}
	if f, err = openWithin(folder, file); err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(fs.ErrNotExist, f.Close())
	}
	return f, info.Size(), nil
}

// blobLink matches a link to a large file in the hub's cache, which is named by
// the digest that it was checked against.
var blobLink = regexp.MustCompile(`/blobs/([0-9a-f]{64})$`)

// SHA256 returns a file's digest in hexadecimal.
func (m *modelFiles) SHA256(file string) (string, error) {
	f, _, err := m.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if m.repo != nil {
		path, _ := m.repo.Path(file) // Without a link, the file is read.
		target, _ := os.Readlink(path)
		if match := blobLink.FindStringSubmatch(target); match != nil {
			return match[1], nil
		}
	}
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// openWithin opens a file below folder, following links only within the grant.
func openWithin(folder, file string) (*os.File, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(folder, file))
	if err != nil {
		return nil, err
	}
	for _, granted := range grant(folder) {
		if name, err := filepath.Rel(granted, target); err == nil && filepath.IsLocal(name) {
			// A Root also holds against a link that was made just now.
			root, err := os.OpenRoot(granted)
			if err != nil {
				return nil, err
			}
			defer root.Close()
			// Opening a named pipe would otherwise wait for a writer.
			return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		}
	}
	return nil, fmt.Errorf("%s is a link that leaves the model's folder; put the file itself there", file)
}

// grant lists the folders that a model's files may lie in. A snapshot in the
// hub's cache is made of links to its repository's blobs, which the Python client
// may link in turn to blobs that all repositories share:
//
//	CACHE/models--OWNER--NAME/snapshots/COMMIT/FILE
//	CACHE/models--OWNER--NAME/blobs/
//	CACHE/blobs/
func grant(folder string) []string {
	for dir := filepath.Dir(folder); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if repo := filepath.Dir(dir); filepath.Base(dir) == "snapshots" && strings.HasPrefix(filepath.Base(repo), "models--") {
			return []string{folder, filepath.Join(repo, "blobs"), filepath.Join(filepath.Dir(repo), "blobs")}
		}
	}
	return []string{folder}
}
