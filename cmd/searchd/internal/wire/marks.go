package wire

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

func appendRanges(b []byte, ranges [][2]int) []byte {
	b = append(b, '[')
	for i, span := range ranges {
		b = appendInt(append(comma(b, i), '['), span[0])
		b = append(appendInt(append(b, ','), span[1]), ']')
	}
	return append(b, ']')
}

func appendMarks(b []byte, m *core.HitMarks) []byte {
	b = appendRanges(append(b, `{"title":`...), m.Title)
	b = appendRanges(append(b, `,"heading":`...), m.Heading)
	b = append(b, `,"fields":{`...)
	for i, name := range slices.Sorted(maps.Keys(m.Fields)) {
		b = appendValueMarks(append(appendString(comma(b, i), name), ':'), m.Fields[name])
	}
	return append(b, "}}"...)
}

func appendValueMarks(b []byte, v core.ValueMarks) []byte {
	if v.Items == nil {
		return appendRanges(b, v.Ranges)
	}
	b = append(b, '[')
	for i, item := range v.Items {
		b = appendRanges(comma(b, i), item)
	}
	return append(b, ']')
}

func marshalValueMarks(enc *jsontext.Encoder, v core.ValueMarks) error {
	return enc.WriteValue(appendValueMarks(enc.AvailableBuffer(), v))
}

// unmarshalValueMarks tells the two forms apart by trying the first, which no array's marks fit.
func unmarshalValueMarks(b []byte, v *core.ValueMarks) error {
	*v = core.ValueMarks{}
	if json.Unmarshal(b, &v.Ranges) == nil {
		return nil
	}
	v.Ranges = nil
	return json.Unmarshal(b, &v.Items)
}
