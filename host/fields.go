package host

import (
	"encoding/json"
	"strings"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/internal/limits"
)

// What readers and chunkers may pass to the import set, besides package limits.
const (
	maxSetKey    = 128
	maxFieldJSON = 2 << 20
)

// takeField reads a call of set that has none of its kind's own keys, and so must be for a field.
// A nil value removes that. take returns the guest's text, if it is within a limit.
func takeField(c *runtime.Call, key string, take func(limit int) string) (name string, value any) {
	if key != runtime.Printable(key) {
		c.Refuse("it set the key %q, which holds a control character or ends in a space", key)
	}
	if name, ok := strings.CutPrefix(key, "field."); ok {
		return name, take(limits.FieldString)
	}
	name, ok := strings.CutPrefix(key, "field_json.")
	if !ok {
		c.Refuse("it set the unknown key %q", key)
	}
	value, ok = decodeField(take(maxFieldJSON))
	if !ok {
		c.Refuse("%s is not a JSON string, number, boolean, null, or array of the first three", key)
	}
	if items, _ := value.([]any); len(items) > limits.FieldItems {
		c.Refuse("it gave the field %q more than %d items", name, limits.FieldItems)
	}
	return name, value
}

func setField(c *runtime.Call, fields *core.Fields, name string, value any) {
	if *fields == nil {
		*fields = core.Fields{}
	}
	(*fields)[name] = value
	if len(*fields) > limits.Fields {
		c.Refuse("it set more than %d fields", limits.Fields)
	}
}

// decodeField reads a field's value, keeping integers exact. It stops one item past the
// limit of an array, since tiny items take many times their length in memory.
func decodeField(text string) (any, bool) {
	if !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	first, err := decoder.Token()
	if err != nil || first == nil {
		return nil, err == nil
	}
	if first != json.Delim('[') {
		return scalar(first)
	}
	items := []any{}
	for decoder.More() && len(items) <= limits.FieldItems {
		token, err := decoder.Token()
		item, ok := scalar(token)
		if err != nil || !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}

func scalar(value any) (any, bool) {
	switch value := value.(type) {
	case string, bool:
		return value, true
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n, true
		}
		f, err := value.Float64()
		return f, err == nil
	}
	return nil, false
}
