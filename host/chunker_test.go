package host

import (
	"bytes"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	w "searchd/internal/testkit/wasmtest"
	"searchd/plugins/mediatype"
)

// emit makes a chunk of the bytes at address at, as many as length leaves on the stack.
func emit(at int32, length w.Code) w.Code { return w.Do(w.Const(at), length, w.Call(fnChunk, 0, 0)) }

func chunkTexts(out core.Chunked) (texts []string) {
	for _, s := range out.Sections {
		for _, c := range s.Chunks {
			texts = append(texts, c.Text)
		}
	}
	return texts
}

func TestAGuestReadsItsInputAndArguments(t *testing.T) {
	const keys = "source media_type max_tokens option.size option.none"
	arg := func(key string, capacity int32) w.Code {
		return w.Call(fnArg, int32(strings.Index(keys, key)), int32(len(key)), 100, capacity)
	}
	guest := testGuest(keys,
		emit(100, arg("source", 50)), emit(100, arg("media_type", 50)), emit(100, arg("max_tokens", 50)),
		// The full length comes back, and the rest of the buffer is left alone.
		emit(100, arg("option.size", 2)),
		emit(100, w.Do(arg("option.none", 50), w.Const(2), w.Add)),
		emit(200, w.Call(fnInputRead, 6, 200, 50)),
		emit(0, w.Call(fnInputLen)),
		emit(0, w.Do(w.Call(fnInputRead, 99, 200, 50), w.Call(fnCountTokens, 0, 8), w.Add)),
	)
	out, err := loadGuest(t, guest, Plugin{Options: map[string]string{"size": "big"}}, Options{}).Chunk(t.Context(), documentOf("hello world"))
	want := []string{"doc", "text/plain", "254", "bi4", "b", "world", keys[:11], keys[:2]}
	if got := chunkTexts(out); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSectionsGetNumbersAndTheRangeOfTheirChunks(t *testing.T) {
	out, err := runGuest(t, testGuest("abc",
		w.Call(fnChunk, 0, 1, 4, 6), w.Call(fnChunk, 1, 1, 2, 3),
		w.Call(fnSection, 0, 3), w.Call(fnSection, 0, 0), w.Call(fnChunk, 0, 3, 7, 10)), "0123456abc")
	want := []core.Section{
		{ID: "1", Location: []byte(`{"from":2,"to":6}`), Chunks: []core.Chunk{{Text: "a"}, {Text: "b"}}},
		{ID: "abc"},
		{ID: "3", Location: []byte(`{"from":7,"to":10}`), Chunks: []core.Chunk{{Text: "abc"}}},
	}
	if err != nil || !reflect.DeepEqual(out.Sections, want) {
		t.Errorf("got %+v, %v", out.Sections, err)
	}
}

func TestEveryKeyOfSetReachesTheOutput(t *testing.T) {
	out, err := runGuest(t, setting("title", "T", "at", "2026", "field.kind", "7", "field_json.big", "9007199254740993",
		"field_json.mixed", `[1.5, "a", true, 2]`, "field.gone", "x", "field_json.gone", "null",
		"heading", "H", "context", "A", "context", "B", "section.at", "2027", "location", ` {"page": 3}`), "")
	want := core.Chunked{
		Title: "T", At: "2026",
		Fields:   core.Fields{"kind": "7", "big": int64(9007199254740993), "mixed": []any{1.5, "a", true, int64(2)}},
		Sections: []core.Section{{ID: "1", Heading: "H", Context: []string{"A", "B"}, At: "2027", Location: []byte(`{"page": 3}`)}},
	}
	if err != nil || !reflect.DeepEqual(out, want) {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestOutputMayReachEachLimitAndNotPassIt(t *testing.T) {
	text := func(n int) string { return strings.Repeat("x", n) }
	repeated := func(code w.Code) func(int) w.Module {
		// A countdown in the word at address 0.
		return func(n int) w.Module {
			step := w.Do(w.Const(0, 0), w.Load, w.Const(1), w.Sub, w.Store, w.Const(0), w.Load, w.Code{0x45}, w.If(returning(0)))
			return testGuest("", w.Const(0, int32(n)), w.Store, w.Forever(code, step))
		}
	}
	for name, c := range map[string]struct {
		limit int
		guest func(n int) w.Module
	}{
		"title":      {2048, func(n int) w.Module { return setting("title", text(n)) }},
		"heading":    {2048, func(n int) w.Module { return setting("heading", text(n)) }},
		"context":    {512, func(n int) w.Module { return setting("context", text(n)) }},
		"section.at": {40, func(n int) w.Module { return setting("section.at", text(n)) }},
		"location":   {1024, func(n int) w.Module { return setting("location", `{"`+text(n-6)+`":1}`) }},
		"id":         {256, func(n int) w.Module { return testGuest(text(n), w.Call(fnSection, 0, int32(n))) }},
		"a chunk":    {32 << 10, func(n int) w.Module { return testGuest(text(n), w.Call(fnChunk, 0, int32(n), 0, 0)) }},
		"sections":   {50_000, repeated(w.Call(fnSection, 0, 0))},
		"chunks":     {100_000, repeated(w.Call(fnChunk, 8, 1, 0, 0))},
		"context items": {16, func(n int) w.Module {
			return setting(strings.Fields(strings.Repeat("context x ", n))...)
		}},
		"items": {256, func(n int) w.Module {
			return setting("field_json.a", "["+strings.Repeat("1,", n-1)+"1]")
		}},
		"fields": {64, func(n int) w.Module {
			var pairs []string
			for i := range n {
				pairs = append(pairs, "field."+text(i/8+1)+"abcdefgh"[i%8:][:1], "v")
			}
			return setting(pairs...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := runGuest(t, c.guest(c.limit), ""); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			_, err := runGuest(t, c.guest(c.limit+1), "")
			wantFailure(t, err, name)
		})
	}
}

func TestBadOutputFailsTheCallUnderThePluginsName(t *testing.T) {
	for want, guest := range map[string]w.Module{
		"outside its memory":             testGuest("", w.Call(fnChunk, pageSize-1, 2, 0, 0)),
		"bytes 4294967295 to 4294967297": testGuest("", w.Call(fnInputRead, 0, -1, 2), w.Drop),
		"not valid UTF-8":                testGuest("\xff", w.Call(fnChunk, 0, 1, 0, 0)),
		"0 to 4 of an input of 3":        testGuest("x", w.Call(fnChunk, 0, 1, 0, 4)),
		"2 to 1 of an input":             testGuest("x", w.Call(fnChunk, 0, 1, 2, 1)),
		`two sections the id "1"`:        testGuest("1", w.Call(fnSection, 0, 0), w.Call(fnSection, 0, 1)),
		"more than 256 MiB":              testGuest("", w.Forever(w.Call(fnChunk, 0, 32<<10, 0, 0))),
		`unknown key "titel"`:            setting("titel", "x"),
		"location is not a JSON object":  setting("location", "[1]"),
		"field_json.a is not":            setting("field_json.a", "[[1]]"),
		"field_json.b is not":            setting("field_json.b", "1 2"),
		"control character":              setting("field.\x1b[2J", "x"),
		"no  [2Jgood":                    testGuest("no\n\x1b[2Jgood", w.Call(fnFail, 0, 11), returning(1)),
		"status -7 and no message":       testGuest("", returning(-7)),
	} {
		t.Run(want, func(t *testing.T) {
			out, err := runGuest(t, guest, "abc")
			wantFailure(t, err, `chunker "guest": `, want)
			if out.Sections != nil {
				t.Errorf("a failed call gave %d sections", len(out.Sections))
			}
		})
	}
}

func TestAllThatAChunkerHandsOverIsChargedAsItGrows(t *testing.T) {
	long := strings.Repeat("x", 500)
	for name, guest := range map[string]w.Module{
		"chunks":          testGuest("", w.Forever(w.Call(fnChunk, 0, 32<<10, 0, 0))),
		"empty chunks":    testGuest("", w.Forever(w.Call(fnChunk, 0, 0, 0, 0))),
		"empty sections":  testGuest("", w.Forever(w.Call(fnSection, 0, 0))),
		"a title":         setting("title", long),
		"a heading":       setting("heading", long),
		"context":         setting("context", long),
		"a location":      setting("location", `{"`+long+`":1}`),
		"a field":         setting("field.a", long),
		"tiny items":      setting("field_json.a", "["+strings.Repeat("1,", 99)+"1]"),
		"a text to count": testGuest("", w.Call(fnCountTokens, 0, 500), w.Drop),
	} {
		t.Run(name, func(t *testing.T) {
			doc, room, refusals := documentOf(""), 499, 0
			doc.Reserve = func(bytes int) error {
				room -= bytes
				if room >= 0 {
					return nil
				}
				refusals++
				return core.ErrBusy
			}
			_, err := loadGuest(t, guest, Plugin{}, Options{}).Chunk(t.Context(), doc)
			if !errors.Is(err, core.ErrBusy) || refusals != 1 {
				t.Errorf("got %v, after %d refusals", err, refusals)
			}
		})
	}
}

func TestTextsToCountAreChargedOnlyForTheLongestBeyondTheInput(t *testing.T) {
	count := func(n int32) w.Code { return w.Do(w.Call(fnCountTokens, 0, n), w.Drop) }
	doc, charged := documentOf("0123456789"), 0
	doc.Reserve = func(bytes int) error {
		charged += bytes
		return nil
	}
	_, err := loadGuest(t, testGuest("", count(10), count(50), count(110), count(110)), Plugin{}, Options{}).Chunk(t.Context(), doc)
	if err != nil || charged != 100 {
		t.Errorf("got %v, with %d bytes charged", err, charged)
	}
}

func TestAFailureToCountTokensIsNotBlamedOnTheChunker(t *testing.T) {
	doc := documentOf("")
	doc.CountTokens = func(string) (int, error) { return 0, core.ErrEmbedderUnavailable }
	_, err := loadGuest(t, testGuest("", w.Call(fnCountTokens, 0, 1), w.Drop), Plugin{}, Options{}).Chunk(t.Context(), doc)
	if !errors.Is(err, core.ErrEmbedderUnavailable) || errors.Is(err, core.ErrPluginFailed) {
		t.Errorf("got %v", err)
	}
}

func TestGuestLinesAreLoggedOnlyAtDebugLevelAndBounded(t *testing.T) {
	var calls []w.Code
	for range 2 * maxLogLines {
		calls = append(calls, w.Call(fnLog, 3, 0, 6))
	}
	for level, want := range map[slog.Level]int{slog.LevelInfo: 0, slog.LevelDebug: maxLogLines} {
		var log bytes.Buffer
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))
		if _, err := loadGuest(t, testGuest("secret", calls...), Plugin{}, Options{Logger: logger}).Chunk(t.Context(), documentOf("")); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(log.String(), "secret"); got != want {
			t.Errorf("at level %v, %d lines; want %d", level, got, want)
		}
	}
}

func TestAutoPicksABuiltInChunkerByMediaType(t *testing.T) {
	for mediaType, want := range map[string]string{
		"Text/HTML; charset=utf-8": "html", mediatype.PDF: "markdown", mediatype.Docx: "markdown", mediatype.RST: "plain",
		mediatype.OfCode("a.rs"): "code", "text/javascript": "code", "text/x-log": "plain", "": "plain",
	} {
		if got := builtinChunker(mediaType); got != want || !slices.Contains(Builtins("chunker"), got) {
			t.Errorf("%q: got %s, want %s", mediaType, got, want)
		}
	}
}
