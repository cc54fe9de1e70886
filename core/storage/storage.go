// Package storage defines the place where an engine keeps its only truth: a
// flat set of objects that are created once, never changed, and deleted.
//
// This package holds only the contract. Package dir is the Store for a directory, package
// s3 that for a bucket, and package storagetest checks any Store against the contract.
package storage

import (
	"context"
	"errors"
	"io"
)

// A Store holds objects under keys. It is safe for concurrent use, and a call
// sees the effect of every call that returned before it began.
//
// A key is a path of printable ASCII with "/" between its elements. No element
// is empty or starts with ".", and no key is a folder of another.
type Store interface {
	// Get reads length bytes from offset, or fewer where the object ends first.
	// A length of ToEnd reads the rest. A body that is cut short ends in an
	// error, never in io.EOF. A missing key is ErrNotFound.
	Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error)

	// Create calls write at most once and stores what it wrote. The object
	// appears whole or not at all, and is durable when Create returns nil. Of
	// any number of calls for one key, one succeeds and the rest get ErrExists.
	//
	// If write fails, Create returns an error that wraps write's and creates
	// nothing. Nor does it with ErrExists, ErrFull or ErrRefused. After any other
	// error the object may exist, or may yet appear.
	Create(ctx context.Context, key string, write func(io.Writer) error) error

	// List returns, in bytewise order, the first limit objects whose keys start
	// with prefix and are greater than after. It returns fewer only when there
	// are no more. Every object listed is durable.
	//
	// One order is left open, since SeaweedFS walks folders by name: that of a
	// folder "a/" and a neighbour such as "a-b", which goes on from the folder's
	// name with a byte below "/". No listing of an engine's spans such a pair.
	List(ctx context.Context, prefix, after string, limit int) ([]Object, error)

	// Delete removes the keys durably. A missing key is no error. After an
	// error, any of them may remain.
	Delete(ctx context.Context, keys ...string) error

	// Sweep removes what interrupted calls of Create left behind, and leaves
	// running ones alone.
	Sweep(ctx context.Context) error
}

// ToEnd is the length that makes Get read the rest of an object.
const ToEnd = -1

// An Object is one entry of a listing.
type Object struct {
	Key  string
	Size int64
}

// A Local store keeps each object as a file, and no other process uses it
// while it is open. An engine maps its files where they lie, and skips the
// precautions that other writers and readers would call for.
type Local interface {
	Store
	// Path returns the name of the key's file.
	Path(key string) string
}

// A Named store says which place it is, so that copies of one store's objects
// are never taken for another's.
type Named interface {
	// Name is the same for every Store that is open on that place, such as an
	// endpoint, a bucket and a prefix. It holds no secret.
	Name() string
}

// A Versioned store can be set up to keep the objects that Delete removes,
// which defeats erasure.
type Versioned interface {
	// KeepsVersions reports whether deleted objects may still be stored.
	KeepsVersions(ctx context.Context) (bool, error)
}

// A Stager is a Store that keeps the bytes of a Create in a file until it is
// done. A check of what is stored reads those files too.
type Stager interface {
	// Unfinished returns the files of running and interrupted calls of Create.
	Unfinished(ctx context.Context) (paths []string, err error)
}

// A Syncer is what the writer that Create hands out may also be. Sync makes
// the bytes so far durable without publishing them, so that a caller who must
// wait before it lets the object appear can spend the wait on that.
type Syncer interface {
	Sync() error
}

// The errors that a Store's own errors wrap. Test for them with errors.Is.
var (
	// ErrNotFound is a Get of a missing key.
	ErrNotFound = errors.New("no such object")
	// ErrExists is a Create of a key that is taken.
	ErrExists = errors.New("the object exists")
	// ErrFull is a Create that had no effect for lack of room.
	ErrFull = errors.New("storage is full")
	// ErrRefused is any other Create that is certain to have had no effect.
	ErrRefused = errors.New("storage refused the write")
	// ErrNoConditionalCreate comes with ErrRefused, from a store that says that it cannot
	// create an object only if the key is free.
	ErrNoConditionalCreate = errors.New("the store has no conditional create (If-None-Match)")
)
