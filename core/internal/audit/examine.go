package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sys/unix"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/redact"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// examine reads one target. One that is gone gives storage.ErrNotFound.
func (a *audit) examine(ctx context.Context, t target) (Object, error) {
	object := Object{Name: t.name, State: t.state}
	err := a.withBytes(ctx, t, func(data []byte) error {
		object.Size = int64(len(data))
		var decoded bool
		err := segment.Guard(func() (err error) {
			switch {
			case t.number > 0:
				return catalog.VerifyRoot(data, t.number)
			case t.id.IsZero():
				return nil
			case a.isBlob(t, data):
				return catalog.VerifyBlob(data)
			}
			object.Sighting, err = a.examineSegment(ctx, t, data)
			decoded = err == nil
			return err
		})
		if !decoded && a.word != nil {
			err = errors.Join(err, segment.Guard(func() error {
				object.Sighting = a.word.inBytes(data)
				return nil
			}))
		}
		return err
	})
	if errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, segment.ErrCorrupt) {
		object.Damage, err = redact.Error(err), nil
	}
	return object, err
}

// isBlob tells a blob from a segment: by the root if a ref needs the target, and otherwise
// by how it starts.
func (a *audit) isBlob(t target, data []byte) bool {
	if t.state == Current && !t.held {
		return a.row(t) == nil
	}
	return catalog.IsBlob(data)
}

// row returns the root's description of a target that is a current segment.
func (a *audit) row(t target) *catalog.Segment {
	if t.state != Current {
		return nil
	}
	return a.root.Segment(t.id)
}

func (a *audit) examineSegment(ctx context.Context, t target, data []byte) (*Sighting, error) {
	row := a.row(t)
	s, err := openVerified(data, row)
	live, language := roaring.New(), ""
	if err == nil && row != nil {
		live, language, err = a.liveSources(ctx, row)
	}
	if err != nil || a.word == nil {
		return nil, err
	}
	sighting := a.word.inSegment(s, language, live)
	if sighting != nil && t.state == Unknown {
		sighting.Removed = 0
	}
	return sighting, nil
}

// openVerified checks all of a segment, and that it is what a root's row says, unless that is nil.
func openVerified(data []byte, row *catalog.Segment) (*segment.Segment, error) {
	s, err := segment.FromBytes(data)
	if err == nil {
		err = s.Verify()
	}
	if err == nil && row != nil {
		err = cache.Matches(s, row)
	}
	return s, err
}

// liveSources returns the ordinals that any ref has live in a segment, and the
// language of its terms.
func (a *audit) liveSources(ctx context.Context, row *catalog.Segment) (live *roaring.Bitmap, language string, err error) {
	live = roaring.New()
	for _, ref := range a.root.Refs {
		for _, use := range ref.Uses {
			if use.Segment != row.ID {
				continue
			}
			dead, err := writer.ReadDead(ctx, a.Store, a.Scope, row, use.Dead)
			if errors.Is(err, storage.ErrNotFound) {
				err = cmp.Or(a.confirmLoss(ctx, target{state: Current, id: use.Dead.Object}), fmt.Errorf("%w: the blob of its deletes is missing", catalog.ErrCorrupt))
			}
			if err != nil {
				return nil, "", err
			}
			if dead == nil {
				dead = roaring.New()
			}
			live.Or(roaring.Flip(dead, 0, uint64(row.Sources)))
			language = ref.Pins.Language
		}
	}
	return live, language, nil
}

// withBytes maps a target, so that one of any size takes little memory.
func (a *audit) withBytes(ctx context.Context, t target, use func([]byte) error) error {
	file, err := a.open(ctx, t)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 || !info.Mode().IsRegular() {
		return use(nil)
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map %s: %w", t.name, err)
	}
	defer unix.Munmap(data) //nolint:errcheck // It fails only for what is not mapped.
	return use(data)
}

// open returns a target's file, or a fresh download of it.
func (a *audit) open(ctx context.Context, t target) (*os.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if local, ok := a.Store.(storage.Local); ok && t.path == "" {
		t.path = local.Path(t.name)
	}
	if t.path != "" {
		file, err := os.Open(t.path)
		if errors.Is(err, fs.ErrNotExist) {
			err = storage.ErrNotFound
		}
		return file, err
	}
	body, err := a.get(ctx, t)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	file, err := a.Cache.Scratch()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(file, body); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// get believes "not found" at once only where it is expected, as of a collected orphan.
func (a *audit) get(ctx context.Context, t target) (io.ReadCloser, error) {
	if t.required() {
		return catalog.Fetch(ctx, a.Store, t.name, 0, storage.ToEnd)
	}
	return a.Store.Get(ctx, t.name, 0, storage.ToEnd)
}

// Open returns the file of a stored object, or a fresh download of it, whatever it holds.
func Open(ctx context.Context, r Request, id catalog.ID) (*os.File, error) {
	return (&audit{Request: r}).open(ctx, target{name: id.Key(r.Scope)})
}

// WithVerified reads one object of a root afresh, and calls use if it passes every
// checksum. The bytes are mapped, so use reads them inside segment.Guard.
func WithVerified(ctx context.Context, r Request, root *catalog.Root, id catalog.ID, use func([]byte) error) error {
	return (&audit{Request: r}).withBytes(ctx, target{name: id.Key(r.Scope), state: Current, id: id}, func(data []byte) error {
		err := segment.Guard(func() error {
			row := root.Segment(id)
			if row == nil {
				return catalog.VerifyBlob(data)
			}
			_, err := openVerified(data, row)
			return err
		})
		if err != nil {
			return err
		}
		return use(data)
	})
}
