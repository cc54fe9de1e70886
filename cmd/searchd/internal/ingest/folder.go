package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"searchd/cmd/searchd/internal/ops"
)

// A Folder is one whose files become the sources under a label.
type Folder struct {
	label string
	// path is absolute and free of links; name is as the user gave it.
	path, name string
	// only lists the files that were named one by one. Nil means all of them.
	only []string
}

// Folders resolves the paths of a command line. A file stands for its folder,
// narrowed to that file. An empty label means each folder's own name.
func Folders(paths []string, label string) ([]*Folder, error) {
	var folders []*Folder
	for _, path := range paths {
		f, err := folderOf(path, label)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(folders, func(other *Folder) bool { return other.label == f.label })
		switch {
		case i < 0:
			folders = append(folders, f)
		case folders[i].path != f.path:
			return nil, fmt.Errorf("the folders %s and %s would both have the label %q; index them one at a time, each with its own --label",
				folders[i].name, f.name, f.label)
		case folders[i].only == nil || f.only == nil:
			folders[i].only = nil
		case !slices.Contains(folders[i].only, f.only[0]):
			folders[i].only = append(folders[i].only, f.only[0])
		}
	}
	return folders, nil
}

func folderOf(path, label string) (*Folder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot index %s: %w", path, withoutPath(err))
	}
	f := &Folder{name: path}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot index %s: it is neither a file nor a folder; save its content in a file", path)
		}
		f.name, f.only = filepath.Dir(path), []string{filepath.Base(path)}
	}
	absolute, err := filepath.Abs(f.name)
	if err != nil {
		return nil, err
	}
	if f.path, err = filepath.EvalSymlinks(absolute); err != nil {
		return nil, err
	}
	f.label = norm.NFC.String(cmp.Or(label, filepath.Base(absolute)))
	if strings.Contains(f.label, "/") || !isName(f.label) {
		return nil, fmt.Errorf("%q cannot be the label of %s; give a --label with no slash or control character", f.label, f.name)
	}
	return f, nil
}

// id names the source of the file at a path relative to the folder.
func (f *Folder) id(relative string) string {
	return f.label + "/" + norm.NFC.String(filepath.ToSlash(relative))
}

// Covered lists what some folders write: the start of the ids of each whole one, which
// ends in a slash, and the id of each file that was named alone.
func Covered(folders []*Folder) (ids []string) {
	for _, f := range folders {
		if f.only == nil {
			ids = append(ids, f.id(""))
		}
		for _, name := range f.only {
			ids = append(ids, f.id(name))
		}
	}
	return ids
}

// A LabelError means that another folder's sources are under a folder's label.
type LabelError struct {
	Label, Folder, Other string
}

func (e *LabelError) Error() string {
	return fmt.Sprintf("the label %q already stands for %s in this scope; give %s another with --label, or add --force to let it replace those sources",
		e.Label, e.Other, e.Folder)
}

// claim records that the label stands for this folder. An earlier claim lapses
// when its folder has moved away or its sources are gone.
func (f *Folder) claim(ctx context.Context, opts Options) error {
	if opts.Claims == nil {
		return nil
	}
	sum := sha256.Sum256([]byte(opts.Scope + "/" + f.label))
	name := hex.EncodeToString(sum[:16])
	other, err := opts.Claims.Claimant(ctx, name)
	if err != nil {
		return fmt.Errorf("find which folder has the label %q: %w", f.label, err)
	}
	if other == f.path {
		return nil
	}
	if info, err := os.Stat(other); err == nil && !opts.Force {
		if mine, err := os.Stat(f.path); err != nil || !os.SameFile(info, mine) {
			for _, err := range ops.SourceLister(opts.Service, opts.Scope).IDs(ctx, f.id("")) {
				return cmp.Or[error](err, &LabelError{Label: f.label, Folder: f.name, Other: other})
			}
		}
	}
	if err := opts.Claims.Claim(ctx, name, f.path); err != nil {
		opts.Observer.Note(fmt.Sprintf("Cannot record which folder has the label %q: %v", f.label, err))
	}
	return nil
}

// Claims remember which folder has each label, under a name of hex digits.
type Claims interface {
	// Claimant returns a folder's path, or "" if there is no claim.
	Claimant(ctx context.Context, name string) (string, error)
	Claim(ctx context.Context, name, folder string) error
}

// ClaimsIn keeps claims as files in the directory that it names.
type ClaimsIn string

// Claimant implements Claims.
func (c ClaimsIn) Claimant(_ context.Context, name string) (string, error) {
	folder, _ := os.ReadFile(filepath.Join(string(c), name)) // What cannot be read claims nothing.
	return string(folder), nil
}

// Claim implements Claims.
func (c ClaimsIn) Claim(_ context.Context, name, folder string) error {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(c), name), []byte(folder), 0o600)
}
