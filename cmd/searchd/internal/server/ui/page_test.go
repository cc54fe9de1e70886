package ui_test

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

func TestMain(m *testing.M) { endtoend.Main(m) }

// reader is the token of a key that reads "default".
const reader = "reader+0123456789/0123456789=0123456789"

const markup = `<img src=x onerror="alert(1)"><b>bold</b></p><script>alert(2)</script>&amp;`

// A site is a server with two scopes, and a browser. "default" has words only, and
// "meaning" has an embedder.
type site struct {
	*endtoend.Server
	browser context.Context
}

func note(source, title, heading, text string, fields core.Fields) *core.Upsert {
	return &core.Upsert{Source: source, Title: title, Fields: fields, Sections: []core.Section{
		{ID: "1", Heading: heading, Context: []string{"Kitchen"}, Chunks: []core.Chunk{{Text: text}}},
	}}
}

func newSite(t *testing.T) site {
	s := site{browser: chromium(t)}
	s.Server = endtoend.New(t, endtoend.Options{Env: []string{"READER=" + reader}, Config: fmt.Sprintf(`
[defaults]
embedder = "none"
[[scopes]]
match = "meaning"
embedder = "tiny"
[plugins.tiny]
module = "builtin:bert"
options = { model = %q }
[[keys]]
token = { env = "READER" }
scopes = ["default"]
access = "read"
`, tinybert.Write(t, tinybert.New(1).Files()))})
	s.Start()

	marked := note(markup, "Title "+markup, "Heading "+markup, "é😀 kettle "+markup, core.Fields{"<b>name</b>": markup})
	marked.Sections = append(marked.Sections, core.Section{ID: "2", Chunks: []core.Chunk{{Text: "The rest of it."}}})
	ops := []core.Op{{Upsert: marked}}
	for i := range 12 {
		fields := core.Fields{"kind": []string{"green", "black", "black"}[i%3], "serial": int64(1<<53 + i)}
		ops = append(ops, core.Op{Upsert: note(fmt.Sprintf("tea-%02d", i), "Teas", fmt.Sprintf("Tea %d", i), "Steep the leaves in hot water.", fields)})
	}
	for _, scope := range []string{"default", "meaning"} {
		_, err := s.Batch(t.Context(), scope, core.Batch{Ops: ops})
		check.NoError(t, err)
	}
	return s
}

// open returns a new tab that is signed in, at an address.
func (s site) open(t *testing.T, token, fragment string) *tab {
	p := newTab(s.browser, t)
	p.do(chromedp.Navigate(ui.Link(s.URL, token)))
	p.see("#q", "")
	p.visit(fragment)
	return p
}

func TestPageInChromium(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		name string
		run  func(site, *testing.T)
	}{
		{"SignsInByLinkOrForm", site.signsIn},
		{"ShowsMarkupAsText", site.showsMarkupAsText},
		{"PolicyStopsMarkupAndInlineStyle", site.policyHolds},
		{"PagesAndFiltersLiveInTheAddress", site.pagesAndFilters},
		{"WorksByKeyboardAlone", site.worksByKeyboard},
		{"ComparesModesAndRefs", site.compares},
		{"IndexesDroppedFilesAndDeletesOne", site.indexesAndDeletes},
		{"ShowsEachChunkersCut", site.showsCuts},
		{"PlotsTheServersOwnMetrics", site.plotsMetrics},
		{"OffersAReaderOnlyWhatItMayDo", site.servesReaders},
		{"FitsADarkPhone", site.fitsADarkPhone},
		{"SaysWhenTheServerIsGone", site.losesItsServer}, // It stops the server, so it is last.
	} {
		t.Run(c.name, func(t *testing.T) { c.run(s, t) })
	}
}

func (s site) signsIn(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?q=kettle")
	p.see(".hit", "kettle")
	for _, entry := range run(p, chromedp.NavigationEntries()).Entries {
		if entry.URL == ui.Link(s.URL, endtoend.Token) {
			t.Error("going back would show the token")
		}
	}
	p.click("button", "Sign out")
	p.focused("#token")
	p.await("sessionStorage.length + localStorage.length == 0")
	p.press("wrong" + kb.Enter)
	p.see("[role=alert]", "That token was not accepted")
	p.inspect("sign-in")
	p.press(endtoend.Token + kb.Enter)
	p.see(".hit", "kettle")
}

func (s site) showsMarkupAsText(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search")
	p.press("kett")
	// The word follows characters whose bytes outnumber their UTF-16 units.
	p.seeAll("mark", "kettle")
	p.seeAll(".snippet", "é😀 kettle "+markup)
	p.seeAll(".trail", "Title "+markup+" › Kitchen › ")
	p.seeAll(".facets h2", "<b>name</b>")
	p.click(".facets a", markup)
	p.see(".picks", markup)
	p.click("summary", "Why this rank")
	p.see(".why tr", "BM25F")
	p.see(".why tr", "body ×1")
	p.inspect("markup")

	p.click(".hit a", "Heading "+markup)
	p.seeAll("dialog h2", "Title "+markup)
	p.seeAll("dialog dd", markup)
	p.seeAll("dialog .text", "é😀 kettle "+markup, "The rest of it.")
	p.inspect("source")

	p.visit("/search?q=" + url.QueryEscape("+absent "+markup))
	p.see(".empty", "No hits for “+absent "+markup)
	p.inspect("no-hits")
}

func (s site) policyHolds(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search")
	p.breaksPolicy.Store(true)
	p.await(`(() => { try { document.body.innerHTML = "<b>x</b>" } catch (e) { return e instanceof TypeError } })()`)
	p.await(`(document.body.setAttribute("style", "display: none"), document.body.checkVisibility())`)
}

func (s site) pagesAndFilters(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?q=steep")
	p.see(".summary", "Hits 1–10 of 12 ·")
	p.click("button", "Next")
	p.seeAll(".hit h3", "Tea 10", "Tea 11")
	p.click(".facets a", "green")
	p.seeAll(".hit h3", "Tea 0", "Tea 3", "Tea 6", "Tea 9")
	p.click("summary", "Choose fields")
	p.click(".chooser label", "serial")
	// A JavaScript number would round this to 9007199254740996.
	p.click(".facets a", "9007199254740995")
	p.seeAll(".hit h3", "Tea 3")

	other := s.open(t, endtoend.Token, run(p, chromedp.Evaluate[string]("location.hash")))
	other.seeAll(".hit h3", "Tea 3")
	other.await(`document.querySelector("#q").value == "steep"`)
	other.visit("/search?q=steep&only=[")
	other.see("[role=alert]", "This address is damaged")
	other.visit("/search?q=steep&scope=absent")
	other.see(".empty", "No such scope")

	p.await("history.back() ?? true")
	p.seeAll(".hit h3", "Tea 0", "Tea 3", "Tea 6", "Tea 9")
}

func (s site) worksByKeyboard(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search")
	p.focused("#q")
	p.press("steep")
	p.see(".summary", "Hits 1–10 of 12 ·")
	p.press(kb.ArrowDown + kb.ArrowDown + kb.Enter)
	p.see("dialog", "tea-01")
	p.press(kb.Escape)
	p.await(`!location.hash.includes("source=")`)
	p.focused(".hit:nth-child(2) h3 a")
	p.press(kb.Tab + kb.Enter)
	p.see(".why", "BM25F")
	p.tabTo(".facets a", "green")
	p.press(kb.Enter)
	p.see(".summary", "Hits 1–4 of 4 ·")
	p.focused(".facets a[aria-current]")
	p.press("/")
	p.focused("#q")
	p.tabTo("#tabs a", "Scopes")
	p.press(kb.Enter)
	p.tabTo("h2 a", "meaning")
	p.press(kb.Enter)
	p.tabTo(".sources button", "Delete")
	p.press(kb.Enter)
	p.see("dialog :focus", "Cancel")
}

func (s site) compares(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=meaning&q=kettle")
	p.click("summary", "Why this rank")
	p.see(".why tr", "cosine")
	p.choose("compare", "modes")
	p.seeAll(".columns h2", "hybrid", "lexical", "semantic")
	p.seeAll(".columns section:nth-child(2) h3", "Heading "+markup)
	p.see(".columns section:nth-child(3) .hit", "Steep")
	p.inspect("modes")
	p.choose("scope", "default")
	p.see(".columns section:nth-child(3)", "No search by meaning here")

	check.NoError(t, s.Command("ref", "branch", "trial").Run())
	check.NoError(t, s.Command("--ref", "trial", "delete", "tea-00").Run())
	p = s.open(t, endtoend.Token, "/search?q=steep")
	p.choose("compare", "ref:trial")
	p.seeAll(".columns h2", "main", "trial")
	p.seeAll(".columns .hit:first-child h3", "Tea 0", "Tea 1")
	p.see(".hit", "▲ 1 from main")
}

func (s site) indexesAndDeletes(t *testing.T) {
	folder := tinybert.Write(t, map[string]string{"a.md": "# Scones\n\nButter.", "deep/<b>.txt": "Jam.", "bad.docx": "PK", ".secret": "x"})
	p := s.open(t, endtoend.Token, "/scopes")
	p.see(".card", "Nothing to erase")
	p.see(".card", "36 dimensions")
	p.inspect("scopes")

	p.visit("/scopes?scope=fresh")
	p.see(".card", "does not exist yet")
	p.drop(".drop", folder)
	p.see("[role=status]", "Indexed 2 of 3 files into fresh.")
	p.see(".uploads .danger", "bad.docx")
	p.seeAll(".sources a", "tiny/a.md", "tiny/deep/<b>.txt")
	p.see(".settings input[name=field]", "") // It moves the list of sources as it comes.
	p.inspect("scope")

	p.click(".sources button", "Delete")
	p.click("dialog button", "Delete")
	p.seeAll(".sources a", "tiny/deep/<b>.txt")
	status, err := s.Status(t.Context(), "fresh")
	if err != nil || status.Sources != 1 {
		t.Errorf("the scope has %d sources, want 1; error %v", status.Sources, err)
	}

	// So small an erasure may be over before the page has asked, so it is shown one that is not.
	status.Erasure.Pending, status.Erasure.DueAt = true, new(time.Now())
	run(p, chromedp.Evaluate[bool](fmt.Sprintf(`!!import("./facts.js").then(({facts}) => document.body.append(facts(%s, [])))`, check.Must(wire.Marshal(status)))))
	p.see("body > div dd", "Due by")
}

func (s site) showsCuts(t *testing.T) {
	p := s.open(t, endtoend.Token, "/plugins")
	p.click("button", "Try an example")
	p.seeAll(".cut h2", "code", "html", "markdown", "plain")
	p.see(".cut:nth-child(3) h3", "Black tea › With milk")
	p.see(".cut:nth-child(4)", "1 section, 1 chunk")
	p.click("input[name=room]", "")
	p.press("32")
	p.see(".cut:nth-child(4) .chunk:not(:only-child)", "of 32 tokens")
	p.inspect("plugins")

	folder := tinybert.Write(t, map[string]string{"a.txt": "<b>Jam</b>", "bad.docx": "PK"})
	p.drop(".trial", filepath.Join(folder, "a.txt"))
	p.seeAll(".cut:is(:nth-child(2), :nth-child(4)) pre", "Jam", "<b>Jam</b>")
	p.inspect("dropped")
	p.drop(".trial", filepath.Join(folder, "bad.docx"))
	p.see("[role=alert]", `cannot read "bad.docx"`)
}

func (s site) plotsMetrics(t *testing.T) {
	p := s.open(t, endtoend.Token, "/health")
	p.see(".plot:nth-child(3) dd", "MiB")
	for range 5 {
		_, err := s.Search(t.Context(), "default", core.Query{Q: "tea"})
		check.NoError(t, err)
	}
	p.await(`parseFloat(document.querySelector(".plot dd").textContent) > 0`)
	p.see(".plot:nth-child(2) p", " ms")
	p.await(`document.querySelector(".plot:nth-child(3) path").getAttribute("d").includes("L")`)
	p.inspect("health")

	// Between the readings, 2 searches took up to 1 s, 6 up to 3 s, and 2 longer.
	got := run(p, chromedp.Evaluate[[]float64](`import("./samples.js").then(({read, quantile}) => {
		const reading = (...counts) => read(["1", "3", "+Inf"].map((le, i) =>
			'searchd_request_seconds_bucket{route="POST /v1/{scope}/search",le="' + le + '"} ' + counts[i]).join("\n"));
		return [0.1, 0.5, 0.99].map(q => quantile(q, reading(7, 7, 7), reading(9, 15, 17)));
	})`, chromedp.EvalAwaitPromise))
	if want := []float64{0.5, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("quantiles %v, want %v", got, want)
	}
}

func (s site) servesReaders(t *testing.T) {
	p := s.open(t, reader, "/search?q=kettle")
	p.seeAll("select[name=scope] option", "default")
	p.visit("/scopes?scope=default")
	p.see(".sources a", "tea-00")
	p.see("p", "Your key only reads")
	p.seeAll(".sources button, .drop")
	p.inspect("reader")
	p.visit("/plugins")
	p.see(".empty", "Plugins are for admins")
	p.visit("/health")
	p.see(".empty", "Health covers every scope")

	signed, err := s.Command("token", "--where", "kind=green").Output()
	check.NoError(t, err)
	p = s.open(t, strings.TrimSpace(string(signed)), "/search?q=steep")
	p.seeAll(".hit h3", "Tea 0", "Tea 3", "Tea 6", "Tea 9")
	p.seeAll(".facets section:first-of-type a", "green4")
	p.visit("/scopes")
	p.see(".card", "Not shown")
}

func (s site) fitsADarkPhone(t *testing.T) {
	const dark = `getComputedStyle(document.documentElement).backgroundColor == "rgb(16, 20, 21)"`
	p := s.open(t, endtoend.Token, "/search?q=kettle&scope=meaning")
	p.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	p.await("!(" + dark + ")")
	p.prefer("dark")
	p.await(dark)
	p.click("summary", "Why this rank")
	p.inspect("phone-search")
	p.click(".hit a", "Heading")
	p.see("dialog", "The rest of it.")
	p.inspect("phone-source")
	p.visit("/scopes?scope=default")
	p.see(".sources a", markup)
	p.inspect("phone-scope")
	p.visit("/plugins")
	p.click("button", "Try an example")
	p.see(".cut", "Green tea")
	p.inspect("phone-plugins")

	p.click("button", "Theme")
	p = s.open(t, endtoend.Token, "/search")
	p.prefer("dark")
	p.await("!(" + dark + ")")
	p.click("button", "Theme")
	p.await(dark)
}

func (s site) losesItsServer(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?q=kettle")
	p.see(".hit", "kettle")
	s.Stop()
	p.press("s")
	p.see("[role=alert]", "The server cannot be reached")
	p.see("button", "Try again")
	p.inspect("offline")
}
