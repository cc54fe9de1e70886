package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/plugins/internal/chunktest"
	"searchd/plugins/sdk"
)

func describe(result sdk.Result) (lines []string) {
	for _, s := range result.Sections {
		lines = append(lines, fmt.Sprintf("%s | %s | %s", s.ID, strings.Join(append(s.Context, s.Heading), " > "), s.Chunks[0].Text))
	}
	return lines
}

func TestAPageGivesWhatAReaderCameFor(t *testing.T) {
	for page, want := range map[string][]string{
		"<title>T</title><style>p{}</style><nav>no</nav><p>a &amp;\n <b>b</b>c<script>'<p>no'</script><!-- no --><footer>no</footer>": {"1 |  | a & bc"},
		"<p>no</p><h2>no</h2><div role=main><h1>A</h1>one</div><p>no":                                                                 {"a | A | one"},
		"<div class='x navheader'><div>no</div>no</div><p hidden>no<p>one<br>two":                                                     {"1 |  | one\ntwo"},
		"<script src=x /><table><tr><td>a<td>b<tr><td>c</table><pre>x\n  y</pre>":                                                     {"1 |  | a b\nc\n\nx\n  y"},
		"<section id=top><span id=old></span><h1>A<a class=headerlink>¶</a></h1><H2 ID=two>B</H2>b<h2>B</h2>c":                        {"two | A > B | b", "b | A > B | c"},
		"<div id=S><div><h2>A</h2></div>a<div class=note><h3>Note</h3>b</div>c</div>":                                                 {"S | A | a\n\nNote\n\nb\nc"},
		"<h2>A</h2><dl><dt id=m.f>m.f(x)<dd>Does.<dt>plain<dd>Too.</dl>":                                                              {"m.f | A > m.f | m.f(x)\nDoes.\nplain\nToo."},
		"<title>Only</title>": {"1 |  | Only"},
		strings.Repeat("<font>", 2*maxDepth) + "a<script>no</script>b": {"1 |  | ab"},
	} {
		if got := describe(chunktest.Try(t, chunk, page, 254)); !slices.Equal(got, want) {
			t.Errorf("%.200q\ngot  %q\nwant %q", page, got, want)
		}
	}
}

func TestTheTitleLosesTheSitesName(t *testing.T) {
	for page, want := range map[string]string{
		"<title>Tea &mdash; Shop</title><h1>Tea</h1>": "Tea",
		"<title>Green\ntea</title><h1>Shop</h1>":      "Green tea",
		"<svg><title>Icon</title></svg><h1>Tea</h1>":  "Tea",
	} {
		if got := chunktest.Try(t, chunk, page, 254).Title; got != want {
			t.Errorf("%q: got %q, want %q", page, got, want)
		}
	}
}

func TestALocationPointsIntoThePageAsSent(t *testing.T) {
	const page = "<p>One</p>\r\n\r\n<h2>Two</h2>\r\n<p>a &lt; b</p>"
	var at struct{ From, To, Line int }
	if err := json.Unmarshal([]byte(chunktest.Try(t, chunk, page, 254).Sections[1].Location), &at); err != nil {
		t.Fatal(err)
	}
	if got := page[at.From:at.To]; got != "Two</h2>\r\n<p>a &lt; b" || at.Line != 3 {
		t.Errorf("got %q on line %d", got, at.Line)
	}
}

func FuzzAnyPageStaysWithinTheLimits(f *testing.F) {
	f.Add("<h1 id=a>A<dl><dt id=a>b(</h1><main><pre> \n</pre><h2><h3>c&#0;</main>d", uint8(3))
	f.Add("<h1>a<main></h1><dt id=x><pre>\n é</dt></main><main><h2 id=x.2>", uint8(200))
	f.Fuzz(func(t *testing.T, page string, maxTokens uint8) {
		if !utf8.ValidString(page) {
			return
		}
		result := chunktest.Try(t, chunk, page, 1+int(maxTokens))
		chunktest.Limits(t, result)
		for _, s := range result.Sections {
			for _, c := range s.Chunks {
				if c.From > c.To || c.To > len(page) {
					t.Fatalf("a chunk lies at %d to %d of %d", c.From, c.To, len(page))
				}
			}
		}
	})
}
