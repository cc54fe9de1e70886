package ui_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestSearchTab(t *testing.T) {
	s := newSearchSite(t)
	for _, c := range []struct {
		name string
		run  func(site, *testing.T)
	}{
		{"PagesThroughEveryMatchOfAHybridSearch", site.pagesToTheEnd},
		{"SaysWhyALegAddsNothing", site.explainsAbsence},
		{"OffersUsefulFacetsAndAChoice", site.offersFacets},
		{"CountsWhatMatchesOnlyByMeaning", site.countsByMeaning},
		{"FiltersByRangeAndSorts", site.rangesAndSorts},
		{"FiltersFilesByTypeFolderAndDate", site.filtersFiles},
		{"FindsMoreLikeAHit", site.findsMoreLike},
		{"ComparesAndExplainsRerankingAndBoosts", site.reranksAndBoosts},
		{"OpensAHitAtItsPassage", site.opensPassage},
		{"FormatsMarkdownSafely", site.formatsMarkdown},
		{"KeepsTheQueryAndGoesBack", site.keepsHistory},
		{"OffersOnlyWhatCanBeUsed", site.offersWhatWorks},
		{"KeepsTheFiltersOpenOnAPhone", site.keepsFiltersOpen},
		{"ShowsProgressAndThenHits", site.awaitsFirstFiles},
		{"ReadsAnyMarkdown", site.fuzzesMarkdown},
		{"ReadsAnySearchAddress", site.fuzzesSearchAddress},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(s, t) })
	}
}

func (p *tab) textsOf(selector string) []string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[[]string]("[...document.querySelectorAll("+js(selector)+")].map(e => e.textContent)"))
}

// setInput sets a value directly, since the keys that make a date depend on the browser's language.
func (p *tab) setInput(name, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf("(e => e && (e.value = %s, e.dispatchEvent(new Event('change'))))(document.getElementsByName(%s)[0])", js(value), js(name)))
}

// reopened returns a new tab at the address of another.
func (s site) reopened(p *tab) *tab {
	return s.open(p.t, endtoend.Token, run(p, chromedp.Evaluate[string]("location.hash")))
}

func (s site) pagesToTheEnd(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=kettle")
	p.see(".summary", "Hits 1–10 of 153 with the words, plus any found by meaning")
	var seen []string
	for {
		p.see(".summary", fmt.Sprintf("Hits %d–", len(seen)+1))
		seen = append(seen, p.textsOf(".hit code")...)
		if len(p.textsOf("button[name=Next]:disabled")) > 0 {
			break
		}
		p.click("button", "Next")
	}
	p.see(".summary", fmt.Sprintf("–%d of %[1]d · 153 with the words", len(seen)))
	for i := range kettles {
		if id := fmt.Sprintf("p%03d", i); !slices.Contains(seen, id) {
			t.Errorf("no page has %s", id)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(seen))); len(distinct) != len(seen) {
		t.Errorf("%d hits are of only %d products", len(seen), len(distinct))
	}
	p.click(".hit:last-child summary", "Why this rank")
	p.see(".why", "it follows the fused hits")
	p.see(".why tr", "semantic–Beyond its first 100")

	// The pages start as the API's own ranking does.
	answer, err := s.Search(t.Context(), "shop", core.Query{Q: "kettle", Limit: 100})
	check.NoError(t, err)
	for i, hit := range answer.Results {
		if seen[i] != hit.Source {
			t.Fatalf("hit %d is %s, and the API's is %s", i+1, seen[i], hit.Source)
		}
	}
}

func (s site) explainsAbsence(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=kettle&compare=modes")
	p.click(".columns section:nth-child(2) summary", "Why this rank")
	p.see(".columns section:nth-child(2) tr", "semantic–Did not run")
	p.click(".columns section:nth-child(3) summary", "Why this rank")
	p.see(".columns section:nth-child(3) tr", "lexical–Did not run")
	p.inspect("why-compared")

	p.visit("/search?scope=shop&q=zzz")
	p.click(".with-facets summary", "Why this rank")
	p.see(".why tr", "lexical–Has none of the words")

	p.visit("/search?scope=files&q=old")
	p.seeAll(".hit h3", "c.pdf")
	p.click("summary", "Why this rank")
	p.see(".why tr", "semantic–Did not run")
	p.see(".why tr", "file.folder ×1")
}

func (s site) offersFacets(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=kettle")
	p.seeAll(".facets h2", "brand", "colour", "stocked", "watts", "price", "released")
	p.see(".facets a", "Acme51")
	p.inspect("facets")
	p.click("summary", "Choose fields")
	p.click(".chooser label", "colour")
	p.seeAll(".facets h2", "brand", "stocked", "watts", "price", "released")
	p.click(".chooser label", "account_id")
	p.seeAll(".facets h2", "brand", "stocked", "watts", "price", "released", "account_id")
	p.focused(`[name="count account_id"]`)

	p = s.reopened(p)
	p.seeAll(".facets h2", "brand", "stocked", "watts", "price", "released", "account_id")
	p.click("summary", "Choose fields")
	p.click("button", "Show the usual ones")
	p.seeAll(".facets h2", "brand", "colour", "stocked", "watts", "price", "released")
}

func (s site) countsByMeaning(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=zzz")
	p.see(".summary", "Hits 1–10 of more than 10 · all by meaning")
	p.see(".facets p", "among the 100 nearest hits")
	// The count is by the vectors' codes, which may miss one at the edge.
	p.await(`Math.abs([...document.querySelectorAll(".facets section:first-of-type a .muted")].reduce((sum, e) => sum + +e.textContent, 0) - 100) <= 1`)

	p.visit("/search?scope=shop&q=zzz&sort=price:asc&page=10")
	p.see(".summary", "Hits 91–100 of 100 ·")
	p.see(".end", "only its 100 nearest hits")
}

func (s site) rangesAndSorts(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=kettle")
	p.choose("sort", "price:desc")
	p.see(".hit:first-child", "price: 152.5")
	p.see(".summary", "Hits 1–10 of 153 ·")
	p.click(".facets a", "under 200153")
	p.seeAll(".picks a", "price: under 200 ×")
	p.click(`[name="price from"]`, "")
	p.press("10.5" + kb.Tab + "12.5" + kb.Enter)
	p.seeAll(".picks a", "price: 10.5 to 12.5 ×")
	p.seeAll(".hit h3", "p012", "p011", "p010")
	p.setInput("released to", "2011-06-01")
	p.click(`[name="released apply"]`, "")
	p.seeAll(".hit h3", "p011", "p010")
	p.inspect("ranges")
	s.reopened(p).seeAll(".hit h3", "p011", "p010")
}

func (s site) filtersFiles(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=files")
	p.see(".summary", "Sources 1–4 of 4 ·")
	p.seeAll(".facets h2", "Folder", "File type", "Date")
	p.seeAll(".facets a", "tax2", "(top)1", "tax/old1", "taxi1", "md2", "pdf2")
	p.click(".facets a", "tax2")
	p.seeAll(".hit h3", "b.pdf", "c.pdf")
	p.click(".picks a", "Folder: tax")
	p.click(".facets a", "md2")
	p.seeAll(".hit h3", "a.md", "d.md")
	p.click(".picks a", "File type: md")
	p.choose("sort", "$at:desc")
	p.seeAll(".hit h3", "d.md", "c.pdf", "b.pdf", "a.md")
	p.setInput("$at from", "2024-02-20")
	p.setInput("$at to", "2024-03-30")
	p.click(`[name="$at apply"]`, "")
	p.seeAll(".hit h3", "c.pdf", "b.pdf")
	p.inspect("files")
	s.reopened(p).seeAll(".hit h3", "c.pdf", "b.pdf")
}

func (s site) findsMoreLike(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=files&q=cost")
	p.seeAll(".hit h3", "b.pdf")
	p.click(".hit a", "More like this")
	p.seeAll(".picks a", "Like b.pdf › 1 ×")
	p.seeAll(".hit:first-child h3", "c.pdf")
	p.await(`document.querySelector("#q").value == ""`)

	p = s.reopened(p)
	p.click(".hit:first-child h3 a", "c.pdf")
	p.click("dialog a", "More like this")
	p.seeAll("dialog")
	p.seeAll(".hit:first-child h3", "b.pdf")
	p.click("#q", "")
	p.press("lemon")
	p.seeAll(".hit h3", "a.md")
	p.seeAll(".picks")
}

func (s site) reranksAndBoosts(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=files&q=tea")
	p.seeAll(".hit h3", "a.md", "d.md", "c.pdf", "b.pdf")
	p.click("[name=rerank]", "")
	p.seeAll(".hit h3", "b.pdf", "c.pdf", "d.md", "a.md")
	p.click("summary", "Why this rank")
	p.see(".why", "Before that it was #4.")
	p.choose("compare", "rerank")
	p.seeAll(".columns .hit:first-child h3", "a.md", "b.pdf")
	p.see(".hit", "▲ 3 from original")

	p.visit("/search?scope=files&q=tea")
	p.seeAll(".hit h3", "a.md", "d.md", "c.pdf", "b.pdf")
	p.choose("boost", `{"filter":{"file.type":"pdf"},"factor":2}`)
	p.seeAll(".hit h3", "c.pdf", "b.pdf", "a.md", "d.md")
	p.setInput("boost 0", "5")
	p.click("summary", "Why this rank")
	p.see(".why tr", "File type: pdf× 5.00")
	p.choose("compare", "boost")
	p.seeAll(".columns h2", "original", "boosted")
	p.inspect("boosts")

	p = s.reopened(p)
	p.seeAll(".columns .hit:first-child h3", "a.md", "c.pdf")
	p.click(".boost a", "×")
	p.seeAll(".hit h3", "a.md", "d.md", "c.pdf", "b.pdf")
}

func (s site) opensPassage(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=texts&q=descale")
	p.see(".hit", "page 7")
	p.click(".hit a", "Care")
	p.seeAll("dialog .found", "Descaling takes vinegar.")
	p = s.reopened(p)
	p.seeAll("dialog mark", "Descaling")
	p.seeAll("dialog header .badge", "page 7")
	p.seeAll("dialog .page", "page 6", "page 7")
	p.await(`(e => (box => document.elementFromPoint(box.x + 9, box.y + 9) == e)(e.getBoundingClientRect()))(document.querySelector("dialog mark"))`)
	p.inspect("passage")
	p.await(`performance.getEntriesByType("resource").some(e => e.name.includes("/source?") && e.name.includes("vectors=false"))`)

	// The chunk of an old link is not in its section any more.
	p.visit("/search?scope=texts&source=manual.pdf&section=1&chunk=42")
	p.seeAll("dialog section.found .text", "Contents.", "Preface.")
	p.seeAll("dialog .text.found")
}

func (s site) formatsMarkdown(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search?scope=texts&q=boil")
	p.click(".hit a", "recipe")
	p.seeAll("article h4", "Steps")
	p.seeAll("article li strong mark", "Boil")
	p.seeAll("article li code", "water")
	p.seeAll("article a", "the guide")
	p.seeAll("article td", "Green", "2")
	p.seeAll("article pre", "# first\n", "# second")
	p.see("article p", "A pot <b>raw</b>")
	p.inspect("markdown")
	p.click("label", "Format Markdown")
	p.seeAll(".text:first-child", markdownText)

	p.visit("/search?scope=texts&source=brew.py")
	p.see(".text", "# Steps\n\nprint(`x`, **a**)")
	p.seeAll("dialog input")
}

func (s site) keepsHistory(t *testing.T) {
	const back = "history.back() ?? true"
	p := s.open(t, endtoend.Token, "/search?scope=files&q=lemon")
	p.seeAll(".hit h3", "a.md")
	p.press(" +cabs")
	p.seeAll(".hit h3", "d.md")
	p.click("#tabs a", "Scopes")
	p.see("h1", "Scopes")
	p.click("#tabs a", "Search")
	p.seeAll(".hit h3", "d.md")
	p.await(`document.querySelector("#q").value == "lemon +cabs"`)
	p.await("history.go(-2) ?? true")
	p.await("navigation.entries().length - navigation.currentEntry.index == 3")

	// Neither a source that was opened and closed, nor a click on the present tab, leaves a step.
	p.click(".hit a", "d.md")
	p.click("dialog button", "Close")
	p.await(`!location.hash.includes("source=")`)
	p.click("#tabs a", "Search")
	p.await(back)
	p.seeAll(".hit h3", "a.md")
	p.await(`document.querySelector("#q").value == "lemon"`)

	p.click(".hit a", "a.md")
	p.see("dialog", "Tea with lemon.")
	p.await(back)
	p.seeAll("dialog")
}

func (s site) offersWhatWorks(t *testing.T) {
	const controls = ".search .menu > span, .search .row > .check"
	p := s.open(t, endtoend.Token, "/search?scope=shop&q=kettle")
	p.seeAll(controls, "Scope", "Mode", "Sort", "Boost", "Compare", "Allow typos", "Rerank")
	p.visit("/search?scope=files&q=tea")
	p.seeAll(controls, "Scope", "Sort", "Boost", "Compare", "Allow typos", "Rerank")
	p.seeAll("select[name=compare] option", "Off", "Reranking")

	for _, token := range []string{endtoend.Token, s.filteredToken(t, "keyed")} {
		p = s.open(t, token, "/search?scope=keyed&q=receipt&typos=1&rerank=1&sort=$title:asc")
		p.seeAll(".hit h3", "c.pdf", "b.pdf")
		p.seeAll(".hit a, .search .row > .check, select[name=mode], select[name=compare], option[value^='$title']")
		p.click("summary", "Why this rank")
		p.see(".why tr", "receiptbody ×1")
		p.inspect("keyed")
	}

	p = s.open(t, s.filteredToken(t, "shop"), "/search?scope=shop")
	p.seeAll(".empty", "Nothing here yet")
	p.see("select[name=mode]", "Semantic")
	p = s.open(t, s.filteredToken(t, "texts"), "/search?scope=texts&q=happens")
	p.click("summary", "Whole passage")
	p.see(".hit .text", strings.Repeat("Nothing much happens here. ", 12))
	p = s.open(t, s.filteredToken(t, "files"), "/search?scope=files&q=receipt")
	p.seeAll(".hit h3", "c.pdf", "b.pdf")
	p.seeAll(".hit h3 a, select[name=mode]")
	p.press(kb.ArrowDown)
	p.focused(".hit:first-child .stop")
	p.click(".hit a", "More like this")
	p.seeAll(".hit h3", "b.pdf")

	check.NoError(t, s.Command("--scope", "texts", "ref", "branch", "bare").Run())
	check.NoError(t, s.Command("--scope", "texts", "--ref", "bare", "delete", "manual.pdf", "recipe", "brew.py").Run())
	check.NoError(t, s.Command("--scope", "texts", "--ref", "bare", "ref", "tag", "frozen").Run())
	p = s.open(t, endtoend.Token, "/search?scope=texts&ref=bare")
	p.see(".empty a", "Add files")
	p.choose("ref", "frozen")
	p.seeAll(".empty", "Nothing here yet")
	s.open(t, shopReader, "/search?scope=texts&ref=bare").seeAll(".empty", "Nothing here yet")
}

func (s site) keepsFiltersOpen(t *testing.T) {
	p := newTab(s.browser, t)
	p.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile), chromedp.Navigate(ui.Link(s.URL, endtoend.Token)))
	p.prefer("dark")
	p.see("#q", "")
	p.visit("/search?scope=shop&q=kettle&mode=lexical")
	p.see(".summary", "of 153")
	p.seeAll(".facets[open]")
	p.inspect("phone-closed")
	p.click("summary", "Filters")
	p.click(".facets a", "Acme")
	p.see(".summary", "of 51")
	p.click(".facets a", "red")
	p.see(".summary", "of 26")
	p.see(".facets a[aria-current]", "red")
	p.inspect("phone-filters")
}

// The first files are indexed too soon to watch, so a proxy gives the status of each stage.
func (s site) awaitsFirstFiles(t *testing.T) {
	var status atomic.Pointer[string]
	status.Store(new(`{"exists": false}`))
	server := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(s.URL)))
	server.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if staged := status.Load(); staged != nil && strings.HasSuffix(r.URL.Path, "/status") {
			_, _ = io.WriteString(w, *staged) // The page reports an answer that is cut short.
			return
		}
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	p := newTab(s.browser, t)
	p.do(chromedp.Navigate(ui.Link(proxy.URL, newcomer)))
	p.see(".empty", "Nothing to search yet")
	status.Store(new(`{"exists": false, "indexing": {"files": 4, "files_done": 0}}`))
	p.see(".progress", "0 of 4 files")
	p.inspect("first-files")

	status.Store(new(`{"exists": true, "sources": 1, "chunks": 1, "version": 1, "indexing": {"files": 4, "files_done": 1}}`))
	_, err := s.Batch(t.Context(), "default", core.Batch{Ops: datedFiles()[:1]})
	check.NoError(t, err)
	p.seeAll(".hit h3", "a.md")
	p.see(".progress", "1 of 4 files")
	p.press("receipt")
	p.see(".empty", "No hits so far")

	_, err = s.Batch(t.Context(), "default", core.Batch{Ops: datedFiles()[1:]})
	check.NoError(t, err)
	status.Store(nil)
	p.seeAll(".hit h3", "c.pdf", "b.pdf")
	p.seeAll(".progress")
}
