package corpus

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"searchd/benchmarks/internal/work"
)

// A debianPackage is one to download, with the endings of the files to read in it. Many manuals ship
// as both source and HTML, and only one form is taken.
type debianPackage struct {
	name    string
	endings []string
}

var packages = []debianPackage{
	{"dict-gcide", []string{".dict.dz"}},
	{"dict-wn", []string{".dict.dz"}},
	{"dict-foldoc", []string{".dict.dz"}},
	{"linux-doc-6.12", []string{".rst.gz", ".yaml.gz"}},
	{"openjdk-17-doc", []string{".html"}},
	{"erlang-doc", []string{".html"}},
	{"python3.11-doc", []string{".rst.txt"}},
	{"perl-doc", []string{".pod"}},
	{"sqlite3-doc", []string{".html"}},
	{"postgresql-doc-15", []string{".html"}},
	{"python-django-doc", []string{".html"}},
	{"git-doc", []string{".html"}},
}

// fetch unpacks the package into root, unless it is there.
func (d debianPackage) fetch(root string) error {
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(root), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(root), "fetch")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if _, err := work.Run(scratch, "sh", "-c", `apt-get download "$0" && dpkg-deb -x ./*.deb files`, d.name); err != nil {
		return fmt.Errorf("the corpus needs Debian 12's packages (run apt-get update first): %w", err)
	}
	return os.Rename(filepath.Join(scratch, "files"), root)
}

func (d debianPackage) read(debs string, emit func(Paragraph)) error {
	root := filepath.Join(debs, d.name)
	if err := d.fetch(root); err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		at := slices.IndexFunc(d.endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
		if at < 0 || !entry.Type().IsRegular() {
			return nil
		}
		text, err := readText(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		page := &page{name: strings.TrimSuffix(entry.Name(), d.endings[at]), emit: emit}
		switch d.endings[at] {
		case ".dict.dz":
			index, err := readText(strings.TrimSuffix(path, ".dict.dz") + ".index")
			if err != nil {
				return err
			}
			return page.dictionary(index, text)
		case ".html":
			page.html(text)
		default:
			page.plain(text)
		}
		return nil
	})
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if ext := filepath.Ext(path); err != nil || ext != ".gz" && ext != ".dz" {
		return string(data), err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	data, err = io.ReadAll(unzipped)
	return string(data), err
}
