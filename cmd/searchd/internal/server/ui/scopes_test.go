package ui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

const (
	writerOfOne = "writer-of-one-0123456789-0123456789"
	readerOfAll = "reader-of-all-0123456789-0123456789"
)

// A servedSite watches a folder, labelled "tiny", for the scope "default". The scope "waiting"
// has an embedder whose model is not yet at missingModel.
type servedSite struct {
	site
	missingModel string
}

func newServedSite(t *testing.T) servedSite {
	s := servedSite{site{browser: chromium(t)}, filepath.Join(t.TempDir(), "model")}
	folder := tinybert.Write(t, map[string]string{"kept.md": "# Kept\n\nOn disk.", "bad.docx": "PK"})
	s.Server = endtoend.New(t, endtoend.Options{
		Serve: []string{folder},
		Env:   []string{"READER=" + reader, "WRITER=" + writerOfOne, "ALL=" + readerOfAll},
		Config: fmt.Sprintf(`
defaults = { embedder = "none" }
scopes = [{ match = "waiting", embedder = "late" }]
plugins.late = { module = "builtin:bert", options = { model = %q } }
keys = [
  { token = { env = "READER" }, scopes = ["default"], access = "read" },
  { token = { env = "WRITER" }, scopes = ["default"], access = "write" },
  { token = { env = "ALL" }, scopes = ["*"], access = "read" },
]`, s.missingModel),
	})
	s.Start()
	check.NoError(t, check.Poll(check.HangTimeout, func() error {
		if status, err := s.Status(t.Context(), "default"); err != nil || status.Indexing != nil {
			return fmt.Errorf("the folder is not indexed yet; error %w", err)
		}
		return nil
	}))
	return s
}

// A gate is a proxy that can hold uploads back, or act as a server that is down.
type gate struct {
	down atomic.Bool
	// uploads lets one through for each value that it is sent, and all once it is closed.
	uploads chan struct{}
}

func (s servedSite) openBehindGate(t *testing.T, fragment string) (*tab, *gate) {
	g, proxy := &gate{uploads: make(chan struct{})}, httputil.NewSingleHostReverseProxy(check.Must(url.Parse(s.URL)))
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.down.Load() {
			panic(http.ErrAbortHandler)
		}
		if strings.HasSuffix(r.URL.Path, "/file") {
			select {
			case <-g.uploads:
			case <-t.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return site{&endtoend.Server{URL: front.URL}, s.browser}.open(t, endtoend.Token, fragment), g
}

func (s servedSite) put(t *testing.T, scope, source, content string) {
	t.Helper()
	_, err := s.PutFile(t.Context(), scope, wire.File{Source: source, Body: []byte(content)})
	check.NoError(t, err)
}

func fileOnDisk(t *testing.T, name, content string) string {
	return filepath.Join(tinybert.Write(t, map[string]string{name: content}), name)
}

// seeVisible is seeAll without the elements that are hidden.
func (p *tab) seeVisible(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("JSON.stringify([...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent)) == JSON.stringify(%s ?? [])", js(selector), js(texts)))
}

// activate presses Enter on a control. A click could miss one that a part above it moves as it loads.
func (p *tab) activate(selector, text string) {
	p.t.Helper()
	p.await("(e => e && (e.focus(), document.activeElement === e))(" + withText(selector, text) + ")")
	p.press(kb.Enter)
}

func (p *tab) typeInto(selector, keys string) {
	p.t.Helper()
	p.await("(e => e && (e.focus(), document.activeElement === e))(" + withText(selector, "") + ")")
	p.press(keys)
}

// inspectOnPhone also wants no table to scroll sideways. It leaves the tab that narrow.
func (p *tab) inspectOnPhone(name string) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	p.prefer("dark")
	p.inspect(name)
	if run(p, chromedp.Evaluate[bool](`[...document.querySelectorAll(".scroll")].some(e => e.scrollWidth > e.clientWidth)`)) {
		p.t.Errorf("%s: a table overflows", name)
	}
}

func TestScopesAndUploadsInChromium(t *testing.T) {
	s := newServedSite(t)
	for _, c := range []struct {
		name string
		run  func(servedSite, *testing.T)
	}{
		{"NamesUnusualColumns", servedSite.namesColumns},
		{"OffersToReplaceAFileOfAFolder", servedSite.offersToReplace},
		{"KeepsADropAcrossDropsAndTabs", servedSite.keepsADrop},
		{"SendsTheRestAfterAnOutage", servedSite.sendsTheRest},
		{"WarnsThatAServedFileReturns", servedSite.warnsOfServedFiles},
		{"DeletesAFileOfRecordsAsAWhole", servedSite.deletesAWholeFile},
		{"ShowsWordsVectorsAndSkippedFiles", servedSite.showsProgress},
		{"EditsFieldsAndSynonymsWithTheEffectInView", servedSite.editsSettings},
		{"OffersATagNoWritesAndFitsItsRefsOnAPhone", servedSite.showsATag},
		{"OffersOnlyTheTabsThatAKeyCanUse", servedSite.hidesTabs},
		{"RecoversEachTabFromAServerThatIsDown", servedSite.recovers},
		{"ShowsWhatAReaderGives", servedSite.showsReaders},
		{"ParsersSurviveRandomInput", servedSite.fuzzesParsers},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(s, t) })
	}
}

func (s servedSite) warnsOfServedFiles(t *testing.T) {
	s.put(t, "default", "tinyish.md", "Sent by hand.")
	p := s.open(t, endtoend.Token, "/scopes?scope=default")
	p.activate(`[aria-label="Delete tiny/kept.md"]`, "")
	p.see("dialog", "It will return")
	p.await(`!document.querySelector("dialog").textContent.includes("cannot be undone")`)
	p.inspect("delete-served")
	p.click("dialog button", "Cancel")
	p.activate(`[aria-label="Delete tinyish.md"]`, "")
	p.see("dialog", "This cannot be undone")
	p.seeAll("dialog .failure")
	p.click("dialog button", "Cancel")

	p.drop(".drop", fileOnDisk(t, "kept.md", "Edited elsewhere."))
	p.activate(".uploads button", "Replace tiny/kept.md")
	p.see(".uploads .danger", "will undo this upload")

	// The folder is watched for main alone.
	_, err := s.CreateRef(t.Context(), "default", "copy", core.NewRef{})
	check.NoError(t, err)
	p.visit("/scopes?scope=default&ref=copy")
	p.see("h1", "at copy")
	p.activate(`[aria-label="Delete tiny/kept.md"]`, "")
	p.see("dialog", "This cannot be undone")
}

func (s servedSite) deletesAWholeFile(t *testing.T) {
	s.put(t, "records", "faq.csv", "id,text\n1,a\n2,b\n3,c")
	s.put(t, "records", "faq.csv.md", "About it.")
	p := s.open(t, endtoend.Token, "/scopes?scope=records")
	p.activate(`[aria-label="Delete faq.csv#1"]`, "")
	p.click("dialog button", "Delete")
	p.seeAll(".sources a", "faq.csv#2", "faq.csv#3", "faq.csv.md")
	p.activate(`[aria-label="Delete faq.csv#2"]`, "")
	p.click("dialog input[name=whole]", "")
	p.see("dialog", "Every source of faq.csv will be removed")
	p.click("dialog button", "Delete")
	p.see(".sources [role=status]", "Deleted 2 sources.")
	p.seeAll(".sources a", "faq.csv.md")
}

func (s servedSite) showsProgress(t *testing.T) {
	p := s.open(t, endtoend.Token, "/scopes?scope=waiting")
	p.drop(".drop", fileOnDisk(t, "tea.txt", "Steep the leaves."))
	p.seeAll(".bar .row", "WordsDone: 1 source", "Vectors0 of 1 chunk")
	p.see(".bar .danger", s.missingModel)
	p.inspect("bars")
	p.visit("/scopes")
	p.activate(".grid summary", "1 file skipped")
	p.see(".skipped code", "tiny/bad.docx")
	p.see(".skipped .muted", "docx")
	p.see(".grid .bar", "Vectors")
	p.inspect("progress")

	check.NoError(t, os.Rename(tinybert.Write(t, tinybert.New(1).Files()), s.missingModel))
	p.see(".grid dd", "36 dimensions")
	p.seeAll(".bar")
	p.see(".skipped[open]", "tiny/bad.docx")

	// A folder that is small enough for a test is indexed before the page can ask.
	run(p, chromedp.Evaluate[bool](`!!import("./progress.js").then(({progress}) => document.body.append(progress(
		{indexing: {files: 8, files_done: 2}, chunks: 10, pending_vectors: 9, embedding: {seconds_left: 120}})))`))
	p.seeAll(".bar .row", "Words2 of 8 files", "Vectors1 of 10 chunks, about 2 minutes left")
	p.await(`[...document.querySelectorAll(".bar progress")].map(e => e.position).join() == "0.25,0.1"`)
}

func (s servedSite) editsSettings(t *testing.T) {
	for source, u := range map[string][2]string{"a": {"Television", "acme"}, "b": {"Flat screen", "other"}} {
		_, err := s.Upsert(t.Context(), "shop", *note(source, "", u[0], "It shows pictures.", core.Fields{"brand": u[1]}))
		check.NoError(t, err)
	}
	p := s.open(t, endtoend.Token, "/scopes?scope=shop")
	p.typeInto("input[name=trial]", "acme")
	p.seeAll(".effect h3", "Now: 0 sections")
	p.activate("button", "Add a field")
	p.press("brand" + kb.Enter)
	p.seeAll(".effect h3", "Before: 0 sections", "Now: 1 section")
	p.seeAll(".effect bdi", "Television")

	p.typeInto("input[name=trial]", kb.End+" tv")
	p.seeAll(".effect h3", "Now: 1 section")
	p.typeInto("textarea[name=synonyms]", "tv")
	p.activate("button", "Save")
	p.see(".settings [role=alert]", "Line 1 has only one phrase")
	p.typeInto("textarea[name=synonyms]", kb.End+", flat screen")
	p.activate("button", "Save")
	p.seeAll(".effect h3", "Before: 1 section", "Now: 2 sections")
	p.inspect("settings")
	p.inspectOnPhone("phone-settings")

	p = s.open(t, readerOfAll, "/scopes?scope=shop")
	p.seeAll(".settings dd", "brand ×1", "tv, flat screen")
	p.seeAll(".settings form")
}

func (s servedSite) showsATag(t *testing.T) {
	const tag = "release/2026-03-01-before-the-move-to-another-embedder"
	s.put(t, "tagged", "a.md", "Tea.")
	_, err := s.CreateRef(t.Context(), "tagged", tag, core.NewRef{Kind: "tag"})
	check.NoError(t, err)
	p := s.open(t, endtoend.Token, "/scopes?scope=tagged")
	p.see(".sources button", "Delete")
	p.see(".settings button", "Save")
	p.activate(".refs a", tag)
	p.see("p", "A tag never changes")
	p.see(".sources a", "a.md")
	p.see(".settings dt", "Synonyms")
	p.seeVisible("main button")
	p.inspect("tag")
	p.inspectOnPhone("phone-refs")
}

func (s servedSite) hidesTabs(t *testing.T) {
	filtered := strings.TrimSpace(string(check.Must(s.Command("token", "--where", "kind=green").Output())))
	p := s.open(t, endtoend.Token, "/search")
	for _, c := range []struct {
		token string
		tabs  []string
	}{
		{reader, []string{"Search", "Scopes"}}, // It has a plus, which the link leaves unescaped.
		{filtered, []string{"Search"}},
		{readerOfAll, []string{"Search", "Scopes", "Health"}},
		{endtoend.Token, []string{"Search", "Scopes", "Plugins", "Health"}},
		{writerOfOne, []string{"Search", "Scopes"}},
	} {
		p.visit("token=" + c.token)
		p.await(`sessionStorage.getItem("searchd.token") == ` + js(c.token))
		p.seeVisible("#tabs a", c.tabs...)
	}
	p.visit("/plugins")
	p.see(".empty", "Plugins are for admins")
	p.visit("/scopes?scope=foreign")
	p.see(".card", "Not shown")
	p.seeVisible("main button")
	p.visit("token=é")
	p.see("[role=alert]", "The link is damaged")
}

func (s servedSite) recovers(t *testing.T) {
	p, g := s.openBehindGate(t, "/search")
	for _, c := range [][3]string{
		{"/scopes", ".grid h2", "default"},
		{"/plugins", "h2", "Readers"},
		{"/health", "[role=status]", "Up"},
		{"/scopes?scope=default", ".sources a", "tiny/kept.md"},
	} {
		g.down.Store(true)
		p.visit(c[0])
		p.see("[role=alert]", "The server cannot be reached")
		g.down.Store(false)
		p.see(c[1], c[2])
		p.seeVisible("[role=alert]")
	}
}

func (s servedSite) showsReaders(t *testing.T) {
	p := s.open(t, endtoend.Token, "/plugins")
	p.seeAll(".listing h2", "Readers", "Chunkers", "Other plugins")
	p.see("[aria-label=Readers] tr", "*.mbox")
	message := func(subject string) string {
		return "From a@example.com Thu Jan  1 10:00:00 2026\nFrom: a@example.com\nSubject: " + subject + "\nMessage-ID: <" + subject + "@example.com>\n\nBring the " + subject + ".\n\n"
	}
	p.drop(".trial", fileOnDisk(t, "inbox.mbox", message("scones")+message("jam")))
	p.see(".reading h2", "Read by mail")
	p.see(".reading", "2 documents")
	p.see(".reading li:nth-child(1) dd", "a@example.com")
	p.see(".reading li:nth-child(2) dd", "jam")
	p.see(".cut pre", "Bring the scones.")
	p.inspect("reader-plugin")
	p.middle("[aria-label=Readers] h2", "")
	p.inspect("plugin-lists")
	p.inspectOnPhone("phone-readers")
}
