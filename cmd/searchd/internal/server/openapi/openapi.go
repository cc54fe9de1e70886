// Package openapi holds the description of the HTTP API. It is written as YAML,
// whose anchors spare repetition, and served as JSON. The tests of package server
// hold it to the routes, and to every answer that they see.
package openapi

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var source []byte

// JSON returns the description, with keys in the order of its source. The
// bytes are shared, and must not be changed.
func JSON() ([]byte, error) { return converted() }

var converted = sync.OnceValues(func() ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	return json.MarshalIndent(node{document.Content[0]}, "", "  ")
})

// A node is YAML that is written as JSON.
type node struct{ yaml *yaml.Node }

func (n node) MarshalJSON() ([]byte, error) {
	switch n.yaml.Kind {
	case yaml.AliasNode:
		return node{n.yaml.Alias}.MarshalJSON()
	case yaml.SequenceNode:
		items := []node{}
		for _, item := range n.yaml.Content {
			items = append(items, node{item})
		}
		return json.Marshal(items)
	case yaml.MappingNode:
		text := []byte("{")
		for i, m := range members(nil, n.yaml) {
			value, err := node{m.value}.MarshalJSON()
			if err != nil {
				return nil, err
			}
			if i > 0 {
				text = append(text, ',')
			}
			text = fmt.Appendf(text, "%q:%s", m.key, value)
		}
		return append(text, '}'), nil
	}
	var scalar any
	if err := n.yaml.Decode(&scalar); err != nil {
		return nil, err
	}
	return json.Marshal(scalar)
}

type member struct {
	key   string
	value *yaml.Node
}

// members adds a mapping's members to all, with merge keys expanded. Of two
// with one key, the later gives the value.
func members(all []member, mapping *yaml.Node) []member {
	if mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0].Value, pair[1]
		if key == "<<" {
			all = members(all, value)
		} else if i := slices.IndexFunc(all, func(m member) bool { return m.key == key }); i >= 0 {
			all[i].value = value
		} else {
			all = append(all, member{key, value})
		}
	}
	return all
}
