package openapi

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"searchd/cmd/searchd/internal/wire"
)

// An object is a JSON object that keeps its keys in order, since API browsers and
// client generators show them so.
type object []member

type member struct {
	key   string
	value any
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

// get returns nil for a key that is absent.
func (o object) get(key string) any {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

// child returns nil unless the key holds an object.
func (o object) child(key string) object {
	child, _ := o.get(key).(object)
	return child
}

// with returns a copy that has the key's value replaced or added.
func (o object) with(key string, value any) object {
	if i := o.index(key); i >= 0 {
		return slices.Concat(o[:i], object{{key, value}}, o[i+1:])
	}
	return slices.Concat(o, object{{key, value}})
}

// patched lays what is written by hand over what is generated. Objects are merged, a
// null removes the generated key, and any other value replaces it.
func (o object) patched(patch object) object {
	for _, m := range patch {
		i := o.index(m.key)
		inner, isObject := m.value.(object)
		switch {
		case i >= 0 && m.value == nil:
			o = slices.Concat(o[:i], o[i+1:])
		case isObject && o.child(m.key) != nil:
			o = o.with(m.key, o.child(m.key).patched(inner))
		default:
			o = o.with(m.key, m.value)
		}
	}
	return o
}

func (o object) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, m := range o {
		if err := enc.WriteToken(jsontext.String(m.key)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, m.value); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// fromYAML expands anchors and merge keys, and gives "!limit Name" its number.
func fromYAML(n *yaml.Node) (value any) {
	switch {
	case n.Kind == yaml.AliasNode:
		return fromYAML(n.Alias)
	case n.Kind == yaml.SequenceNode:
		var items []any
		for _, item := range n.Content {
			items = append(items, fromYAML(item))
		}
		return items
	case n.Kind == yaml.MappingNode:
		o := object{}
		for pair := range slices.Chunk(n.Content, 2) {
			members := object{{pair[0].Value, fromYAML(pair[1])}}
			if pair[0].Value == "<<" {
				members = members.child("<<")
			}
			for _, m := range members {
				o = o.with(m.key, m.value)
			}
		}
		return o
	case n.Tag == "!limit":
		return wire.Limit(n.Value)
	}
	_ = n.Decode(&value) // The parser has accepted the scalar, and any scalar fits.
	return value
}
