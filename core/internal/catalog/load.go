package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"searchd/core/storage"
	"searchd/internal/retry"
)

// backoff repeats a call whose failure may be transient, before that failure counts.
var backoff = retry.Backoff{First: 10 * time.Millisecond, Attempts: 4}

// Once a root is pruned, a stalled writer's late create can put one that was
// never committed under its key. So a remote root stays for rootGrace after it
// is superseded, and a reader trusts what it gets within half of that from
// asking for the newest. No setting changes it, since all processes must agree.
const rootGrace = 10 * time.Second

var (
	errListingBehind = errors.New("the listing lacks a root that is known to exist")
	errTooSlow       = errors.New("the store answers too slowly to keep up with another writer")
)

// Load returns a scope's newest root, in one list and one get. A scope that
// has none gets the zero Root.
func Load(ctx context.Context, store storage.Store, scope string) (*Root, error) {
	return loadNewest(ctx, store, scope, nil, 0)
}

// Reload is Load for a caller who holds a committed root. If that is still the newest,
// it costs only the list.
func Reload(ctx context.Context, store storage.Store, scope string, held *Root) (*Root, error) {
	if _, local := store.(storage.Local); local { // No other process writes a directory.
		return held, nil
	}
	return loadNewest(ctx, store, scope, held, held.Number)
}

// loadNewest is Load for a caller who knows that root floor has existed, and who
// may hold a committed root, which is returned unread if it is still the
// newest.
func loadNewest(ctx context.Context, store storage.Store, scope string, held *Root, floor uint64) (*Root, error) {
	_, local := store.(storage.Local)
	for attempt := 1; ; attempt++ {
		began := time.Now()
		number, err := newestNumber(ctx, store, scope)
		switch {
		case err != nil:
			return nil, err
		case number < floor:
			err = errListingBehind
		case held != nil && number == held.Number:
			return held, nil
		case number == 0:
			return &Root{}, nil
		default:
			var root *Root
			switch root, err = readRoot(ctx, store, scope, number); {
			case err == nil && !local && elapsed(began) >= rootGrace/2:
				held, err = root, errTooSlow // If it is still the newest, it was never pruned.
			case !errors.Is(err, storage.ErrNotFound):
				return root, err
			}
			floor = number // If it was pruned since the listing, a newer one exists.
		}
		if !backoff.Wait(ctx, attempt) {
			return nil, err
		}
	}
}

// elapsed also reads the wall clock, since the monotonic one stops while a machine sleeps.
func elapsed(since time.Time) time.Duration {
	return max(time.Since(since), time.Since(since.Round(0)))
}

func newestNumber(ctx context.Context, store storage.Store, scope string) (uint64, error) {
	for after := ""; ; {
		page, err := store.List(ctx, rootPrefix(scope), after, 1)
		if err != nil || len(page) == 0 {
			return 0, err
		}
		if number, ok := parseRootKey(scope, page[0].Key); ok {
			return number, nil
		}
		after = page[0].Key // Some other program's file.
	}
}

func readRoot(ctx context.Context, store storage.Store, scope string, number uint64) (*Root, error) {
	key := rootKey(scope, number)
	data, err := readAll(store.Get(ctx, key, 0, storage.ToEnd))
	if err != nil {
		return nil, err
	}
	root, err := decodeNumbered(data, number)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return root, nil
}

// Fetch is Get for an object that a root reaches. Its absence would be damage, so
// a "not found" counts only if it lasts.
func Fetch(ctx context.Context, store storage.Store, key string, offset, length int64) (io.ReadCloser, error) {
	for attempt := 1; ; attempt++ {
		body, err := store.Get(ctx, key, offset, length)
		if !errors.Is(err, storage.ErrNotFound) || attempt == backoff.Attempts {
			return body, err
		}
		if !backoff.Wait(ctx, attempt) {
			return nil, ctx.Err()
		}
	}
}

func readAll(body io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Read returns a blob's bytes.
func (b Blob) Read(ctx context.Context, store storage.Store, scope string) ([]byte, error) {
	if b.Object.IsZero() {
		return b.Inline, nil
	}
	key := b.Object.Key(scope)
	data, err := readAll(Fetch(ctx, store, key, 0, storage.ToEnd))
	if err != nil {
		return nil, err
	}
	if data, err = unseal(blobMagic, data); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return data, nil
}

// WriteBlob stores the bytes of a Blob whose Object is id.
func WriteBlob(ctx context.Context, store storage.Store, scope string, id ID, data []byte) error {
	return store.Create(ctx, id.Key(scope), func(w io.Writer) error {
		_, err := w.Write(seal(append(head(blobMagic, firstFormat, headSize+len(data)+sumSize), data...)))
		return err
	})
}
