package segment

import (
	"encoding/binary"
	"math"
	"strings"

	"searchd/core/internal/corrupt"
)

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
