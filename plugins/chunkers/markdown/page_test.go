package main

import (
	"encoding/json"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
)

// shown maps Markdown to the text that a reader sees of it.
var shown = map[string]string{
	"# Tea <img alt=Logo src=x> <!-- omit in toc -->": "Logo",
	"## Pruning ##": "Pruning",
	"The **K**ettle, *un*done, __very__ ~~old~~ ==new==":     "The Kettle, undone, very old new",
	"snake_case_name, 2*3, 2*3*4, 2**8, a * b, a==b or c==d": "snake_case_name, 2*3, 2*3*4, 2**8, a * b, a==b or c==d",
	"**重要：**这是": "重要：这是",
	"cr&egrave;me &#233;&#xE9; &Lstrok;&NotEqualTilde; mar&shy;ma&nbsp;x": "crème éé Ł≂̸ marma x",
	"AT&T &copyright; &nope; &; ?a=1&copy=2":                              "AT&T &copyright; &nope; &; ?a=1&copy=2",
	"\\*a\\* C:\\dir one\\\ntwo":                                          "*a* C:\\dir one\ntwo",
	"`*a* &amp; <b>` and `` ` `` and ` alone":                             "*a* &amp; <b> and ` and ` alone",

	"See [the *guide*](https://a.example/x_(y) \"Tip\").":        "See the guide.",
	"[![Build](b.svg)](u)[![Docs](d.svg)](v)":                    "Build Docs",
	"[a][x], [X][], [x], [y], m[0][1]\n\n[x]: /url 'title'":      "a, X, x, [y], m[0][1]",
	"<https://a.example/b_c_> <ann@a.example> http://b.example":  "https://a.example/b_c_ ann@a.example http://b.example",
	"Assam[^2] tea[^n]s [^a-z]\n\n[^n]: In *India*.\n\n    Wet.": "Assam tea s [^a-z]\n\nIn India.\n\nWet.",
	"Assam[2](#n2) and Java[3]\n\n[3]: /url":                     "Assam 2 and Java 3",
	"[[Green tea]], ![[pot.png]], [[Oolong|that]] one":           "Green tea, pot.png, that one\nOolong",
	"[[1]](#n) [[ -f x ]]":                                       "[1] [[ -f x ]]",

	"<b>K</b>ettle<br>on <img src=x ALT='the &amp; hob'> <kbd>now</kbd>": "Kettle\non the & hob now",
	"Vec<T> and <your name> but <Tab id=1>a</Tab><Icon/>":                "Vec<T> and <your name> but a",
	"<div>\n  <p>a&lt;b</p><script>\nno()\n</script>*c*</div>":           "a<b\n*c*",
	"<style>\n\np {}\n</style>\n\na <!-- to *do* --> b<?no?>":            "a to do b",
	"<pre>\na\n  b\n</pre>": "a\n  b",
	"Assam<sup>2</sup>, Java<sup>[3](#n)</sup>, 1<sup>st</sup>, H<sub>2</sub>O": "Assam 2, Java 3, 1st, H2O",
	"<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</ruby>へ":                    "東京へ\nとうきょう",

	"```go\n# *a*\n\n\tb\n```\nc":                              "# *a*\n\n\tb\nc",
	"~~~js title=a.js\nb":                                      "title=a.js\nb",
	"- a\n  ```\n  if *b*:\n    c\n  ```":                      "a\nif *b*:\n  c",
	"a\n\n    *b*\n      c":                                    "a\n\n*b*\n  c",
	"> [!NOTE]\n> a *b\n> c*\n>\n> > ## d":                     "NOTE\na b\nc\n\nd",
	"* a\n  + [ ] b\n    c\n- [x] d\n\n7. e\n***\nf":           "a\nb\nc\nd\n\n7. e\n\nf",
	"a | b\n\nc\n| d | e |\n|---|:-:|\n| `f\\|g` | *h* |\ni|j": "a | b\n\nc\nd e\nf|g h\ni j",
}

func TestChunksShowTextAndNotMarks(t *testing.T) {
	for page, want := range shown {
		sections := chunktest.CheckRendered(t, chunk, page, 254).Sections
		if got := sections[0].Chunks[0].Text; got != want {
			t.Errorf("%q\ngot  %q\nwant %q", page, got, want)
		}
	}
}

func TestAPageThatShowsNothingGivesWhatItHas(t *testing.T) {
	for page, want := range map[string]string{"---\ntitle: Tea\n---\n": "title: Tea", "[tea]: https://a.example\n": "[tea]: https://a.example"} {
		if got := chunktest.CheckRendered(t, chunk, page, 254).Sections[0].Chunks[0].Text; got != want {
			t.Errorf("%q gave %q", page, got)
		}
	}
}

func TestALocationIncludesTheMarksAroundItsText(t *testing.T) {
	parts := []string{"> **a** [b](/url)", "## *One*\n```\nc\n```", "Two\n---\n- `d`", "# Three #", "# Four\n| e |\n|---|\n| f |"}
	page := strings.Join(parts, "\n\n") + "\n"
	for i, s := range chunktest.Try(t, chunk, page, 254).Sections {
		var at struct{ From, To int }
		if err := json.Unmarshal([]byte(s.Location), &at); err != nil {
			t.Fatal(err)
		}
		if got := page[at.From:at.To]; got != parts[i] {
			t.Errorf("got %q, want %q", got, parts[i])
		}
	}
}

// Work that grew with the square of these would outlast the test's deadline.
func TestMarksThatNeverEndLoseNoWords(t *testing.T) {
	for _, piece := range []string{"*a _b ", "a* ", "[", "[a](", "[a](<", "[a](b '", "\\`` ", "<a b='", "<!-- ", "<script x=1> ", "<x ", "[[a", "[^", "&a", "]", "a\n"} {
		text := render("a "+strings.Repeat(piece, 1<<20/len(piece))+" last\n\n[b]: c", 0).text.String()
		if !strings.HasSuffix(text, "last") {
			t.Errorf("after many of %q, the text ends in %q", piece, text[len(text)-4:])
		}
	}
}
