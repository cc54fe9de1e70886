package config

import (
	"strings"
	"testing"

	"searchd/internal/testkit/frozen"
)

// keysOf asks the reader for the keys of a table, and of the tables in it, by way of
// its refusal of an unknown one. In a path, [] is an entry of a list and * any name.
func keysOf(t *testing.T, path string, wrap func(table string) string) (all []string) {
	write(t, DefaultFile, wrap("unheard_of = 1"))
	_, err := Load(Flags{}, env(nil).lookup)
	if err == nil {
		return nil
	}
	_, known, found := strings.Cut(strings.TrimSuffix(err.Error(), ")"), "unheard_of: unknown key")
	if !found {
		return nil
	}
	_, known, _ = strings.Cut(known, "the keys here: ")
	for key := range strings.SplitSeq(known, ", ") {
		all = append(all, path+key)
		for suffix, form := range map[string]string{".": "{ % }", "[].": "[{ % }]", ".*.": "{ any = { % } }"} {
			all = append(all, keysOf(t, path+key+suffix, func(table string) string { return wrap(key + " = " + strings.Replace(form, "%", table, 1)) })...)
		}
	}
	return all
}

func TestKeysAndVariablesAreAsPromised(t *testing.T) {
	var lines []string
	t.Run("read", func(t *testing.T) {
		inFolder(t, "")
		if _, err := Load(Flags{}, func(name string) (string, bool) { lines = append(lines, name); return "", false }); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, keysOf(t, "", func(table string) string { return table })...)
	})
	frozen.Check(t, "settings", lines)
}
