package wire

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// AppendAnswer appends what Marshal gives for a search's answer, without
// reflection or allocation.
func AppendAnswer(b []byte, a *core.Answer) []byte {
	b = append(b, `{"results":[`...)
	for i := range a.Results {
		b = appendHit(comma(b, i), &a.Results[i])
	}
	b = appendNumbers(appendCounts(append(b, ']'), a), a)
	if a.PendingVectors > 0 {
		b = appendInt(append(b, `,"pending_vectors":`...), a.PendingVectors)
	}
	b = strconv.AppendUint(append(b, `,"version":`...), a.Version, 10)
	if a.IndexedThrough != nil {
		b = strconv.AppendUint(append(b, `,"indexed_through":`...), *a.IndexedThrough, 10)
	}
	b = strconv.AppendInt(append(b, `,"took_us":`...), a.TookUS, 10)
	return append(b, '}')
}

// appendCounts appends an answer's total and facets, where it has them.
func appendCounts(b []byte, a *core.Answer) []byte {
	if a.Total != nil {
		b = appendInt(append(b, `,"total":`...), *a.Total)
	}
	if a.Facets == nil {
		return b
	}
	names := make([]string, 0, 64)
	for name := range a.Facets {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, `,"facets":{`...)
	for i, name := range names {
		b = append(appendString(comma(b, i), name), ":["...)
		for j, facet := range a.Facets[name] {
			b = appendFacet(comma(b, j), facet)
		}
		b = append(b, ']')
	}
	return append(b, '}')
}

func appendFacet(b []byte, f core.Facet) []byte {
	b = appendField(append(b, `{"value":`...), f.Value)
	return append(appendInt(append(b, `,"count":`...), f.Count), '}')
}

func appendHit(b []byte, h *core.Hit) []byte {
	b = appendInt(append(b, `{"rank":`...), h.Rank)
	if h.Scope != "" {
		b = appendString(append(b, `,"scope":`...), h.Scope)
	}
	b = appendString(append(b, `,"source":`...), h.Source)
	b = appendString(append(b, `,"section":`...), h.Section)
	b = appendString(append(b, `,"revision":`...), h.Revision)
	b = appendString(append(b, `,"title":`...), h.Title)
	b = appendNullable(append(b, `,"heading":`...), h.Heading)
	b = appendStrings(append(b, `,"context":`...), h.Context)
	b = appendNullable(append(b, `,"at":`...), h.At)
	b = append(b, `,"location":`...)
	if len(h.Location) == 0 {
		b = append(b, "null"...)
	} else {
		b = append(b, h.Location...)
	}
	b = appendString(append(b, `,"snippet":`...), h.Snippet)
	b = appendFloat(append(b, `,"score":`...), h.Score)
	b = appendStrings(append(b, `,"signals":`...), h.Signals)

	if h.Chunk != nil {
		b = appendInt(append(b, `,"chunk":`...), *h.Chunk)
	}
	if h.Before != nil {
		b = appendStrings(append(b, `,"before":`...), h.Before)
	}
	if h.After != nil {
		b = appendStrings(append(b, `,"after":`...), h.After)
	}
	if h.Text != nil {
		b = appendString(append(b, `,"text":`...), *h.Text)
	}
	if h.Fields != nil {
		b = appendFields(append(b, `,"fields":`...), h.Fields)
	}
	if h.Highlights != nil {
		b = appendRanges(append(b, `,"highlights":`...), h.Highlights)
	}
	if h.Marks != nil {
		b = appendMarks(append(b, `,"marks":`...), h.Marks)
	}
	if h.Scores != nil {
		b = appendScores(append(b, `,"scores":`...), h.Scores)
	}
	if h.Explain != nil {
		b = appendExplanation(append(b, `,"explain":`...), h.Explain)
	}
	return append(b, '}')
}

func appendScores(b []byte, s *core.Scores) []byte {
	b = append(b, '{')
	written := 0
	if s.Lexical != nil {
		b = appendFloat(append(b, `"lexical":`...), *s.Lexical)
		written++
	}
	if s.Semantic != nil {
		b = appendFloat(append(comma(b, written), `"semantic":`...), *s.Semantic)
		written++
	}
	if s.Rerank != nil {
		b = appendFloat(append(comma(b, written), `"rerank":`...), *s.Rerank)
	}
	return append(b, '}')
}

// appendExplanation uses reflection, unlike the rest, since few searches ask for one.
func appendExplanation(b []byte, e *core.Explanation) []byte {
	text, err := Marshal(e)
	if err != nil { // a number that is not finite
		return append(b, "null"...)
	}
	return append(b, text...)
}

func appendFields(b []byte, fields core.Fields) []byte { return appendObject(b, fields, appendField) }

// appendObject writes a map in the order of its keys.
func appendObject[V any](b []byte, object map[string]V, appendValue func([]byte, V) []byte) []byte {
	names := make([]string, 0, 64)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		b = appendValue(append(appendString(comma(b, i), name), ':'), object[name])
	}
	return append(b, '}')
}

func appendField(b []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return appendString(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case int:
		return appendInt(b, v)
	case float64:
		return appendFieldFloat(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			b = appendField(comma(b, i), item)
		}
		return append(b, ']')
	}
	return append(b, "null"...)
}

// comma appends a comma before every item but the first.
func comma(b []byte, index int) []byte {
	if index > 0 {
		return append(b, ',')
	}
	return b
}

func appendInt(b []byte, n int) []byte { return strconv.AppendInt(b, int64(n), 10) }

func appendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // Its only error says that it wrote U+FFFD for invalid UTF-8.
	return b
}

func appendNullable(b []byte, s *string) []byte {
	if s == nil {
		return append(b, "null"...)
	}
	return appendString(b, *s)
}

func appendStrings[S ~string](b []byte, all []S) []byte {
	b = append(b, '[')
	for i, s := range all {
		b = appendString(comma(b, i), string(s))
	}
	return append(b, ']')
}

// appendFloat writes the shortest digits that read back as f, with an exponent
// where JavaScript uses one.
func appendFloat(b []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case size == 0 || 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	case math.IsInf(f, 0) || math.IsNaN(f):
		return append(b, "null"...)
	}
	b = strconv.AppendFloat(b, f, 'e', -1, 64)
	if last := len(b) - 1; b[last-2] == '-' && b[last-1] == '0' {
		return append(b[:last-1], b[last]) // e-07 is written e-7
	}
	return b
}

// appendFieldFloat writes 2 as 2.0, which no reader takes for an integer.
func appendFieldFloat(b []byte, f float64) []byte {
	start := len(b)
	b = appendFloat(b, f)
	if !bytes.ContainsAny(b[start:], ".en") {
		b = append(b, ".0"...)
	}
	return b
}
