package ui_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

// Of the shop's products, so many have the word "kettle".
const products, kettles = 600, 153

// shopReader is the token of a key that only reads. newcomer is that of one whose only scope does not exist at first.
const shopReader, newcomer = "shop-reader-0123456789-0123456789", "newcomer-0123456789-0123456789-01"

// lengthReranker serves a /rerank endpoint that likes long texts best.
func lengthReranker(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Documents []string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		var results []map[string]int
		for i, text := range asked.Documents {
			results = append(results, map[string]int{"index": i, "relevance_score": len(text)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results}) // The search reports an answer that is cut short.
	}))
	t.Cleanup(server.Close)
	return server
}

func passage(source, text string, fields core.Fields) core.Op {
	return core.Op{Upsert: &core.Upsert{Source: source, Title: source, Fields: fields, Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: text}}}}}}
}

// shopProducts have 11 fields, of which the first five by name are of no use as facets.
func shopProducts() (ops []core.Op) {
	for i := range products {
		thing := "toaster"
		if i < kettles {
			thing = "kettle"
		}
		ops = append(ops, passage(fmt.Sprintf("p%03d", i), fmt.Sprintf("%s %x", thing, i*2654435761), core.Fields{
			"account_id": int64(i % 5), "article": int64(1000 + i), "barcode": fmt.Sprint("x", i), "blurb": strings.Repeat("long ", 30) + fmt.Sprint(i%3),
			"bought_in": "EUR", "brand": []string{"Acme", "Bolt", "Core"}[i%3], "colour": []string{"red", "blue"}[i%2], "price": float64(i) + 0.5,
			"released": fmt.Sprintf("%d-06-01", 2000+i%20), "stocked": i%4 == 0, "watts": int64(500 * (1 + i%4)),
		}))
	}
	return ops
}

func datedFiles() (ops []core.Op) {
	for _, file := range []struct{ folder, name, at, text string }{
		{"", "a.md", "2024-01-10T09:00:00Z", "Tea with lemon."},
		{"tax", "b.pdf", "2024-02-20T09:00:00Z", "Tea is a cost, so the tax office wants its receipt."},
		{"tax/old", "c.pdf", "2024-03-30T09:00:00Z", "Tea and a receipt for the tax office."},
		{"taxi", "d.md", "2024-04-05T09:00:00Z", "Tea in cabs, twice."},
	} {
		op := passage(file.name, file.text, core.Fields{"file.folder": file.folder, "file.name": file.name, "file.type": filepath.Ext(file.name)[1:]})
		op.Upsert.At = file.at
		ops = append(ops, op)
	}
	return ops
}

const markdownText = "## Steps\n\n- **Boil** the `water`\n- See [the guide](https://example.com/guide), not [this](javascript:alert(1))\n\n" +
	"![A pot](https://example.com/pot.png) <b>raw</b>\n\n| Tea | Minutes |\n| --- | --- |\n| Green | 2 |\n\n```sh\n# first\n"

func longTexts() []core.Op {
	long := make([]core.Chunk, 60)
	for i := range long {
		long[i].Text = strings.Repeat("Nothing much happens here. ", 12)
	}
	long[40].Text = "Descaling takes vinegar."
	code := &core.Upsert{Source: "brew.py", Text: new("# Steps\n\nprint(`x`, **a**)\n"), MediaType: "text/x-python"}
	return []core.Op{
		{Upsert: &core.Upsert{Source: "manual.pdf", Fields: core.Fields{"file.type": "pdf"}, Sections: []core.Section{
			{ID: "1", Location: json.RawMessage(`{"page":6}`), Chunks: []core.Chunk{{Text: "Contents."}, {Text: "Preface."}}},
			{ID: "2", Heading: "Care", Location: json.RawMessage(`{"page":7}`), Chunks: long},
		}}},
		{Upsert: &core.Upsert{Source: "recipe", Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: markdownText}, {Text: "# second\n```\nDone."}}}}}},
		{Upsert: code},
	}
}

// newSearchSite has the scopes "shop", with an embedder, "files" and "texts", with words only, and "keyed".
func newSearchSite(t *testing.T) site {
	s := site{browser: chromium(t)}
	reranker := lengthReranker(t)
	s.Server = endtoend.New(t, endtoend.Options{Env: []string{"READER=" + shopReader, "NEWCOMER=" + newcomer}, Config: fmt.Sprintf(`
[defaults]
embedder = "none"
reranker = "length"
[[scopes]]
match = "shop"
embedder = "tiny"
[[scopes]]
match = "keyed"
terms = "keyed"
key_file = %q
[plugins.tiny]
module = "builtin:bert"
options = { model = %q }
[plugins.length]
module = "builtin:rerank"
allow_hosts = [%q]
options = { url = %q }
[[keys]]
token = { env = "READER" }
scopes = ["*"]
access = "read"
[[keys]]
token = { env = "NEWCOMER" }
scopes = ["default"]
access = "write"
`, filepath.Join(tinybert.Write(t, map[string]string{"key": strings.Repeat("k", 32)}), "key"), tinybert.Write(t, tinybert.New(1).Files()),
		reranker.Listener.Addr(), reranker.URL)})
	s.Start()
	for scope, ops := range map[string][]core.Op{"shop": shopProducts(), "files": datedFiles(), "keyed": datedFiles(), "texts": longTexts()} {
		_, err := s.Batch(t.Context(), scope, core.Batch{Ops: ops})
		check.NoError(t, err)
	}
	return s
}

// filteredToken returns a token that sees only the PDFs of a scope.
func (s site) filteredToken(t *testing.T, scope string) string {
	signed, err := s.Command("token", "--scope", scope, "--where", "file.type=pdf").Output()
	check.NoError(t, err)
	return strings.TrimSpace(string(signed))
}
