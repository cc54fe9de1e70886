// Package redact rewrites an error for a client, who may learn what went wrong but
// not where the server keeps its files or how it signs in.
package redact

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
)

var (
	userinfo = regexp.MustCompile(`(://)[^/\s"]*@`)
	query    = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
	// path finds the absolute paths that an error holds only as text.
	path = regexp.MustCompile(`(^|[\s"'(=])/[^\s"':)]+`)
)

// Error returns err's message on one line, without the paths of files, and
// without the user, password and query of URLs.
func Error(err error) string {
	text := withoutFiles(err.Error(), err)
	text = userinfo.ReplaceAllString(text, "$1")
	text = query.ReplaceAllString(text, "$1")
	text = path.ReplaceAllString(text, "${1}a file")
	return strings.ReplaceAll(text, "\n", "; ")
}

// withoutFiles rewords each error of the file system in err's tree. That is the only
// way to find a path that is relative or has spaces.
func withoutFiles(text string, err error) string {
	switch e := err.(type) { //nolint:errorlint // This is the walk of the tree.
	case *fs.PathError:
		return strings.ReplaceAll(text, e.Error(), e.Op+": "+e.Err.Error())
	case *os.LinkError:
		return strings.ReplaceAll(text, e.Error(), e.Op+": "+e.Err.Error())
	case interface{ Unwrap() error }:
		return withoutFiles(text, e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			text = withoutFiles(text, inner)
		}
	}
	return text
}
