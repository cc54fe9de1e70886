package ui_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

func TestUploadingAndSearchingInFirefox(t *testing.T) {
	t.Parallel()
	p := newFirefoxTab(t)
	s := endtoend.New(t, endtoend.Options{Config: `defaults = { embedder = "none" }`})
	s.Start()

	p.navigate(ui.Link(s.URL, endtoend.Token))
	p.see("button", "Sign out")
	p.await(`!location.href.includes("token")`)

	uploadInFirefox(p, s)
	searchInFirefox(p)
	noticeErrorsInFirefox(p)
}

func uploadInFirefox(p *firefoxTab, s *endtoend.Server) {
	awaitSources := func(want int) {
		p.t.Helper()
		check.Eventually(p.t, func() error {
			status, err := s.Status(p.t.Context(), "default")
			if err != nil || status.Sources != want {
				return fmt.Errorf("the scope has %d sources, want %d; error %v", status.Sources, want, err)
			}
			return nil
		})
	}
	p.click("nav a", "Scopes")
	p.see("button", "Choose files")
	chosen := tinybert.Write(p.t, map[string]string{"bad.docx": "PK", "teas.jsonl": `
{"id": "sencha", "title": "Sencha", "text": "Steep it briefly.", "kind": "green"}
{"id": "matcha", "title": "Matcha", "text": "Whisk it, and do not steep.", "kind": "green"}
{"id": "assam", "title": "Assam", "text": "Steep it long.", "kind": "black"}
{"id": "keemun", "title": "Keemun", "text": "Steep it twice.", "kind": "black"}
`})
	p.chooseFiles(`document.querySelector("input[type=file]:not([webkitdirectory])")`, filepath.Join(chosen, "teas.jsonl"), filepath.Join(chosen, "bad.docx"))
	p.see("li", "4 records")
	p.see("li", "is not a docx")
	awaitSources(4)

	dropped := tinybert.Write(p.t, map[string]string{"é.md": "# Boiling\n\né😀 kettle <b>on</b>\n\n# Pouring\n\nSlowly."})
	p.drop("h2", "Drop files", filepath.Join(dropped, "é.md"))
	p.see("li", "é.md")
	awaitSources(5)
}

func searchInFirefox(p *firefoxTab) {
	// Half a word finds the same hits, and a click on those is lost when the next are drawn.
	awaitAnswer := func(query string) {
		p.t.Helper()
		p.await(`new URLSearchParams(location.hash.split("?")[1]).get("q") == ` + js(query) + ` && !document.querySelector("[aria-busy=true]")`)
	}
	p.click("nav a", "Search")
	p.click("input[type=search]", "")
	p.press("kett")
	awaitAnswer("kett")
	// The word follows characters whose bytes outnumber their UTF-16 units.
	p.seeAll("mark", "kettle")
	p.click("summary", "Why this rank")
	p.see("tr", "BM25F")
	p.click("h3 a", "Boiling")
	p.see("dialog", "Slowly.")
	p.press(webDriverEscape)
	p.seeAll("dialog")
	p.await(`document.activeElement.matches("h3 a")`)

	const headings = `[...document.querySelectorAll(".hit h3")].map(e => e.textContent).sort().join(" ")`
	p.press("/steep" + webDriverEnter)
	awaitAnswer("steep")
	p.await(headings + ` == "Assam Keemun Matcha Sencha"`)
	p.click(".facets a", "green")
	p.await(headings + ` == "Matcha Sencha"`)
	p.call("browsingContext.reload", bidiObject{"context": p.id, "wait": "complete"}, nil)
	p.await(headings + ` == "Matcha Sencha"`)
	p.await(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	p.evaluate("history.back()")
	p.await(headings + ` == "Assam Keemun Matcha Sencha"`)
}

// noticeErrorsInFirefox proves that a silent console means a sound page: it causes an
// error of each kind, and excuses only those.
func noticeErrorsInFirefox(p *firefoxTab) {
	for report, cause := range map[string]string{
		"thrown on purpose":   `setTimeout(() => { throw new Error("thrown on purpose") })`,
		"rejected on purpose": `void Promise.reject(new Error("rejected on purpose"))`,
		"style-src-attr":      `document.body.setAttribute("style", "color: red")`,
	} {
		before := len(p.pageErrors)
		p.evaluate(cause)
		check.Eventually(p.t, func() error {
			p.evaluate("0") // Reports are read during a call.
			if len(p.pageErrors) == before {
				return fmt.Errorf("nothing reports %q", report)
			}
			return nil
		})
		caused := slices.DeleteFunc(p.pageErrors[before:], func(text string) bool { return strings.Contains(text, report) })
		p.pageErrors = append(p.pageErrors[:before], caused...)
	}
}
