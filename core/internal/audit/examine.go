package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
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
		var searched bool
		err := segment.Guard(func() (err error) {
			switch kind := a.kindOf(t, data); {
			case t.number > 0:
				return catalog.VerifyRoot(data, t.number)
			case t.id.IsZero():
				return nil
			case kind == isBlob:
				return catalog.VerifyBlob(data)
			case t.partial:
			case kind == isPack:
				err = a.verifyPack(t.id, data)
			default:
				object.Sighting, searched, err = a.examineSegment(ctx, t, data)
			}
			// Such a copy has only what is in the store, where its segment is searched as a whole.
			searched = searched || err == nil && t.path != "" && a.sizeOf(t) > 0
			return err
		})
		if !searched && a.word != nil {
			err = errors.Join(err, segment.Guard(func() error {
				object.Sighting = a.word.inBytes(data)
				return nil
			}))
		}
		return err
	})
	if errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, segment.ErrCorrupt) {
		if _, gone := os.Stat(t.path); t.path != "" && gone != nil { // A copy loses its name before it loses a block.
			return object, storage.ErrNotFound
		}
		object.Damage, err = redact.Error(err), nil
	}
	return object, err
}

// The kinds of object under a scope's data.
const (
	isSegment = iota // or the head of one
	isPack
	isBlob
)

// kindOf goes by the root if a ref needs the target, and otherwise by how that starts or ends.
func (a *audit) kindOf(t target, data []byte) int {
	needed := t.state == Current && !t.held && !t.id.IsZero()
	switch {
	case needed && a.row(t) != nil:
		return isSegment
	case needed && a.sizeOf(t) > 0, !needed && catalog.IsPack(data):
		return isPack
	case needed || catalog.IsBlob(data):
		return isBlob
	}
	return isSegment
}

// row returns the root's description of a target that is a current segment.
func (a *audit) row(t target) *catalog.Segment {
	if t.state != Current {
		return nil
	}
	return a.root.Segment(t.id)
}

// sizeOf returns that of a target which is a current head or pack, or else 0.
func (a *audit) sizeOf(t target) int64 {
	if t.state != Current {
		return 0
	}
	return a.sizes[t.id]
}

func (a *audit) verifyPack(id catalog.ID, data []byte) error {
	if want := a.sizes[id]; want > 0 && want != int64(len(data)) {
		return fmt.Errorf("%w: it has %d bytes, and the root says %d", catalog.ErrCorrupt, len(data), want)
	}
	return catalog.VerifyPack(id, data)
}

// examineSegment verifies a segment or its head, and reports whether it could decode all that it had to.
func (a *audit) examineSegment(ctx context.Context, t target, data []byte) (_ *Sighting, searched bool, err error) {
	row := a.row(t)
	live, language := roaring.New(), ""
	if err = verifyHead(data, row); err == nil && row != nil {
		live, language, err = a.liveSources(ctx, row)
	}
	if err != nil || a.word == nil {
		return nil, false, err
	}
	s, err := segment.FromBytes(data)
	if errors.Is(err, segment.ErrHasPacks) {
		if row == nil || t.path != "" {
			return nil, false, nil
		}
		return a.searchPacks(ctx, row, language, live)
	} else if err != nil {
		return nil, false, err
	}
	sighting, err := a.search(ctx, s, row, language, live)
	if sighting != nil && t.state == Unknown {
		sighting.Removed = 0
	}
	return sighting, true, err
}

// search looks for the word in a sound segment, whose row is nil if no ref needs it.
func (a *audit) search(ctx context.Context, s *segment.Segment, row *catalog.Segment, language string, live *roaring.Bitmap) (*Sighting, error) {
	found := a.word.inSegment(s, language)
	if onlyInFields := roaring.AndNot(found.inFields, found.elsewhere); row != nil && !row.Patches && !onlyInFields.IsEmpty() {
		replaced, err := a.patchedOver(ctx, s, row, onlyInFields)
		if err != nil {
			return nil, err
		}
		live = roaring.AndNot(live, replaced)
	}
	return found.sighting(s, live), nil
}

// searchPacks looks in a segment as a whole, which settles its packs too. If one of them is
// damaged or gone, each is left to be examined alone.
func (a *audit) searchPacks(ctx context.Context, row *catalog.Segment, language string, live *roaring.Bitmap) (sighting *Sighting, searched bool, err error) {
	s, sound, err := a.mapSegment(ctx, row)
	if s == nil {
		return nil, false, err
	}
	defer s.Release()
	maps.Copy(a.read, sound)
	sighting, err = a.search(ctx, s, row, language, live)
	return sighting, true, err
}

// mapSegment also returns the packs, which it has verified. It returns no segment if an object is
// damaged or gone.
func (a *audit) mapSegment(ctx context.Context, row *catalog.Segment) (*segment.Segment, map[target]Object, error) {
	sound := map[target]Object{}
	s, err := segment.MapFiles(func(object int) (*os.File, error) {
		if object > len(row.Packs) {
			return nil, catalog.ErrCorrupt
		}
		if object == 0 {
			return a.open(ctx, a.stored(row.ID))
		}
		t := a.stored(row.Packs[object-1].ID)
		sound[t] = Object{Name: t.name, State: Current, Size: a.sizes[t.id]}
		file, err := a.open(ctx, t)
		if err != nil {
			return nil, err
		}
		if err := withMapped(file, func(data []byte) error { return segment.Guard(func() error { return a.verifyPack(t.id, data) }) }); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return file, nil
	})
	if writer.IsDamage(err) || errors.Is(err, storage.ErrNotFound) {
		return nil, nil, nil
	}
	return s, sound, err
}

// stored returns the target for an object that a ref needs.
func (a *audit) stored(id catalog.ID) target {
	return target{name: id.Key(a.Scope), state: Current, id: id}
}

// verifyHead checks all of a segment's first object, and that it is what a root's row says, unless that is nil.
func verifyHead(data []byte, row *catalog.Segment) error {
	counts, err := segment.VerifyHead(data)
	if err != nil || row == nil {
		return err
	}
	return cache.Matches(row.Size-row.HeadSize()+int64(len(data)), counts, row)
}

// withBytes maps a target, so that one of any size takes little memory.
func (a *audit) withBytes(ctx context.Context, t target, use func([]byte) error) error {
	file, err := a.open(ctx, t)
	if err != nil {
		return err
	}
	defer file.Close()
	return withMapped(file, use)
}

func withMapped(file *os.File, use func([]byte) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 || !info.Mode().IsRegular() {
		return use(nil)
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map %s: %w", file.Name(), err)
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

// A Verifier reads the objects of one root afresh.
type Verifier struct{ audit audit }

// NewVerifier returns one that is safe for concurrent use.
func NewVerifier(r Request, root *catalog.Root) *Verifier {
	return &Verifier{audit{Request: r, root: root, sizes: root.SegmentObjects()}}
}

// With calls use if an object passes every checksum. The bytes are mapped, so use reads them
// inside segment.Guard.
func (v *Verifier) With(ctx context.Context, id catalog.ID, use func([]byte) error) error {
	a := &v.audit
	t := a.stored(id)
	return a.withBytes(ctx, t, func(data []byte) error {
		err := segment.Guard(func() error {
			switch a.kindOf(t, data) {
			case isBlob:
				return catalog.VerifyBlob(data)
			case isPack:
				return a.verifyPack(id, data)
			}
			return verifyHead(data, a.row(t))
		})
		if err != nil {
			return err
		}
		return use(data)
	})
}
