package segment

import (
	"encoding/binary"
	"math"
	"slices"

	"searchd/core/internal/packed"
)

// The kinds of field value, as stored in keys and records.
const (
	kindBool = iota + 1
	kindNumber
	kindString
	kindArray
	kindInteger // records only: a key does not tell 7 from 7.0
)

// FieldKey returns the key of one value of a field: the name, a zero byte, the
// kind, and the value in a form whose bytes sort as the values do. An array
// has its elements' keys, and one that holds only the kind, so that an empty
// array is still there.
//
// A number is the nearest float64 and then the distance from it, which orders
// integers and floats together without losing a digit.
func FieldKey(name string, value any) string {
	key := append([]byte(name), 0)
	switch v := value.(type) {
	case bool:
		key = append(key, kindBool, boolByte(v))
	case int64:
		near := float64(v)
		// Halved, since the nearest float may be 2^63.
		half := int64(near / 2)
		rest := v - half - half
		if near < 1<<53 && near > -1<<53 {
			rest = 0
		}
		key = appendNumber(key, near, rest)
	case float64:
		key = appendNumber(key, v, 0)
	case string:
		key = append(append(key, kindString), v...)
	default:
		key = append(key, kindArray)
	}
	return string(key)
}

func appendNumber(key []byte, near float64, rest int64) []byte {
	bits := math.Float64bits(near) | 1<<63 // also makes one key of the two zeros
	if near < 0 {
		bits = ^bits
	}
	key = binary.BigEndian.AppendUint64(append(key, kindNumber), bits)
	return binary.BigEndian.AppendUint16(key, uint16(rest+1<<15))
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// A FieldIndex maps the keys of field values to the sources that have them, and
// sources to their keys. Keys are numbered in sorted order.
type FieldIndex struct {
	Keys               packed.Strings
	keyStart, sources  packed.Column
	sourceStart, codes packed.Column
}

// FieldIndex returns the index of the segment's field values.
func (s *Segment) FieldIndex() *FieldIndex {
	return s.lazyFields.get(s, tagFields, func(r *packed.Reader) FieldIndex {
		return FieldIndex{r.Strings(), r.Column(), r.Column(), r.Column(), r.Column()}
	})
}

// Sources appends the sources of the keys in [from, to), ascending within each key.
func (x *FieldIndex) Sources(dst []uint32, from, to int) []uint32 {
	for key := from; key < to; key++ {
		dst = appendSpan(dst, &x.keyStart, &x.sources, key)
	}
	return dst
}

// KeysOf appends a source's keys, ascending.
func (x *FieldIndex) KeysOf(dst []uint32, source uint32) []uint32 {
	return appendSpan(dst, &x.sourceStart, &x.codes, int(source))
}

func appendSpan(dst []uint32, starts, values *packed.Column, i int) []uint32 {
	for from, to := starts.Span(i, values.Len()); from < to; from++ {
		dst = append(dst, uint32(values.At(from)))
	}
	return dst
}

type fieldsWriter struct {
	keys               valueTable
	sourceStart, codes []uint32
}

func (w *fieldsWriter) addSource() { w.sourceStart = append(w.sourceStart, uint32(len(w.codes))) }

// addFields gives the last source its fields.
func (w *fieldsWriter) addFields(fields map[string]any) {
	start := len(w.codes)
	for name, value := range fields {
		w.codes = append(w.codes, code(&w.keys, FieldKey(name, value)))
		items, _ := value.([]any)
		for _, item := range items {
			w.codes = append(w.codes, code(&w.keys, FieldKey(name, item)))
		}
	}
	slices.Sort(w.codes[start:])
	w.codes = w.codes[:start+len(slices.Compact(w.codes[start:]))]
}

func (w *fieldsWriter) append(dst []byte) []byte {
	dst = w.keys.append(dst, w.codes)
	w.addSource()
	keyStart := make([]uint32, len(w.keys.values)+1)
	for _, c := range w.codes {
		keyStart[c+1]++
	}
	for i := range w.keys.values {
		keyStart[i+1] += keyStart[i]
	}
	next, sources := slices.Clone(keyStart), make([]uint32, len(w.codes))
	for source := range len(w.sourceStart) - 1 {
		own := w.codes[w.sourceStart[source]:w.sourceStart[source+1]]
		slices.Sort(own)
		for _, c := range own {
			sources[next[c]] = uint32(source)
			next[c]++
		}
	}
	for _, column := range [][]uint32{keyStart, sources, w.sourceStart, w.codes} {
		dst = packed.AppendColumn(dst, column)
	}
	return dst
}
