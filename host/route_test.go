package host

import (
	"errors"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

func namesOf(routes []Route) string {
	var names []string
	for _, r := range routes {
		names = append(names, r.Name())
	}
	return strings.Join(names, " ")
}

func TestAFileGoesToTheDeclaredPluginsByNameAndThenToABuiltInOne(t *testing.T) {
	// No module exists, since routing reads none.
	h := openHost(t, Options{Plugins: map[string]Plugin{
		"zeta": {Module: "absent.wasm", Files: []string{"*.eml", "*.Größe", "!draft.*"}},
		"ocr":  {Module: "absent.wasm", Files: []string{"/scans/*.eml"}, MediaTypes: []string{"image/*", "application/PDF"}},
		"xlsx": {Module: "builtin:xlsx", Memory: 1 << 30},
		"rtf":  {Module: "absent.wasm"},
	}})
	for file, want := range map[[2]string]string{
		{"docs/a.EML", "message/rfc822"}:        "zeta mail",
		{"docs/draft.eml", ""}:                  "mail",
		{"docs/scans/a.eml", ""}:                "ocr zeta mail",
		{"scans/a.eml", ""}:                     "ocr zeta mail",
		{"docs/old/scans/a.eml", ""}:            "zeta mail",
		{"a.gro\u0308ße", ""}:                   "zeta",
		{"a.png", "image/png"}:                  "ocr",
		{"a.pdf", "application/pdf; version=2"}: "ocr",
		{"docs/a.xlsx", ""}:                     "xlsx",
		{"docs/a.rtf", ""}:                      "",
		{"docs/Inbox.mbox/Info.plist", ""}:      "",
		{"docs/a.md", "text/markdown"}:          "",
	} {
		if got := namesOf(h.Routes(file[0], file[1])); got != want {
			t.Errorf("%v goes to %q, want %q", file, got, want)
		}
	}
	check.Equal(t, namesOf(h.DeclaredRoutes()), "ocr zeta")
}

func TestABadRouteIsRefusedWithItsKey(t *testing.T) {
	for want, decl := range map[string]Plugin{
		"plugins.it.files":       {Module: "a.wasm", Files: []string{"[[:nothing:]]"}},
		"plugins.it.media_types": {Module: "a.wasm", MediaTypes: []string{"pdf"}},
	} {
		if _, err := New(Options{Plugins: map[string]Plugin{"it": decl}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	h := openHost(t, Options{Plugins: map[string]Plugin{"it": {Module: "builtin:openai", Files: []string{"*.a"}}}})
	_, err := h.Routes("a.a", "")[0].Reader(t.Context())
	wantFailure(t, err, "for a reader or a chunker")
}

func TestATextGoesToTheChunkersOfItsTypeUntilOneTakesIt(t *testing.T) {
	declines, titles := w.Chunker(t, w.Step{"decline"}), w.Chunker(t, w.Step{"set", "title", "taken"})
	h := openHost(t, Options{Plugins: map[string]Plugin{
		"a":     {Module: declines, MediaTypes: []string{"text/x-faq", "text/x-shy"}},
		"b":     {Module: w.Reader(t), MediaTypes: []string{"text/*"}},
		"c":     {Module: titles, MediaTypes: []string{"text/x-faq"}},
		"plain": {Module: w.Chunker(t, w.Step{"set", "title", "last"})},
	}})
	identities := map[string]bool{}
	for mediaType, want := range map[string]string{"text/x-faq": "taken", "text/x-shy": "last", "text/plain": "last"} {
		c := findChunker(t, h, core.AutoChunker, mediaType)
		check.Equal(t, check.Must(c.Chunk(t.Context(), documentOf("tea"))).Title, want)
		identities[c.Identity()] = true
	}
	check.Equal(t, len(identities), 3)
	// A reader of the type makes no source stale.
	check.Equal(t, identities[findChunker(t, h, "plain", "").Identity()], true)

	_, err := findChunker(t, h, "a", "").Chunk(t.Context(), documentOf("tea"))
	wantFailure(t, err, "for which it was named")
	check.Equal(t, errors.Is(err, ErrDeclined), true)
}
