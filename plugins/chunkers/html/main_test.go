package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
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
		"<title>Only</title>": nil,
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

func TestJumbledTagsStayWithinTheLimits(t *testing.T) {
	pieces := []string{"word", "2", " ", "\n", "東", "&shy;", "<img alt=b>", "<meta name=description content=c>", "<a href=#n>", "<span class=footnote>", "<dt id=d>", "<br>"}
	for name := range strings.FieldsSeq("a span sup ruby rt rp rtc h1 h2 dt p pre main nav noscript") {
		pieces = append(pieces, "<"+name+">", "</"+name+">")
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		page := ""
		for range r.IntN(16) {
			page += pieces[r.IntN(len(pieces))]
		}
		chunktest.CheckRendered(t, chunk, page, 1+r.IntN(20))
	}
}

func FuzzAnyPageStaysWithinTheLimits(f *testing.F) {
	f.Add("<h1 id=a>A<dl><dt id=a>b(</h1><main><pre> \n</pre><h2><h3>c&#0;</main>d", uint8(3))
	f.Add("<h1>a<main></h1><dt id=x><pre>\n é</dt></main><main><h2 id=x.2>", uint8(200))
	f.Add("a<meta name=description content=b><sup>1<h2><ruby>c<rt>d</h2><img alt=e><a href=#f><sup>2</a><noscript>", uint8(9))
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

// textOf returns all the chunks of a page.
func textOf(t *testing.T, page string) string {
	var texts []string
	for _, s := range chunktest.Try(t, chunk, page, 254).Sections {
		for _, c := range s.Chunks {
			texts = append(texts, c.Text)
		}
	}
	return strings.Join(texts, " / ")
}

func checkTexts(t *testing.T, cases map[string]string) {
	t.Helper()
	for page, want := range cases {
		if got := textOf(t, page); got != want {
			t.Errorf("%q\ngot  %q\nwant %q", page, got, want)
		}
	}
}

func TestANotesMarkIsNoPartOfAWord(t *testing.T) {
	checkTexts(t, map[string]string{
		`in Assam<sup><a href="#n2">2</a></sup> on`:                             "in Assam on",
		`in Assam<a href="#n2"><sup>2</sup></a>, on`:                            "in Assam, on",
		`Assam<sup class=reference><a href=#c><span>[</span>b]</a></sup>tea`:    "Assam tea",
		`Assam<a role=doc-noteref href=notes.html>12</a>.`:                      "Assam.",
		`Assam<a epub:type=noteref>iv</a>.`:                                     "Assam.",
		`Assam<span class="footnote-ref">3</span> tea`:                          "Assam tea",
		`Assam<span class=sidenote>In India</span>tea`:                          "Assam In India tea",
		`Assam<sup><a href=/help>citation needed</a></sup>`:                     "Assam citation needed",
		`Assam<a href="#n">2</a>, <a href="#k">K</a>ettle`:                      "Assam 2, Kettle",
		`<a href="#tea">Assam<sup>2</sup></a>`:                                  "Assam 2",
		`Assam<sup>2</sup>, Java<sup>a</sup>, Kenya<sup>1,2</sup>`:              "Assam 2, Java a, Kenya 1,2",
		`in 1990<sup>3</sup> and 1991.<sup>4</sup> Acme<sup>TM</sup>`:           "in 1990 3 and 1991. 4 Acme TM",
		`Search<sup>beta</sup> Exc<sup>mo</sup> [<a role=doc-backlink>1</a>]`:   "Search beta Excmo [1]",
		`<sup>1</sup>In the beginning`:                                          "1 In the beginning",
		`Assam<span style="vertical-align: super">2</span>`:                     "Assam 2",
		`1<sup>st</sup> M<sup>me</sup> XIX<sup>e</sup> H<sub>2</sub>O km<sup>2`: "1st Mme XIXe H2O km2",
		`<h1>Assam<sup><a href=#n>1</a></sup></h1>`:                             "Assam",
		`<span class=footnote><h2>1</h2></span>`:                                "1",
	})
}

func TestRubyLeavesItsWordsWholeAndItsReadingsAfterTheLine(t *testing.T) {
	checkTexts(t, map[string]string{
		"<p><ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>へ<ruby>行<rt>い</rt></ruby>く<p>次":       "東京へ行く\nとうきょう い\n\n次",
		"<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp></ruby><ruby>京<rp>(<rt>きょう<rp>)</ruby>へ": "東京へ\nとうきょう",
		"<ruby><rb>東<rb>京<rt>とう<rt>きょう<rtc>Tokyo</ruby>へ":                               "東京へ\nとうきょう Tokyo",
		"<ruby>\n 東<rt>とう</rt>\n 京<rt>きょう</rt>\n</ruby>へ":                               "東京へ\nとうきょう",
		"<p><ruby>東<rt>とう<p>次": "東\nとう\n\n次",
	})
}

func TestAHeadingIsNamedWithoutItsReadingsAndIcons(t *testing.T) {
	for page, want := range map[string]string{
		"<h1><ruby>東<rt>とう</rt></ruby>京</h1>a": "東京 | 東京 | とう\n\na",
		"<h1><img alt=Logo>Tea</h1>a":          "tea | Tea | Logo\n\na",
		"<h1><img alt='Tea shop'></h1>a":       "tea-shop | Tea shop | a",
	} {
		if got := describe(chunktest.Try(t, chunk, page, 254)); !slices.Equal(got, []string{want}) {
			t.Errorf("%q\ngot  %q\nwant %q", page, got, want)
		}
	}
}

func TestAPageThatTheFiltersWouldEmptyGivesTheTextThatItHas(t *testing.T) {
	checkTexts(t, map[string]string{
		"<title>T</title><nav>no</nav><main id=app></main><p>Jam":                      "Jam",
		"<p>Jam<div role=main>&nbsp;<script>no</script></div>":                         "Jam\n\n\u00a0",
		"<main>Loading…</main><p>Jam":                                                  "Loading…\n\nJam",
		"<title>T</title><script>no</script><noscript><p>Jam &amp; tea</p></noscript>": "Jam & tea",
		"<main><nav><a href=a>Jam</a><a href=b>Tea</a></nav></main>":                   "Jam Tea",
		"<frameset><noframes><body>Jam</body></noframes></frameset>":                   "Jam",
		"<div hidden>Jam</div><style>no</style><footer>Tea</footer>":                   "Jam\n\nTea",
		"<main></main><p>no<main>Jam</main>":                                           "Jam",
	})
}

func TestImagesAndTheDescriptionGiveTheirWords(t *testing.T) {
	checkTexts(t, map[string]string{
		`Our<img src=1.jpg alt="A heron &amp; weir">walk<img alt="">`:            "Our A heron & weir walk",
		`<map><area alt=North><area alt=South></map><input alt=Go type=IMAGE>`:   "North South Go",
		`a<input alt=no><img hidden alt=no><nav><img alt=no></nav>`:              "a",
		`<meta content="On herons" name=Description><main><h1>A</h1>Walk</main>`: "On herons / Walk",
		`<meta property=og:description content="On herons">`:                     "On herons",
		`<meta name=description content="On herons"><p>On herons and weirs`:      "On herons and weirs",
		`<meta name=viewport content=no>Walk`:                                    "Walk",
	})
}

func TestAHintAtALineBreakLeavesItsWordWhole(t *testing.T) {
	checkTexts(t, map[string]string{"mar&shy;ma\u00adlade Donau<wbr>dampf<wbr/>schiff": "marmalade Donaudampfschiff"})
}
