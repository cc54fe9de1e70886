package segment

import (
	"encoding/binary"
	"math"
	"strings"

	"searchd/core/internal/corrupt"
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
	return string(appendFieldKey(make([]byte, 0, 64), name, value))
}

func appendFieldKey(dst []byte, name string, value any) []byte {
	key := append(append(dst, name...), 0)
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
	return key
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

// FieldSpan returns the bounds of a field's keys: those of scalars lie in
// [from, arrays), and all in [from, to).
func FieldSpan(name string) (from, arrays, to string) {
	return name + "\x00", name + string([]byte{0, kindArray}), name + "\x01"
}

// KindSpan returns the bounds of a field's keys for values of the same kind as
// this one. Integers and floats are one kind.
func KindSpan(name string, value any) (from, to string) {
	kind := FieldKey("", value)[1]
	return name + string([]byte{0, kind}), name + string([]byte{0, kind + 1})
}

// Scalars returns the numbers of the keys of a field's values and elements.
func (x *FieldIndex) Scalars(name string) (from, to int) {
	first, arrays, _ := FieldSpan(name)
	from = x.Keys.Search(first)
	return from, max(from, x.Keys.Search(arrays))
}

// FieldValue undoes FieldKey for a scalar. A whole number that fits an int64
// comes back as one.
func FieldValue(key string) any {
	_, value, _ := strings.Cut(key, "\x00")
	switch {
	case len(value) >= 1 && value[0] == kindString:
		return value[1:]
	case len(value) == 2 && value[0] == kindBool:
		return value[1] != 0
	case len(value) != 11 || value[0] != kindNumber:
		corrupt.Fail("a field's key holds no value")
	}
	bits := binary.BigEndian.Uint64([]byte(value[1:]))
	near, rest := math.Float64frombits(bits&^(1<<63)), int64(binary.BigEndian.Uint16([]byte(value[9:])))-1<<15
	if bits < 1<<63 {
		near = math.Float64frombits(^bits)
	}
	switch {
	case near == 1<<63 && rest < 0:
		return math.MaxInt64 + (rest + 1)
	case near == math.Trunc(near) && near >= -1<<63 && near < 1<<63:
		return int64(near) + rest
	}
	return near
}
