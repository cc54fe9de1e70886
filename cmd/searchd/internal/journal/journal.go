// Package journal reads the append-only journals that feeds follow: a folder
// of files, or a JetStream stream. It never writes to one.
//
// A read continues exactly where its cursor stopped, or fails with the reason
// why it cannot. It never silently skips an event.
package journal

import (
	"context"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// These errors recur until the journal changes. Any other may be temporary.
var (
	// ErrAbsent says that the journal has no such partition just now.
	ErrAbsent = errors.New("the journal has no such partition")
	// ErrRewritten says that what the cursor has passed shrank or changed. A
	// read from the start gives the partition as it is now.
	ErrRewritten = errors.New("the partition shrank or was rewritten")
	// ErrGap says that events after the cursor may be lost to retention. A read
	// from the start succeeds only if what is left needs nothing before it.
	ErrGap = errors.New("the journal's retention may have removed unread events")
)

// Journal is a set of named partitions, each a sequence of events. It is safe
// for concurrent use.
type Journal interface {
	// List returns the first limit partitions whose names sort after the given
	// one, by their bytes. Fewer than limit means that there are no more.
	List(ctx context.Context, after string, limit int) ([]string, error)
	// Head says where a partition ends. It checks the cursor as Read does, and
	// costs at most a scan of what follows the cursor.
	Head(ctx context.Context, partition string, from Cursor) (Head, error)
	// Read returns the records after the cursor whose sizes fit the budget.
	Read(ctx context.Context, partition string, from Cursor, budget int) (Page, error)
	// Watch subscribes, calls ready, and then calls changed after each append.
	// Calls may be merged or needless, and must not block. It returns only when
	// ctx ends or notifications may have been lost, and never returns nil.
	Watch(ctx context.Context, ready func(), changed func(partition string)) error
	// Close releases the journal. End every Watch first.
	Close() error
}

// Cursor is a point in a partition, just after an event. The zero value is the
// start.
type Cursor struct {
	// Position rises with each event, though not always by one: it counts the
	// events of a file, and is the stream sequence in JetStream.
	Position uint64
	// State is at most MaxState opaque bytes, with no text of any event. Two
	// reads may give different states for one position.
	State string
}

// MaxState is the greatest length of a cursor's state.
const MaxState = 64

// Head is the end of a partition.
type Head struct {
	Position uint64 // of the last event; 0 if there is none
	Unread   uint64 // the number of events after the cursor
}

// Record is an event not yet decoded.
type Record struct {
	Data   []byte
	Cursor Cursor // just after this record
}

// Size is what a record takes from a budget. No valid event is shorter than the
// least size, which bounds the number of records in a page.
func (r Record) Size() int { return max(len(r.Data), len(`{"type":"begin"}`)) }

// Page is the result of a read.
type Page struct {
	Records []Record
	// More says that the next record did not fit. With no records, it alone is
	// over the budget.
	More bool
}

// Open returns the journal at a folder's path, or at a URL of the form
// nats://host:port/STREAM (tls:// to require TLS). The journal need not be
// reachable yet. No error, now or later, holds the URL's credentials.
//
// Authorities, unless nil, gives those that vouch for a tls:// server, or nil for the
// system's. It is called for each new connection.
func Open(location string, authorities func() *x509.CertPool) (Journal, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case isURL && (scheme == "nats" || scheme == "tls"):
		return openStream(location, authorities)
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

// encodeState lays out a struct of integers, little-endian and in order.
func encodeState(state any) string {
	encoded, err := binary.Append(nil, binary.LittleEndian, state)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// decodeState leaves state zero for a cursor at the start. Each kind of journal has
// a state of its own length, so another kind's cursor reads as a rewrite.
func decodeState(from Cursor, state any) error {
	if from.Position == 0 {
		return nil
	}
	if n, err := binary.Decode([]byte(from.State), binary.LittleEndian, state); err != nil || n != len(from.State) {
		return ErrRewritten
	}
	return nil
}
