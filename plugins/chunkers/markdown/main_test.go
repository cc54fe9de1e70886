package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
	"searchd/plugins/sdk"
)

func describe(result sdk.Result) (lines []string) {
	for _, s := range result.Sections {
		lines = append(lines, fmt.Sprintf("%s | %s | %s", s.ID, strings.Join(append(s.Context, s.Heading), " > "), s.Chunks[0].Text))
	}
	return lines
}

func TestHeadingsBecomeSectionsWithContextAndStableIDs(t *testing.T) {
	const page = "Before.\n\n# The *Guide*\n## Set `up` {#setup}\nOne.\n```sh\n# no heading\n```\n" +
		"#### Deep\nTwo.\n\nSet up\n------\nThree.\n> # quoted\n## Überblick: C++ & Go\n## ???\nFour.\n"
	result := chunktest.CheckRendered(t, chunk, page, 254)
	want := []string{
		"1 |  | Before.",
		"set-up | The Guide > Set up | One.\n# no heading",
		"deep | The Guide > Set up > Deep | Two.",
		"set-up-1 | The Guide > Set up | Three.\nquoted",
		"überblick-c--go | The Guide > Überblick: C++ & Go | Überblick: C++ & Go",
		"section | The Guide > ??? | Four.",
	}
	if got := describe(result); result.Title != "The Guide" || !slices.Equal(got, want) {
		t.Errorf("title %q, sections\n%s", result.Title, strings.Join(got, "\n"))
	}
	from := strings.Index(page, "#### Deep")
	if got, want := result.Sections[2].Location, fmt.Sprintf(`{"from":%d,"to":%d,"line":9}`, from, from+14); got != want {
		t.Errorf("location %s, want %s", got, want)
	}
}

func TestFrontMatterGivesTheTitleAndDateAndIsSkipped(t *testing.T) {
	for _, c := range []struct{ front, title, at string }{
		{"---\ntitle: Plain # note\ndate: 2026-03-01\ntags:\n  - title: no\n---\n", "Plain", "2026-03-01"},
		{"---\ntitle: \"A \\\"b\\\": c\"\ndate: 2026-03-01 09:00:00 +0100\n...\n", `A "b": c`, "2026-03-01T08:00:00Z"},
		{"---\ntitle: T\ndate: March 1, 2026\n---\n", "T", "2026-03-01"},
		{"---\ntitle: T\ndate: 2026-03-01 09:00 CST\n---\n", "T", "2026-03-01"},
		{"---\ntitle: T\ndate: 01/03/2026\n---\n", "T", ""},
		{"---\n# comment\nTitle: 'It''s'\ndate: last week\n---\n", "It's", ""},
		{"---\ntitle: >-\n  Two\n  lines\n---\n", "Two lines", ""},
		{"+++\ntitle = \"TOML\"\ndate = 2026-03-01T09:00:00Z\n[extra]\ntitle = \"no\"\n+++\n", "TOML", "2026-03-01T09:00:00Z"},
		{"---\nlast modified: May.\ntitle: Spaced\n\n---\n", "Spaced", ""},
		{"---\n\"a: b\": c\n'title': Quoted\n\"date\": 2026-03-01\n---\n", "Quoted", "2026-03-01"},
		{"---\nдата создания:\n- вчера\n---\n", "Heading", ""},
		{"+++\n\"my key\" = 1\n+++\n", "Heading", ""},
		{"---\nlayout: post\n---\n", "Heading", ""},
	} {
		result := chunktest.CheckRendered(t, chunk, c.front+"# Heading\nBody.", 254)
		if got := describe(result); result.Title != c.title || result.At != c.at || !slices.Equal(got, []string{"heading | Heading | Body."}) {
			t.Errorf("%q: title %q, at %q, sections %q", c.front, result.Title, result.At, got)
		}
	}
}

func TestTextBetweenRulesIsNotTakenForFrontMatter(t *testing.T) {
	for _, page := range []string{"---\nKeep this: it is prose.\n\n---\n", "---\n\nKeep in mind: tea\n\n---\n", "---\nKeep this: and\nthe next line\n---\n",
		"---\nKeep to https://a.example\n---\n", "---\n- Keep this: an item\n---\n", "---\nKeep: never closed\n", "---\n# Keep\n---\n", "---\ntitle: Keep\n---\n"} {
		if result := chunktest.CheckRendered(t, chunk, page, 254); !strings.Contains(fmt.Sprint(describe(result)), "Keep") {
			t.Errorf("%q gave %q", page, describe(result))
		}
	}
}

func TestAnOverlongHeadingIsCutAndKeptAsText(t *testing.T) {
	for _, size := range []int{600, 3000, 9000} {
		result := chunktest.CheckRendered(t, chunk, "# "+strings.Repeat("é ", size/3)+"last\n## Next\nBody.", 254)
		if s := result.Sections[0]; !strings.HasSuffix(s.Chunks[len(s.Chunks)-1].Text, "last") {
			t.Errorf("a heading of %d bytes lost its end", size)
		}
	}
}

func TestHeadingsBeyondTheLimitOnSectionsStayAsText(t *testing.T) {
	result := chunktest.Try(t, chunk, strings.Repeat("# Same\na b c d e f\n", 60_000)+"# Last\n", 4)
	chunktest.Limits(t, result)
	chunks := result.Sections[len(result.Sections)-1].Chunks
	if !strings.HasSuffix(chunks[len(chunks)-1].Text, "Last") {
		t.Error("the last heading is lost")
	}
}

func TestJumbledMarkupStaysWithinTheLimits(t *testing.T) {
	pieces := append(strings.Split("\n\n\n  \t\f#-=*_~`<>![]()&;:\\\"'/{}?1.aé\x00", ""), "\n# ", "\n# ", "<a ", "<!--", "&#x", "]: ", "](", "|", "\n-|-\n", "[^1]", "[[", "]]", "-->", "<sup>", "<rt>", "<pre>", "<img alt=", " {#", "\n---\n")
	r := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		page := []string{"", "# ", "---\ntitle:", "+++\ndate=2026-01-01"}[r.IntN(4)]
		for range r.IntN(24) {
			page += pieces[r.IntN(len(pieces))]
		}
		chunktest.CheckRendered(t, chunk, page, 1+r.IntN(20))
	}
}

func FuzzAnyPageStaysWithinTheLimits(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, text := range chunktest.Awkward() {
		f.Add(text, uint8(100))
		f.Add("---\ntitle: "+text+"\n---\n# "+text, uint8(250))
	}
	for range 100 {
		f.Add(randomPage(r)+"# "+randomInline(r), uint8(r.Uint32()))
	}
	for page := range shown {
		f.Add(page, uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, maxTokens uint8) {
		if !chunktest.Suits(text) {
			return
		}
		chunktest.CheckRendered(t, chunk, text, 1+int(maxTokens))
		chunktest.CheckRendered(t, func(d *sdk.Document) error { chunkExtracted(d, true); return nil }, text, 1+int(maxTokens))
	})
}

// Only a link, a tag, a reference, a fence or an anchor hides letters.
func FuzzNoLetterIsLost(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		f.Add(randomPage(r) + randomInline(r) + "\n-|-\n" + randomInline(r))
	}
	letters := func(s string) string { return strings.Join(wordsOf(s), "") }
	hiding := strings.NewReplacer("[", "", "<", "", "&", "", "{", "", "`", "", "~", "")
	f.Fuzz(func(t *testing.T, text string) {
		if text = hiding.Replace(text); chunktest.Suits(text) {
			if got := render(text, 0).text.String(); letters(got) != letters(text) {
				t.Errorf("%q gave %q", text, got)
			}
		}
	})
}
