package catalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// Roots and blobs share one envelope, which every later format will keep:
//
//	magic (4) | format (4) | body | CRC-32C of all before (4)
//
// Fixed-width numbers are little-endian. A root's body is its fields in the
// order of (*coder).root: numbers as varints, random ids in 8 bytes, times in
// Unix milliseconds, and strings and lists after their length. Format 2 adds
// tagged values (tags.go). A blob is the same in both.
const (
	rootMagic = "SDRT"
	blobMagic = "SDBL"
	headSize  = 8
	sumSize   = 4
)

// The formats that this release reads.
const (
	firstFormat = 1
	lastFormat  = 2
)

var (
	// ErrCorrupt marks stored bytes that are damaged or missing.
	ErrCorrupt = errors.New("stored data is damaged")
	// ErrTooNew marks what a later release wrote.
	ErrTooNew = errors.New("written by a newer searchd")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func head(magic string, format uint32, room int) []byte {
	return binary.LittleEndian.AppendUint32(append(make([]byte, 0, room), magic...), format)
}

func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func unseal(magic string, data []byte) ([]byte, error) {
	end := len(data) - sumSize
	if end < headSize || string(data[:len(magic)]) != magic ||
		crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: wrong checksum", ErrCorrupt)
	}
	switch found := formatOf(data); {
	case found > lastFormat:
		return nil, fmt.Errorf("%w: root format %d, and this one reads up to %d", ErrTooNew, found, lastFormat)
	case found < firstFormat:
		return nil, fmt.Errorf("%w: no root format %d exists", ErrCorrupt, found)
	}
	return data[headSize:end], nil
}

func formatOf(data []byte) uint32 { return binary.LittleEndian.Uint32(data[len(rootMagic):]) }

// encode writes the earliest format that holds all of the root.
func (r *Root) encode() []byte {
	for format := uint32(firstFormat); ; format++ {
		c := coder{format: format, data: head(rootMagic, format, 256+28*len(r.Commits)+48*len(r.Segments))}
		c.root(r)
		if !c.leftOutTags {
			return seal(c.data)
		}
	}
}

func decode(data []byte) (*Root, error) {
	body, err := unseal(rootMagic, data)
	if err != nil {
		return nil, err
	}
	r, c := new(Root), coder{format: formatOf(data), data: body, reading: true}
	c.root(r)
	if c.tooNew != nil { // What the tag means may be why the rest does not look valid.
		return nil, c.tooNew
	}
	if c.failed || len(c.data) > 0 || !r.valid() {
		return nil, fmt.Errorf("%w: malformed root", ErrCorrupt)
	}
	return r, nil
}

// decodeNumbered also checks that a root is the one that its key names.
func decodeNumbered(data []byte, number uint64) (*Root, error) {
	root, err := decode(data)
	if err == nil && root.Number != number {
		return nil, fmt.Errorf("%w: it holds root %d", ErrCorrupt, root.Number)
	}
	return root, err
}

// valid checks what the rest of the engine takes for granted.
func (r *Root) valid() bool {
	if r.State > Ended || (r.State == Live) != (r.Ref(Main) != nil) {
		return false
	}
	used := make(map[ID]bool, len(r.Segments))
	for _, s := range r.Segments {
		used[s.ID] = false
	}
	for _, ref := range r.Refs {
		for _, use := range ref.Uses {
			if again, listed := used[use.Segment]; !listed || again {
				return false
			}
			used[use.Segment] = true
		}
		for id := range used {
			used[id] = false
		}
	}
	return len(used) == len(r.Segments)
}

// A coder writes values or reads them, so that the layout is stated once. It
// stores into them only when reading: a committed root is shared.
type coder struct {
	format          uint32
	data            []byte
	reading, failed bool
	// leftOutTags says that the format cannot hold all that was to be written.
	leftOutTags bool
	// tooNew is set by a needed tag that is not known.
	tooNew error
}

func (c *coder) root(r *Root) {
	numbers(c, &r.Number, &r.Epoch, &r.Incarnation, &r.Version, &r.Generation)
	numbers(c, &r.State)
	list(c, &r.Segments, func(s *Segment) {
		c.id(&s.ID)
		numbers(c, &s.Size, &s.Sources, &s.Chunks)
		c.time(&s.EraseBy)
		c.time(&s.IndexAt)
		c.tags(&s.kept, segmentFields(s)...)
	})
	list(c, &r.Refs, c.ref)
	c.reindex(&r.Reindex)
	list(c, &r.Commits, func(commit *Commit) {
		c.random(&commit.ID)
		c.time(&commit.Time)
		numbers(c, &commit.Version)
		numbers(c, &commit.Upserts, &commit.Deletes)
		c.flag(&commit.Promoted)
		list(c, &commit.Others, func(t *RefCounts) {
			numbers(c, &t.Generation)
			numbers(c, &t.Upserts, &t.Deletes)
		})
	})
	list(c, &r.PendingErasures, func(erasure *PendingErasure) {
		numbers(c, &erasure.Root)
		c.time(&erasure.Due)
	})
	list(c, &r.Holds, c.hold)
	c.random(&r.Lineage)
	optional(c, &r.CopiedFrom, func(o *CopySource) {
		c.random(&o.Lineage)
		numbers(c, &o.Version)
		c.random(&o.UserState)
	})
	c.tags(&r.kept, rootFields(r)...)
}

func (c *coder) ref(r *Ref) {
	text(c, &r.Name)
	numbers(c, &r.Generation, &r.Version, &r.Pins.Analysis)
	numbers(c, &r.Floor, &r.Parent)
	numbers(c, &r.Standing)
	c.flag(&r.Tag)
	text(c, &r.From)
	text(c, &r.Pins.Language)
	text(c, &r.Pins.Key)
	text(c, &r.Pins.Embedder)
	if r.Pins.Embedder != "" {
		recipe := &r.Pins.Recipe
		for _, field := range []*string{&recipe.Digest, &recipe.Pooling, &recipe.QueryPrefix, &recipe.DocumentPrefix} {
			text(c, field)
		}
		text(c, &r.Pins.Probes)
	}
	optional(c, &r.Pins.Space, func(s *Space) {
		text(c, &s.Model)
		numbers(c, &s.Dimensions)
		optional(c, &s.Version, func(v *string) { text(c, v) })
	})
	list(c, &r.Uses, func(use *Use) {
		c.id(&use.Segment)
		c.blob(&use.Dead)
	})
	list(c, &r.Left, c.id)
	numbers(c, &r.Mark.Position)
	text(c, &r.Mark.State)
	list(c, &r.Streams, func(s *Stream) {
		c.fixed(s.Name[:])
		numbers(c, &s.Floor)
		list(c, &s.Receipts, func(receipt *Receipt) {
			numbers(c, &receipt.Sequence, &receipt.Version)
			c.fixed(receipt.Content[:])
			c.blob(&receipt.Outcomes)
		})
	})
	c.tags(&r.Pins.kept, pinsFields(&r.Pins)...)
	c.tags(&r.kept)
}

func (c *coder) hold(h *Hold) {
	c.random(&h.ID)
	c.time(&h.Until)
	list(c, &h.Objects, c.id)
}

func (c *coder) reindex(r *Reindex) {
	var keepBranch uint8
	if r.KeepBranch {
		keepBranch = 1
	}
	numbers(c, &r.Stage)
	numbers(c, &r.Generation)
	numbers(c, &keepBranch)
	if c.reading {
		r.KeepBranch = keepBranch != 0
	}
	if r.Stage > Promoted || keepBranch > 1 {
		c.fail()
	}
}

func (c *coder) id(id *ID) {
	numbers(c, &id.Epoch)
	if !id.IsZero() {
		c.random(&id.Nonce)
	}
}

func (c *coder) blob(b *Blob) {
	c.id(&b.Object)
	if b.Object.IsZero() {
		text(c, &b.Inline)
	}
}

func (c *coder) time(t *time.Time) {
	var ms int64
	if !t.IsZero() {
		ms = max(t.UnixMilli(), 1)
	}
	numbers(c, &ms)
	if c.reading && ms != 0 {
		*t = time.UnixMilli(ms)
	}
}

func (c *coder) flag(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	numbers(c, &n)
	if c.reading {
		*b = n != 0
	}
}

func (c *coder) random(n *uint64) {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], *n)
	c.fixed(b[:])
	if c.reading {
		*n = binary.LittleEndian.Uint64(b[:])
	}
}

func (c *coder) fixed(b []byte) {
	switch {
	case !c.reading:
		c.data = append(c.data, b...)
	case len(c.data) < len(b):
		c.fail()
	default:
		c.data = c.data[copy(b, c.data):]
	}
}

// length codes a count of things that each take at least a byte.
func (c *coder) length(n int) int {
	numbers(c, &n)
	if c.reading && n > len(c.data) {
		c.fail()
		return 0
	}
	return n
}

func (c *coder) fail() { c.data, c.failed = nil, true }

func numbers[T ~uint8 | ~uint64 | ~int | ~int64](c *coder, values ...*T) {
	for _, v := range values {
		if !c.reading {
			c.data = binary.AppendUvarint(c.data, uint64(*v))
			continue
		}
		n, size := binary.Uvarint(c.data)
		if size <= 0 || T(n) < 0 || uint64(T(n)) != n {
			c.fail()
			return
		}
		*v, c.data = T(n), c.data[size:]
	}
}

func text[T string | []byte](c *coder, v *T) {
	switch n := c.length(len(*v)); {
	case !c.reading:
		c.data = append(c.data, *v...)
	case n > 0:
		*v, c.data = T(c.data[:n:n]), c.data[n:]
	}
}

func list[T any](c *coder, items *[]T, item func(*T)) {
	for i := range c.length(len(*items)) {
		if c.failed {
			return
		}
		if c.reading {
			*items = append(*items, *new(T))
		}
		item(&(*items)[i])
	}
}

func optional[T any](c *coder, v **T, item func(*T)) {
	present := *v != nil
	c.flag(&present)
	if !present {
		return
	}
	if c.reading {
		*v = new(T)
	}
	item(*v)
}

// VerifyRoot checks the bytes that are stored as a root of that number.
func VerifyRoot(data []byte, number uint64) error {
	_, err := decodeNumbered(data, number)
	return err
}

// IsBlob reports whether an object starts as a blob does.
func IsBlob(data []byte) bool { return bytes.HasPrefix(data, []byte(blobMagic)) }

// VerifyBlob checks the bytes of a stored blob.
func VerifyBlob(data []byte) error {
	_, err := unseal(blobMagic, data)
	return err
}
