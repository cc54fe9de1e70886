package ui_test

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

func (p *tab) warnsOfReload() bool {
	p.t.Helper()
	return run(p, chromedp.Evaluate[bool](`!dispatchEvent(new Event("beforeunload", {cancelable: true}))`))
}

func (s servedSite) namesColumns(t *testing.T) {
	const first, second = `{"sku": "k1", "label": "Kettle", "blurb": "It boils."}` + "\n", `{"sku": "k2", "label": "Pot", "blurb": "It brews."}` + "\n"
	p := s.open(t, endtoend.Token, "/scopes?scope=columns")
	p.drop(".drop", fileOnDisk(t, "odd.jsonl", first+second))
	p.see(".uploads .note", "read as plain text, not as records")
	p.see(".uploads .outcome", "one text and no records")
	p.activate(".uploads button", "Name the columns")
	p.see("dialog .found", "sku, label, blurb")
	p.focused("input[name=id_column]")
	p.press("sku" + kb.Tab + "label" + kb.Tab + "blurb")
	p.inspect("columns")
	p.press(kb.Enter)
	p.see(".uploads .note", `id from "sku", title from "label" and text from "blurb"`)
	p.seeAll(".sources a", "odd.jsonl#k1", "odd.jsonl#k2")

	// The file's next version is read by the same columns.
	p.drop(".drop", fileOnDisk(t, "odd.jsonl", second))
	p.see(".uploads .outcome", "1 source removed")
	p.seeAll(".sources a", "odd.jsonl#k2")

	p.drop(".drop", fileOnDisk(t, "odd.csv", "Price list\nsku;\"long; text\"\nc1;Cup\n"))
	p.activate(`[aria-label="Name the columns of odd.csv"]`, "")
	p.see("dialog .found", "sku, long; text")
	p.typeInto("input[name=text_column]", "absent"+kb.Enter)
	p.see(".uploads .danger", `no column "absent"`)
}

func (s servedSite) offersToReplace(t *testing.T) {
	folder := tinybert.Write(t, map[string]string{"a.md": "Butter.", "b.md": "Jam.", "deep/faq.csv": "id,text\n1,Tea"})
	p := s.open(t, endtoend.Token, "/scopes?scope=again")
	p.drop(".drop", folder)
	p.see(".report [role=status]", "Indexed 3 of 3 files into again. 3 new.")
	p.see(".sources a", "tiny/a.md")

	edited := tinybert.Write(t, map[string]string{"a.md": "Cream.", "faq.csv": "id,text\n1,Tea"})
	p.drop(".drop", filepath.Join(edited, "a.md"), filepath.Join(edited, "faq.csv"))
	p.see(".report [role=status]", "2 waiting for you")
	p.see(".uploads button", "Replace tiny/deep/faq.csv")
	check.Equal(t, p.warnsOfReload(), true)
	p.inspect("offer")
	p.activate(".report button", "Replace all")
	p.see(".report [role=status]", "Indexed 3 of 3 files into again. 1 new, 1 replaced, 1 unchanged.")
	p.seeAll(".sources a", "tiny/a.md", "tiny/b.md", "tiny/deep/faq.csv#1")

	p.drop(".drop", fileOnDisk(t, "b.md", "Another."))
	p.see(".uploads button", "Replace tiny/b.md")
	p.inspectOnPhone("phone-offer")
	p.activate(".uploads button", "Add as new")
	p.seeAll(".sources a", "b.md", "tiny/a.md", "tiny/b.md", "tiny/deep/faq.csv#1")
}

func (s servedSite) keepsADrop(t *testing.T) {
	p, g := s.openBehindGate(t, "/scopes?scope=kept")
	check.Equal(t, p.warnsOfReload(), false)
	p.drop(".drop", fileOnDisk(t, "bad.docx", "PK"), fileOnDisk(t, "a.md", "Butter."))
	g.uploads <- struct{}{}
	p.see(".uploads .danger", "bad.docx")
	p.drop(".drop", fileOnDisk(t, "b.md", "Jam."))
	p.see(".report [role=status]", "Indexing 2 of 3: a.md")
	check.Equal(t, p.warnsOfReload(), true)

	p.click("#tabs a", "Health")
	p.see(".reminder", "Indexing 2 of 3")
	p.inspect("reminder")
	close(g.uploads)
	p.click(".reminder", "1 file not indexed")
	p.see(".report [role=status]", "Indexed 2 of 3 files into kept. 2 new, 1 failed.")
	p.see(".uploads .danger", "bad.docx")
	check.Equal(t, p.warnsOfReload(), false)

	p.click("button", "Sign out")
	p.focused("#token")
	p.seeVisible(".reminder")
}

func (s servedSite) sendsTheRest(t *testing.T) {
	p, g := s.openBehindGate(t, "/scopes?scope=outage")
	p.see(".empty", "No sources here")
	g.down.Store(true)
	p.drop(".drop", fileOnDisk(t, "a.md", "Butter."), fileOnDisk(t, "b.md", "Jam."), fileOnDisk(t, "c.md", "Tea."))
	p.see(".report [role=alert]", "The server cannot be reached")
	p.seeAll(".uploads .outcome", "Not sent", "Not sent", "Not sent")
	g.down.Store(false)
	p.see(".card", "does not exist yet")
	p.activate(".report button", "Send the rest")
	p.activate(".report button", "Stop")
	close(g.uploads)
	p.seeAll(".uploads .outcome", "New: 1 chunk", "Not sent", "Not sent")
	p.seeAll(".sources a", "a.md")
	p.activate(".report button", "Send the rest")
	p.seeAll(".sources a", "a.md", "b.md", "c.md")
	p.activate(".report button", "Clear")
	p.seeVisible(".report")
}
