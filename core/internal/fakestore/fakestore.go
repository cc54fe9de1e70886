// Package fakestore is a storage.Store in memory that an engine takes for a
// remote one. Tests put a function between the caller and each effect, to
// count calls, stall them, or fail them before or after they happen.
package fakestore

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"searchd/core/storage"
)

// A Call is one request: "get", "create", "list", "delete" or "sweep", with
// its key or prefix. A Delete is one Call for each key.
type Call struct{ Op, Key string }

// An Interceptor decides a Call. It may run effect now, later or never.
type Interceptor func(call Call, effect func() error) error

type bucket struct {
	mu      sync.Mutex
	objects map[string][]byte
}

// A Store is one client of a bucket.
type Store struct {
	bucket      *bucket
	interceptor atomic.Pointer[Interceptor]
}

// New returns the client of a new, empty bucket.
func New() *Store { return &Store{bucket: &bucket{objects: map[string][]byte{}}} }

// Client returns another client of the same bucket, with no Interceptor.
func (s *Store) Client() *Store { return &Store{bucket: s.bucket} }

// Intercept routes this client's later calls through f; nil ends that.
func (s *Store) Intercept(f Interceptor) { s.interceptor.Store(&f) }

// Objects returns what the bucket holds.
func (s *Store) Objects() map[string][]byte {
	s.bucket.mu.Lock()
	defer s.bucket.mu.Unlock()
	return maps.Clone(s.bucket.objects)
}

func (s *Store) do(ctx context.Context, call Call, change func(objects map[string][]byte) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	effect := func() error {
		s.bucket.mu.Lock()
		defer s.bucket.mu.Unlock()
		return change(s.bucket.objects)
	}
	if f := s.interceptor.Load(); f != nil && *f != nil {
		return (*f)(call, effect)
	}
	return effect()
}

// Get implements storage.Store.
func (s *Store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	var data []byte
	err := s.do(ctx, Call{"get", key}, func(objects map[string][]byte) error {
		var ok bool
		data, ok = objects[key]
		if !ok {
			return storage.ErrNotFound
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = int64(len(data))
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(data), offset, length)), nil
}

// Create implements storage.Store.
func (s *Store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	return s.do(ctx, Call{"create", key}, func(objects map[string][]byte) error {
		if _, taken := objects[key]; taken {
			return storage.ErrExists
		}
		objects[key] = body.Bytes()
		return nil
	})
}

// List implements storage.Store.
func (s *Store) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	var found []storage.Object
	err := s.do(ctx, Call{"list", prefix}, func(objects map[string][]byte) error {
		for _, key := range slices.Sorted(maps.Keys(objects)) {
			if strings.HasPrefix(key, prefix) && key > after && len(found) < limit {
				found = append(found, storage.Object{Key: key, Size: int64(len(objects[key]))})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Delete implements storage.Store.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		err := s.do(ctx, Call{"delete", key}, func(objects map[string][]byte) error {
			delete(objects, key)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Sweep implements storage.Store. Nothing is ever left to sweep.
func (s *Store) Sweep(ctx context.Context) error {
	return s.do(ctx, Call{Op: "sweep"}, func(map[string][]byte) error { return nil })
}
