package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	stdjson "encoding/json"
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

var (
	requestOptions = json.JoinOptions(
		json.Deterministic(true),
		jsontext.PreserveRawStrings(true),
		json.WithMarshalers(json.JoinMarshalers(
			json.MarshalToFunc(marshalUpsert),
			json.MarshalToFunc(marshalSettingsChange),
			json.MarshalToFunc(marshalFields),
			json.MarshalToFunc(func(enc *jsontext.Encoder, f core.Filter) error { return marshalFields(enc, core.Fields(f)) }),
			json.MarshalToFunc(func(enc *jsontext.Encoder, f core.Facet) error {
				return enc.WriteValue(appendFacet(enc.AvailableBuffer(), f))
			}),
			json.MarshalToFunc(func(enc *jsontext.Encoder, s core.FieldStats) error {
				return enc.WriteValue(appendStats(enc.AvailableBuffer(), s))
			}),
			json.MarshalToFunc(marshalSort),
			json.MarshalToFunc(marshalGroup),
			json.MarshalToFunc(marshalRanges),
			json.MarshalToFunc(marshalOpResult),
			json.MarshalToFunc(marshalValueMarks),
			json.MarshalToFunc(func(enc *jsontext.Encoder, n core.Rerank) error {
				if n == core.RerankUsual {
					return enc.WriteToken(jsontext.True)
				}
				return enc.WriteToken(jsontext.Int(int64(n)))
			}),
			json.MarshalToFunc(func(enc *jsontext.Encoder, v core.Vector) error {
				return enc.WriteValue(appendVector(enc.AvailableBuffer(), v))
			}),
		)))
	// Invalid UTF-8 in an answer becomes U+FFFD, so that it does not fail the whole answer.
	answerOptions = json.JoinOptions(requestOptions, jsontext.AllowInvalidUTF8(true))

	unmarshalOptions = json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(unmarshalOpResult),
		json.UnmarshalFunc(unmarshalFacet),
		json.UnmarshalFunc(unmarshalStats),
		json.UnmarshalFunc(unmarshalValueMarks),
		// A source is read strictly: to skip a key would be to lose part of it.
		json.UnmarshalFunc(func(b []byte, u *core.Upsert) error { return DecodeInto(b, u) }),
		json.UnmarshalFunc(func(b []byte, f *core.Fields) error { return DecodeInto(b, f) }),
		json.UnmarshalFunc(func(b []byte, m *stdjson.RawMessage) error {
			if string(b) != "null" {
				*m = bytes.Clone(b)
			}
			return nil
		}),
	))
)

// Marshal returns the HTTP form of any answer, a *core.Error included.
func Marshal(v any) ([]byte, error) { return Append(nil, v) }

// Append appends what Marshal returns.
func Append(dst []byte, v any) ([]byte, error) {
	switch a := v.(type) {
	case core.Status:
		return Append(dst, Status{Status: a})
	case Status:
		if !a.Exists {
			v = struct {
				Exists   bool      `json:"exists"`
				Coverage *Coverage `json:"coverage,omitzero"`
				Indexing *Progress `json:"indexing,omitzero"`
				Skipped  *Skipped  `json:"skipped,omitzero"`
				Served   []string  `json:"served,omitzero"`
			}{false, a.Coverage, a.Indexing, a.Skipped, a.Served}
		}
	case *core.Error:
		v = newErrorBody(a)
	}
	if dst == nil {
		return json.Marshal(v, answerOptions)
	}
	buffer := bytes.NewBuffer(dst)
	err := json.MarshalWrite(buffer, v, answerOptions)
	return buffer.Bytes(), err
}

// EncodedSize returns the length of a part of an answer as JSON, without keeping that.
func EncodedSize(v any) int {
	var size byteCounter
	_ = json.MarshalWrite(&size, v, answerOptions) // Marshal reports what cannot be encoded.
	return int(size)
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// Unmarshal reads an answer into v, skipping the keys that it does not know.
func Unmarshal(body []byte, v any) error {
	return json.Unmarshal(body, v, unmarshalOptions)
}

// MarshalRequest returns the body of a request. A value that JSON cannot carry
// is a core.ErrInvalid, as it would be for the engine.
func MarshalRequest(v any) ([]byte, error) {
	body, err := json.Marshal(v, requestOptions)
	if err == nil {
		return body, nil
	}
	var at jsontext.Pointer
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = e.JSONPointer
	} else if e, ok := errors.AsType[*json.SemanticError](err); ok {
		at = e.JSONPointer
	}
	var path string
	for key := range at.Tokens() {
		if _, err := strconv.Atoi(key); err == nil {
			path += "[" + key + "]"
		} else {
			path = withKey(path, key)
		}
	}
	if e, ok := errors.AsType[*core.Error](err); ok {
		return nil, e
	}
	return nil, Errorf(core.ErrInvalid, "%s: cannot be sent as JSON; text must be UTF-8, numbers finite and a location valid JSON", path)
}

func marshalUpsert(enc *jsontext.Encoder, u core.Upsert) error {
	if !u.WordsOnly {
		return errors.ErrUnsupported // The library then writes it by its tags.
	}
	if u.Space != nil {
		return Errorf(core.ErrInvalid, "space: cannot be given for a words-only source; leave one of them out")
	}
	type plain core.Upsert
	return json.MarshalEncode(enc, struct {
		plain
		Space *core.Space `json:"space"`
	}{plain: plain(u)})
}

func appendVector(dst []byte, v core.Vector) []byte {
	packed := make([]byte, 0, 4*len(v))
	for _, f := range v {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(f))
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), packed), '"')
}

func marshalFields(enc *jsontext.Encoder, fields core.Fields) error {
	marked := make(map[string]any, len(fields))
	for name, v := range fields {
		marked[name] = keepFloats(v)
	}
	return json.MarshalEncode(enc, marked)
}

// keepFloats writes a field's whole floats with a decimal point, so that they are read back as floats.
func keepFloats(v any) any {
	switch v := v.(type) {
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return jsontext.Value(appendFieldFloat(nil, v))
		}
	case map[string]any:
		return core.Filter(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = keepFloats(item)
		}
		return items
	}
	return v
}

func marshalOpResult(enc *jsontext.Encoder, r core.OpResult) error {
	switch {
	case r.Upsert != nil:
		return json.MarshalEncode(enc, r.Upsert)
	case r.Patch != nil:
		return json.MarshalEncode(enc, r.Patch)
	}
	return json.MarshalEncode(enc, r.Delete)
}

func unmarshalOpResult(b []byte, r *core.OpResult) error {
	var either struct {
		core.UpsertResult
		Deleted *bool `json:"deleted"`
		Patched *bool `json:"patched"`
		Count   *int  `json:"count"`
	}
	if err := json.Unmarshal(b, &either); err != nil {
		return err
	}
	switch {
	case either.Patched != nil:
		r.Patch = new(core.PatchResult)
		return json.Unmarshal(b, r.Patch)
	case either.Deleted != nil:
		r.Delete = &core.DeleteResult{Source: either.Source, Deleted: *either.Deleted, Count: either.Count}
	default:
		r.Upsert = &either.UpsertResult
	}
	return nil
}

// unmarshalFacet keeps every digit of an integer.
func unmarshalFacet(b []byte, f *core.Facet) error {
	return read(b, nil, func(r *reader) {
		for key := range r.members() {
			switch string(key) {
			case "value":
				f.Value = r.scalar("a string, a number or a boolean")
			case "count":
				f.Count = int(r.integer(0, 1<<62))
			default:
				r.raw()
			}
		}
	})
}
