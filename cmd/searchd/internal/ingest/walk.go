package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/text/unicode/norm"
)

// A listing is what one walk of a folder found.
type listing struct {
	*Folder
	files []file
	// unreadable holds what could not be looked at. Its sources must stay.
	unreadable []unreadablePath
	// links names the symbolic links to anything but those files.
	links   []string
	ignores ignores
	// mounts has those to remember, and missing those of them that have gone away.
	mounts, missing map[fingerprint]bool
	// hadNoSources says that the scope was seen to have none of the folder's before this pass.
	hadNoSources bool
}

type unreadablePath struct {
	name, id string
	err      error
}

// A walker lists folders, leaving out what is hidden, ignored, excluded or searchd's own.
type walker struct {
	own     []fs.FileInfo
	exclude *gitignore.Matcher
	// entering is called before a directory is read, so that a watch set there
	// misses nothing that the listing misses.
	entering func(path string)
	// wanted, if set, narrows the walk.
	wanted func(path string) bool
}

func (w walker) list(ctx context.Context, f *Folder) *listing {
	l := &listing{Folder: f}
	if f.only == nil {
		var err error
		if l.ignores, err = ignoresAbove(f.path); err != nil {
			l.fail("", err)
			return l
		}
		w.directory(ctx, l, "")
		l.dropLinksToFiles()
		return l
	}
	if _, err := os.Stat(f.path); err != nil {
		l.fail("", err)
		return l
	}
	w.entering(f.path)
	for _, name := range f.only {
		// A file that was asked for by name is read even if it is hidden, ignored or a link.
		if w.exclude.MatchPath(name, false) {
			continue
		}
		if info, err := os.Stat(filepath.Join(f.path, name)); err != nil {
			l.fail(name, err)
		} else if info.Mode().IsRegular() {
			l.add(name, info)
		}
	}
	return l
}

func (w walker) directory(ctx context.Context, l *listing, relative string) {
	path := filepath.Join(l.path, relative)
	if info, err := os.Stat(path); err == nil && w.owns(info) {
		return
	}
	w.entering(path)
	entries, err := os.ReadDir(path)
	if err != nil {
		l.fail(relative, err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ignoreFile }) {
		// Without its rules, files that were meant to stay out would be indexed.
		if err := l.ignores.add(path, l.ignores.within(relative)); err != nil {
			l.fail(relative, err)
			return
		}
	}
	for _, entry := range entries {
		name := filepath.Join(relative, entry.Name())
		switch {
		case ctx.Err() != nil:
			return
		case w.wanted != nil && !w.wanted(filepath.Join(l.path, name)):
		case hidden(entry.Name()), l.ignores.match(name, entry.IsDir()), w.exclude.MatchPath(norm.NFC.String(filepath.ToSlash(name)), entry.IsDir()):
		case entry.IsDir():
			w.directory(ctx, l, name)
		default:
			w.entry(l, name, entry)
		}
	}
}

func (w walker) entry(l *listing, name string, entry fs.DirEntry) {
	info, err := entry.Info()
	if err != nil {
		l.fail(name, err)
		return
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		l.links = append(l.links, name)
	} else if info.Mode().IsRegular() && !w.owns(info) {
		l.add(name, info)
	}
}

// dropLinksToFiles leaves out the links to what is indexed anyway. No other is followed either, so
// that a link in a downloaded tree cannot publish a private or an ignored file.
func (l *listing) dropLinksToFiles() {
	if len(l.links) == 0 {
		return
	}
	found := make(map[string]bool, len(l.files))
	for _, f := range l.files {
		for path := f.path; !found[path] && len(path) >= len(l.path); path = filepath.Dir(path) {
			found[path] = true
		}
	}
	var left []string
	for _, name := range l.links {
		if target, err := filepath.EvalSymlinks(filepath.Join(l.path, name)); err != nil || !found[target] {
			left = append(left, filepath.Join(l.name, name))
		}
	}
	l.links = left
}

func (w walker) owns(info fs.FileInfo) bool {
	return slices.ContainsFunc(w.own, func(own fs.FileInfo) bool { return os.SameFile(own, info) })
}

// hidden reports whether a name is never indexed: dot files, "..", the backups and locks that editors leave, and keys'
// tokens, which a watch would see before the configuration names them.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, ".token") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
}

func (l *listing) add(relative string, info fs.FileInfo) {
	l.files = append(l.files, file{
		path: filepath.Join(l.path, relative), name: filepath.Join(l.name, relative), id: l.id(relative), info: info,
	})
}

func (l *listing) fail(relative string, err error) {
	// What vanished during the walk is simply gone, unless it is the folder.
	if relative == "" || !errors.Is(err, fs.ErrNotExist) {
		l.unreadable = append(l.unreadable, unreadablePath{filepath.Join(l.name, relative), l.id(relative), withoutPath(err)})
	}
}
