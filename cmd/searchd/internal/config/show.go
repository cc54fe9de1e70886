package config

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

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
