package core_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage/dir"
)

// versionedChunkers has a chunker for each media type, whose identity the test sets.
type versionedChunkers struct {
	core.Plugins
	of map[string]string
}

func (e versionedChunkers) Chunker(name, mediaType string) (core.Chunker, error) {
	if name == core.AutoChunker {
		name = mediaType
	}
	if e.of[name] == "" {
		return nil, &core.Error{Code: core.ErrInvalid, Message: "no such chunker"}
	}
	return versionedChunker(e.of[name]), nil
}

type versionedChunker string

func (e versionedChunker) Identity() string { return string(e) }

func (versionedChunker) Chunk(_ context.Context, doc core.Document) (core.Chunked, error) {
	return core.Chunked{Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: doc.Text}}}}}, nil
}

func TestASourceIsStaleUntilItIsCutAgainEvenAfterAnExport(t *testing.T) {
	ctx, plugins := t.Context(), versionedChunkers{of: map[string]string{"text/a": "a@1", "text/b": "b@1", "faq": "faq@1"}}
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := dir.Open(t.TempDir())
	ok(err)
	defer store.Close()
	engine, err := core.Open(ctx, store, core.Options{Plugins: plugins})
	ok(err)
	defer engine.Close()
	first, _ := engine.Scope("first")
	copied, _ := engine.Scope("copied")
	upserts := []core.Upsert{
		{Source: "derived", Text: new("x"), MediaType: "text/a"},
		{Source: "named", Text: new("x"), MediaType: "text/a", Chunker: "faq"},
		{Source: "other", Text: new("x"), MediaType: "text/b"},
		{Source: "own", Revision: "r", Text: new("x"), MediaType: "text/a"},
		{Source: "sections", Sections: []core.Section{}},
	}
	send := func(s *core.Scope, want ...string) {
		t.Helper()
		var written []string
		for _, u := range upserts {
			result, err := s.Upsert(ctx, u)
			ok(err)
			if result.Written {
				written = append(written, u.Source)
			}
		}
		if !slices.Equal(written, want) {
			t.Errorf("wrote %v, want %v", written, want)
		}
	}
	stale := func(s *core.Scope, want ...string) {
		t.Helper()
		var got []string
		for after := new(""); after != nil; {
			page, err := s.Sources(ctx, core.SourcesQuery{Stale: true, After: *after, Limit: 1})
			ok(err)
			for _, info := range page.Sources {
				got = append(got, info.Source)
			}
			after = page.Next
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v are stale, want %v", got, want)
		}
	}
	send(first, "derived", "named", "other", "own", "sections")
	for u, err := range first.Export(ctx) {
		ok(err)
		_, err = copied.Upsert(ctx, u)
		ok(err)
	}
	for _, s := range []*core.Scope{first, copied} {
		plugins.of["text/a"], plugins.of["faq"] = "a@1", "faq@1"
		stale(s)
		send(s)
		plugins.of["text/a"] = "a@2"
		stale(s, "derived", "own")
		send(s, "derived", "own")
		stale(s)
		send(s)
		plugins.of["faq"] = "faq@2"
		stale(s, "named")
		send(s, "named")
		stale(s)
		delete(plugins.of, "faq")
		stale(s, "named")
	}
}

func TestEstimateFitsWordsScriptsWithoutSpacesAndLongRuns(t *testing.T) {
	for text, want := range map[string]int{
		"":                                   0,
		" \n\t\u00a0":                        0,
		strings.Repeat("three words, ", 192): 512,
		"le café naïf":                       4,
		strings.Repeat("東京の", 100):           300,
		strings.Repeat("x", 4800):            400,
	} {
		if got, err := core.EstimateTokens(text); err != nil || got != want {
			t.Errorf("%.20q: %d tokens, want %d", text, got, want)
		}
	}
}
