package ingest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/text/unicode/norm"

	"searchd/cmd/searchd/internal/format"
)

const (
	ignoreFile    = ".gitignore"
	maxIgnoreFile = 1 << 20
)

func patterns(lines []string) *gitignore.Matcher {
	m := gitignore.New("")
	for _, line := range lines {
		// A shell completes a name as "./build", which Git would never match.
		if strings.HasPrefix(line, "./") {
			line = line[1:]
		}
		m.AddPatterns([]byte(norm.NFC.String(line)), "")
	}
	return m
}

// CheckPatterns refuses a pattern of Options.Exclude that could match nothing.
func CheckPatterns(lines []string) error {
	if bad := patterns(lines).Errors(); len(bad) > 0 {
		return fmt.Errorf("--exclude %q: %s", bad[0].Pattern, bad[0].Message)
	}
	return nil
}

// ignores holds the rules of the .gitignore files that a walk has met.
type ignores struct {
	rules *gitignore.Matcher
	// folder is the walked folder's path in its repository.
	folder string
}

// ignoresAbove reads the rules between a folder and the top of its repository.
// They do not apply to a folder that they ignore, since it was asked for by name.
func ignoresAbove(folder string) (ignores, error) {
	none := ignores{rules: gitignore.New("")}
	var above []string
	top := folder
	for !exists(filepath.Join(top, ".git")) {
		if filepath.Dir(top) == top {
			return none, nil
		}
		top = filepath.Dir(top)
		above = append(above, top)
	}
	within := func(dir string) string { return strings.Trim(filepath.ToSlash(strings.TrimPrefix(dir, top)), "/") }
	found := ignores{gitignore.New(""), within(folder)}
	for _, dir := range slices.Backward(above) {
		if err := found.add(dir, within(dir)); err != nil {
			return none, err
		}
	}
	if found.folder != "" && found.match("", true) {
		return none, nil
	}
	return found, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// within turns a path relative to the folder into one relative to the repository.
func (i ignores) within(relative string) string {
	return path.Join(i.folder, filepath.ToSlash(relative))
}

func (i ignores) match(relative string, isDir bool) bool {
	return i.rules.MatchPath(norm.NFC.String(i.within(relative)), isDir)
}

// add reads a directory's rules, if it has any. Like Git, it follows no link.
func (i ignores) add(dir, within string) error {
	name := filepath.Join(dir, ignoreFile)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := readRules(name)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
	}
	i.rules.AddPatterns([]byte(norm.NFC.String(text)), norm.NFC.String(within))
	return nil
}

func readRules(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	raw, err := format.ReadAtMost(f, maxIgnoreFile, fmt.Errorf("it is over the limit of %d MiB", maxIgnoreFile>>20))
	if err != nil {
		return "", err
	}
	return format.Text(raw)
}
