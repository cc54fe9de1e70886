package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A setting is one row of a table.
type setting struct {
	// key names the setting in the file, variable in the environment, and flag on
	// the command line. Any may be empty, but a setting with a flag has a variable.
	key, variable, flag string
	// aliases are other spellings of the variable. The first that is set counts.
	aliases []string
	value   binding
	// initial is the default, unless that is the zero value.
	initial any
	// live is set if a change needs no restart of the server.
	live bool
	// digest names the digest that covers the setting, if a cluster's nodes should share it.
	digest string
	// readLast delays the key until the other keys of its table have been read.
	readLast bool
}

// spellings returns the variable, if there is one, and its aliases.
func (s setting) spellings() []string {
	if s.variable == "" {
		return nil
	}
	return append([]string{s.variable}, s.aliases...)
}

// A table is the settings of one TOML table, bound to the fields that hold them.
// What it shows is what the fields held when it was made.
type table []setting

// withInner returns the table and then, depth first, every table within it.
func (t table) withInner() []table {
	tables := []table{t}
	for _, s := range t {
		for _, inner := range s.value.inner {
			tables = append(tables, inner.withInner()...)
		}
	}
	return tables
}

// all returns the rows of the table and then those of every table within it.
func (t table) all() table { return slices.Concat(t.withInner()...) }

// read reads a table of the file, which may have no other keys.
func (t table) read(v value) error {
	err := v.members(func(key string, member value) error {
		i := slices.IndexFunc(t, func(s setting) bool { return s.key == key })
		switch {
		case i < 0 || key == "":
			return t.unknownKey(key)
		case t[i].readLast:
			return nil
		}
		return t[i].value.read(member)
	})
	for _, s := range t {
		if member := v.child(s.key); err == nil && s.readLast && member.v != nil {
			err = member.place(s.value.read(member))
		}
	}
	return err
}

func (t table) unknownKey(key string) error {
	var known []string
	for _, s := range t {
		if s.key != "" {
			known = append(known, s.key)
		}
	}
	slices.Sort(known)
	nearest := slices.MinFunc(known, func(a, b string) int { return editDistance(key, a) - editDistance(key, b) })
	return fmt.Errorf("unknown key; the nearest known key is %q (the keys here: %s)", nearest, strings.Join(known, ", "))
}

// shown returns the table for a TOML encoder, without its empty strings, lists and tables.
func (t table) shown() map[string]any {
	shown := map[string]any{}
	for _, s := range t {
		v := reflect.ValueOf(s.value.shown)
		hasLength := v.Kind() == reflect.String || v.Kind() == reflect.Slice || v.Kind() == reflect.Map
		if s.key != "" && v.IsValid() && (!hasLength || v.Len() > 0) {
			shown[s.key] = s.value.shown
		}
	}
	return shown
}

// digested returns the values of the table's own rows, under the digests that cover them.
func (t table) digested() map[string][]any {
	values := map[string][]any{}
	for _, s := range t {
		if s.digest != "" {
			values[s.digest] = append(values[s.digest], s.value.field().Interface())
		}
	}
	return values
}

// editDistance counts the edits from a key as typed to a known one.
func editDistance(typed, known string) int {
	typed = strings.ToLower(typed)
	row := make([]int, len(known)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(typed) {
		diagonal := row[0]
		row[0]++
		for j := range len(known) {
			if typed[i] != known[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(known)]
}

// hidden stands in the place of a secret.
const hidden = "(hidden)"

// Show returns the settings in effect, in the form of the file and with no secret.
// Those that only a variable can set come first, as comments.
func (c *Config) Show() (string, error) {
	var out bytes.Buffer
	if c.File == "" {
		out.WriteString("# No file was read.\n")
	} else {
		fmt.Fprintf(&out, "# Read from %q.\n", c.File)
	}
	settings := c.settings()
	for _, s := range settings.all() {
		if s.key == "" && s.variable != "" && !s.value.field().IsZero() {
			fmt.Fprintf(&out, "# %s=%q\n", s.variable, fmt.Sprint(s.value.shown))
		}
	}
	out.WriteString("\n")
	err := toml.NewEncoder(&out).Encode(settings.shown())
	return out.String(), err
}

// withoutCredentials hides a URL's user, who may be a token, its password and its
// query. It parses nothing, so a malformed URL loses them too.
func withoutCredentials(text string) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return text
	}
	query := strings.IndexByte(rest, '?')
	switch at := strings.LastIndexByte(rest, '@'); {
	case query >= 0 && at > query:
		rest = hidden
	case query >= 0:
		return withoutCredentials(scheme+"://"+rest[:query]) + "?" + hidden
	case at >= 0:
		rest = hidden + rest[at:]
	}
	return scheme + "://" + rest
}
