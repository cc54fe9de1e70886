package config

import (
	"cmp"
	"reflect"
	"strings"
)

// Unreloaded names the tables and variables that differ in next, and that a server
// reads only when it starts. A variable is named in lower case, without "SEARCH_".
func (c *Config) Unreloaded(next *Config) (names []string) {
	nextSettings := next.settings()
	for i, s := range c.settings() {
		if !s.live && !reflect.DeepEqual(s.value.target, nextSettings[i].value.target) {
			names = append(names, cmp.Or(s.key, strings.ToLower(strings.TrimPrefix(s.variable, "SEARCH_"))))
		}
	}
	return names
}
