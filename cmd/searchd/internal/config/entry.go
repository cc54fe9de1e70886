package config

import (
	"fmt"
	"maps"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Entry returns the TOML that sets one key for one scope and changes nothing
// else. A scope takes only one [[scopes]] entry, so it repeats the keys of the
// entry that applies now.
func (c *Config) Entry(scope, key string, value any) (string, error) {
	var out strings.Builder
	entry := map[string]any{}
	if rule := c.rule(scope); rule != nil {
		maps.Copy(entry, rule.written)
		delete(entry, "match")
		if rule.match == scope {
			fmt.Fprintf(&out, "# This replaces the entry for %q.\n", scope)
		} else {
			fmt.Fprintf(&out, "# A scope takes one entry, so this repeats the keys of %q.\n", rule.match)
		}
	}
	entry[key] = value
	fmt.Fprintf(&out, "[[scopes]]\nmatch = %q\n", scope)
	err := toml.NewEncoder(&out).SetTablesInline(true).Encode(entry)
	return out.String(), err
}
