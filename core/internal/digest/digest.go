// Package digest hashes structured values, for derived revisions and receipts.
// Every value is framed by its length, so that two sequences of calls give the
// same bytes only for the same values, and the spelling of JSON never counts.
// Sums are stored, so what is fed to the hash must not change.
package digest

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A Hasher takes values until Sum. Writing to a hash cannot fail.
type Hasher struct {
	hash hash.Hash
	w    *bufio.Writer
	sum  [sha256.Size]byte
}

// New returns an empty Hasher.
func New() *Hasher {
	h := sha256.New()
	return &Hasher{hash: h, w: bufio.NewWriterSize(h, 1024)}
}

// Sum returns the first 128 bits of the SHA-256, and empties the Hasher.
func (h *Hasher) Sum() [16]byte {
	_ = h.w.Flush()
	defer h.hash.Reset()
	return [16]byte(h.hash.Sum(h.sum[:0]))
}

// Number adds a number.
func (h *Hasher) Number(n uint64) { _, _ = h.w.Write(binary.AppendUvarint(h.w.AvailableBuffer(), n)) }

// Bytes adds a run of bytes.
func (h *Hasher) Bytes(b []byte) {
	h.Number(uint64(len(b)))
	_, _ = h.w.Write(b)
}

// Strings adds a list of strings.
func (h *Hasher) Strings(list ...string) {
	h.Number(uint64(len(list)))
	for _, s := range list {
		h.Number(uint64(len(s)))
		_, _ = h.w.WriteString(s)
	}
}

// Optional adds a string that may be absent.
func (h *Hasher) Optional(s *string) {
	if s == nil {
		h.Strings()
	} else {
		h.Strings(*s)
	}
}

// Vector adds a list of floats.
func (h *Hasher) Vector(v []float32) {
	h.Number(uint64(len(v)))
	for _, x := range v {
		_, _ = h.w.Write(binary.LittleEndian.AppendUint32(h.w.AvailableBuffer(), math.Float32bits(x)))
	}
}

// JSON adds a valid JSON value, or nil.
func (h *Hasher) JSON(given []byte) {
	var value jsontext.Value
	if len(given) > 0 {
		value = jsontext.Value(given).Clone()
		_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false)) // Large integers stay distinct.
	}
	h.Bytes(value)
}

// Fields adds a map of what Value takes.
func (h *Hasher) Fields(fields map[string]any) {
	h.Number(uint64(len(fields)))
	keys := make([]string, 0, 8)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		h.Strings(key)
		h.Value(fields[key])
	}
}

// Value adds a string, int64, float64 or bool, or a []any of those. 1.0 is the
// same as 1.
func (h *Hasher) Value(value any) {
	switch v := value.(type) {
	case string:
		h.Number('s')
		h.Strings(v)
	case int64:
		h.Number('i')
		h.Number(uint64(v))
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<63 {
			h.Value(int64(v))
			return
		}
		h.Number('f')
		h.Number(math.Float64bits(v))
	case bool:
		if v {
			h.Number('y')
		} else {
			h.Number('n')
		}
	case []any:
		h.Number('a')
		h.Number(uint64(len(v)))
		for _, item := range v {
			h.Value(item)
		}
	}
}
