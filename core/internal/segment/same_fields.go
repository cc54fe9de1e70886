package segment

import "slices"

// SameValue reports whether two values of fields are equal, as 7 and 7.0 are. Either may be nil.
func SameValue(a, b any) bool {
	items, isArray := a.([]any)
	others, isAlsoArray := b.([]any)
	if isArray || isAlsoArray {
		return isArray && isAlsoArray && slices.EqualFunc(items, others, SameValue)
	}
	return a == b || isNumber(a) && isNumber(b) && FieldKey("", a) == FieldKey("", b)
}

func isNumber(value any) bool {
	switch value.(type) {
	case int64, float64:
		return true
	}
	return false
}

// HasFields reports whether a source has these fields, and with only, no others. It reads the
// index and no text, and so is not sure of a match if any of them is an array.
func (s *Segment) HasFields(source uint32, fields map[string]any, only bool) (same, sure bool) {
	if len(fields) == 0 && !only {
		return true, true
	}
	var buffer [16]uint32
	var scratch [64]byte
	s, source = s.current(source)
	index := s.FieldIndex()
	keys, sure := index.KeysOf(buffer[:0], source), true
	for name, value := range fields {
		key := appendFieldKey(scratch[:0], name, value)
		if !slices.ContainsFunc(keys, func(k uint32) bool { return string(index.Keys.At(int(k))) == string(key) }) {
			return false, true
		}
		_, isArray := value.([]any)
		sure = sure && !isArray && !index.isArray(keys, name)
	}
	return !only || !sure || len(keys) == len(fields), sure
}

// isArray reports whether some keys show an array for a field.
func (x *FieldIndex) isArray(keys []uint32, name string) bool {
	return slices.ContainsFunc(keys, func(k uint32) bool {
		key := x.Keys.At(int(k))
		return len(key) == len(name)+2 && string(key[:len(name)]) == name && key[len(name)] == 0 && key[len(name)+1] == kindArray
	})
}
