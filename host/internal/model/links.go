package model

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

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
