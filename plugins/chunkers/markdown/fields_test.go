package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
)

func TestFrontMatterGivesTypedFields(t *testing.T) {
	want := map[string]string{
		"draft": "true", "n": "9007199254740993", "price": "2.5", "zip": `"007"`, "version": `"3.10"`, "quoted": `"7"`,
		"tags": `["a, b","it's",3]`, "about": `"Two \"lines\""`, "author.name": `"Ann"`, "author.roles": `["x","y"]`, "links.url": `["x"]`,
	}
	for _, front := range []string{
		"---\ntitle: T\ndate: 2026-03-01\ndraft: True # so far\nn: 9007199254740993\nprice: 2.5\nzip: 007\nversion: 3.10\nquoted: '7'\n" +
			"tags: [\"a, b\", it's,\n  3]\nabout: >\n  Two\n  \"lines\"\nauthor:\n  name: Ann\n  roles:\n  - x\n  # no\n  - y\n" +
			"none: ~\nempty:\n$bad: 1\nlinks:\n  - url: x\nlong: " + strings.Repeat("a", maxFieldString+1) + "\n---\n",
		"+++\ntitle = 'T'\ndraft = true\nn = 9007199254740993\nprice = 2.5\nzip = '007'\nversion = \"3.10\"\nquoted = '7'\n" +
			"tags = [\n\"a, b\", # no\n\"it's\", 3,\n]\nabout = '''\nTwo\n\"lines\"'''\n[author]\nname = 'Ann'\nroles = ['x', 'y']\n[[links]]\nurl = 'x'\n+++\n",
	} {
		if got := chunktest.Try(t, chunk, front+"Body.", 254).Fields; !maps.Equal(got, want) {
			t.Errorf("%.20q\ngot  %v\nwant %v", front, got, want)
		}
	}
}

func FuzzFieldsAreJSONWithinTheLimits(f *testing.F) {
	many := ""
	for i := range 2 * maxFields {
		many += fmt.Sprintf("k%d: [1]\n", i)
	}
	f.Add(many, false)
	f.Add("a = '''x\nb = [\"\\", true)
	f.Fuzz(func(t *testing.T, block string, toml bool) {
		for i, field := range readFields(block, toml, false) {
			if i >= maxFields || len(field.name) > maxFieldName || !json.Valid([]byte(field.json)) {
				t.Fatalf("field %d is %q", i, field)
			}
		}
	})
}

func TestAKeyMayHaveSpacesQuotesAndAnyScript(t *testing.T) {
	const page = "---\nlast modified: May\n\"a: b\": c\n作成 者:\tAnn\n---\nBody."
	want := map[string]string{"last modified": `"May"`, "a: b": `"c"`, "作成 者": `"Ann"`}
	if got := chunktest.Try(t, chunk, page, 254).Fields; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestListsWithinAListOfFrontMatterAreFlattened(t *testing.T) {
	deep := func(levels int) string {
		return "a: " + strings.Repeat("[", levels) + "x" + strings.Repeat("]", levels)
	}
	all := []field{{"a", `["x","y","z"]`}}
	for block, want := range map[string][]field{
		"a: [[x, y], z]\n": all, "a:\n  - [x, [y]]\n  - z\n": all, "a:\n  - - x\n    - y\n  - z\n": all, "a = [['x'], ['y', 'z']]\n": all,
		deep(maxListDepth): {{"a", `["x"]`}}, deep(maxListDepth + 1): nil,
	} {
		if got := readFields(block, strings.Contains(block, "="), false); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", block, got, want)
		}
	}
}

func TestNestedAndLongStringsOfFrontMatterBecomeFields(t *testing.T) {
	long := strings.Repeat("a", maxFieldString-2)
	people := []field{{"by.name", `["Ann","Bo, Jr"]`}, {"by.of.town", `["Oslo"]`}, {"seo.note", `"hot"`}}
	for block, want := range map[string][]field{
		"by:\n  - name: Ann\n    of:\n      town:\n        - Oslo\n  - name: Bo, Jr\nseo: {note: hot}\n": people,
		"by: [{name: Ann, of: {town: Oslo}}, {name: 'Bo, Jr'}]\nseo:\n  note: hot\n":                     people,
		"[[by]]\nname = 'Ann'\nof = {town = 'Oslo'}\n[[by]]\nname = 'Bo, Jr'\n[seo]\nnote = 'hot'\n":     people,
		"about: " + long + " very good\n": {{"about", `["` + long + `","very good"]`}},
	} {
		if got := readFields(block, block[0] == '[', false); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", block, got, want)
		}
	}
}
