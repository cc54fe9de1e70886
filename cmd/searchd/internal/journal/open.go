package journal

import (
	"errors"
	"slices"
	"strings"
)

// Open returns the journal at a folder's path, or at a URL of the form
// nats://host:port/STREAM (tls:// to require TLS). The journal need not be
// reachable yet. No error, now or later, holds the URL's credentials.
func Open(location string) (Journal, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case isURL && (scheme == "nats" || scheme == "tls"):
		return openStream(location)
	case isURL || location == "":
		return nil, errors.New("a journal is a folder's path, or nats://host:4222/STREAM")
	}
	return &folder{dir: location, verified: map[string]verification{}}, nil
}

// Redact returns a location without its credentials, even if it is no valid URL.
func Redact(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return location
	}
	return scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
}

// namePage keeps the first limit names, in order, that sort after a given one, in bounded memory.
type namePage struct {
	after string
	limit int
	names []string
}

func (f *namePage) add(name string) {
	if name > f.after {
		f.names = append(f.names, name)
	}
	if len(f.names)/2 > f.limit {
		f.names = f.sorted()
	}
}

func (f *namePage) sorted() []string {
	slices.Sort(f.names)
	return f.names[:min(f.limit, len(f.names))]
}
