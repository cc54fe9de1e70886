package format

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"searchd/core"
	"searchd/internal/limits"
)

func read(name, content string) (docs []Document, errs []error) {
	for doc, err := range Of(name).Read(context.Background(), iotest.HalfReader(strings.NewReader(content))) {
		if err != nil {
			errs = append(errs, err)
		} else {
			doc.Notes = nil
			docs = append(docs, doc)
		}
	}
	return docs, errs
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	out, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // A buffer takes everything.
	w.Close()
	return out.String()
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	for name, clean := range map[string]string{
		"a.md":    "# Café\n\nA “naïve” résumé — 5 €.\n",
		"a.json":  "[\n{\"id\": \"é\", \"text\": \"A “naïve” résumé\"}\n]\n",
		"a.csv":   "id,text\né,\"A “naïve”\nrésumé\"\n2,Größe\n",
		"a.txt":   "Größe\nand weight\n",
		"a.jsonl": `{"id": "é", "text": "A “naïve” résumé"}` + "\n" + `{"id": 2, "text": "Größe"}` + "\n",
	} {
		want, errs := read(name, clean)
		if len(errs) > 0 || len(want) == 0 {
			t.Fatal(name, errs)
		}
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for form, content := range map[string]string{
			"byte-order mark":      "\ufeff" + clean,
			"CRLF":                 crlf,
			"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
			"Windows-1252":         encoded(t, charmap.Windows1252, crlf),
			"UTF-16LE":             encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
			"UTF-16BE":             encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
			"UTF-16LE, unmarked":   encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean),
			"UTF-16BE, unmarked":   encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
			"UTF-32":               encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean),
			"gzip":                 gzipped(clean),
			"gzip of Windows-1252": gzipped(encoded(t, charmap.Windows1252, clean)),
		} {
			for _, name := range []string{name, strings.ToUpper(name) + ".GZ"} {
				if got, errs := read(name, content); len(errs) > 0 || !reflect.DeepEqual(got, want) {
					t.Errorf("%s as %s: got %+v, %v; want %+v", name, form, got, errs, want)
				}
			}
		}
	}
}

func TestAStrayByteDoesNotGarbleTheRestOfUTF8(t *testing.T) {
	docs, errs := read("a.txt", "naïve 数据 caf\xe9")
	if len(errs) > 0 || docs[0].Text != "naïve 数据 café" {
		t.Errorf("got %+v, %v", docs, errs)
	}
}

func TestPaddingAndColourCodesDoNotSpoilWords(t *testing.T) {
	for name, content := range map[string]string{
		"a.log":   "\x1b[1;32mgreen\x1b[0m tea\x00\n",
		"a.jsonl": `{"text": "\u001b[32mgreen\u001b[m tea\u0000\n"}`,
	} {
		content += strings.Repeat("\n", 100)
		if docs, errs := read(name, content); len(docs) != 1 || strings.TrimSpace(docs[0].Text) != "green tea" {
			t.Errorf("%s: got %+v, %v", name, docs, errs)
		}
	}
}

func TestWhatIsNotReadableTextIsRefusedWithItsCause(t *testing.T) {
	packed := gzipped(strings.Repeat("words and more words ", 100))
	for want, contents := range map[string][]string{
		"binary":      {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x01\x02\x03\x04 abc", strings.Repeat("a", 2*sniffBytes) + "\x00b", "a\x00b", "\x00\x00\x00"},
		"gzip":        {packed[:len(packed)-12], packed[:3]},
		"than 32 MiB": {gzipped(strings.Repeat("a", MaxDocument+1))},
	} {
		for i, content := range contents {
			if docs, errs := read("a.txt", content); len(docs) > 0 || len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
				t.Errorf("%s %d: got %d documents and %v", want, i, len(docs), errs)
			}
		}
	}
	if docs, errs := read("a.txt", strings.Repeat("a", MaxDocument)); len(docs) != 1 {
		t.Errorf("a file at the limit: %v", errs)
	}
}

func TestRecordPartsAreFoundByTheirUsualNames(t *testing.T) {
	long := strings.Repeat("x", limits.FieldString)
	for line, want := range map[string]Document{
		`{"_id": "007", "title": "T", "text": "a\r\nb"}`:        {ID: "007", Title: "T", Text: "a\nb"},
		`{"ID": 9007199254740993, "Name": "T", "Body": "b"}`:    {ID: "9007199254740993", Title: "T", Text: "b"},
		`{"_id": {"$oid": "5f"}, "content": ["a", "b"]}`:        {ID: "5f", Text: "a\n\nb"},
		`{"title": "Only a title", "text": null}`:               {ID: "record-1", Title: "Only a title", Text: "Only a title"},
		`{"id": "a", "text": 0e0, "x": null}`:                   {ID: "a", Text: "0e0"},
		`{"id": "a", "text": "", "body": "half \ud83d"}`:        {ID: "a", Text: "half \ufffd", Fields: core.Fields{"text": ""}},
		`{"id": "a", "text": "t", "description": "d", "x": []}`: {ID: "a", Text: "t", Fields: core.Fields{"description": "d", "x": []any{}}},
		`{"id": "a", "text": "t", "n": 9007199254740993, "f": 2.0, "big": 99999999999999999999, "m": {"ok": true, "tags": ["x", null, 1]}}`: {
			ID: "a", Text: "t",
			Fields: core.Fields{"n": int64(9007199254740993), "f": 2.0, "big": "99999999999999999999", "m.ok": true, "m.tags": []any{"x", int64(1)}},
		},
		`{"id": "a", "text": "t", "parts": [{"name": "lid", "of": {"metal": ["tin", "zinc"]}}, "spare", {"name": "pot", "n": 2}], "grid": [["x"], ["y"]], "at2": [[1], [2]]}`: {
			ID: "a", Text: "t", LeftOut: []string{"at2"},
			Fields: core.Fields{"parts": []any{"spare"}, "parts.name": []any{"lid", "pot"}, "parts.of.metal": []any{"tin", "zinc"}, "parts.n": []any{int64(2)}, "grid": []any{"x", "y"}},
		},
		`{"id": "a", "text": "t", "review": "` + long[2:] + ` very good"}`: {ID: "a", Text: "t", Fields: core.Fields{"review": []any{long[2:], "very good"}}},
		`{"id": "a", "text": "t", "fits": "` + long + `", "over": "x` + long + `", "$k": 1, "rows": [{}]}`: {
			ID: "a", Text: "t", Fields: core.Fields{"fits": long}, LeftOut: []string{"over", "$k", "rows"},
		},
	} {
		want.Line, want.MediaType = 1, "text/plain"
		if want.Fields == nil {
			want.Fields = core.Fields{}
		}
		if got, errs := read("a.jsonl", line); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
			t.Errorf("%.80s: got %+v, %v; want %+v", line, got, errs, want)
		}
	}
}

func TestABadRecordIsNamedByItsLineAndSpoilsNoOther(t *testing.T) {
	for line, want := range map[string]string{
		`{"text": "a"`:               "bad JSON",
		`{"text": "a", "text": "b"}`: "duplicate",
		`["text"]`:                   "not a JSON object",
		`{"text": "a"},`:             "more follows",
		`{"words": "a"}`:             "has no text",
		`{"text": "a", "x": ` + strings.Repeat("[", 100): "nested",
	} {
		docs, errs := read("a.jsonl", `{"text": "first"}`+"\n\n"+line+"\n"+`{"text": "last"}`)
		if len(docs) != 2 || docs[1].Line != 4 || len(errs) != 1 {
			t.Fatalf("%s: got %+v, %v", line, docs, errs)
		}
		if e, ok := errors.AsType[*RecordError](errs[0]); !ok || e.Line != 3 || !strings.Contains(e.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", line, errs[0], want)
		}
	}
}

func TestTitleFromPathKeepsTheWordsOfTheName(t *testing.T) {
	for path, want := range map[string]string{
		"notes/release_plan-2.txt": "release plan 2",
		"doc/net/tcp.rst.txt.gz":   "tcp",
		"doc/net/README.MD":        "net README",
		"src/read_file.go":         "read_file.go",
		"src/Makefile":             "Makefile",
	} {
		if got := TitleFromPath(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func FuzzReadYieldsOnlyValidText(f *testing.F) {
	for _, seed := range []string{"caf\xe9\r\n", "\xff\xfea\x00", `{"id": 1, "text": "a", "m": {"k": [1.5, "\ud800"]}}`, gzipped("a"),
		"T\nid;text\n1;\"a\nb\"\n2;7\" c\n", ` {"n": 1, "rows": [{"text": "a"},
{"text": "b"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.txt", "a.jsonl", "a.json", "a.csv"} {
			docs, _ := read(name, content)
			for _, doc := range docs {
				if !utf8.ValidString(doc.ID) || !utf8.ValidString(doc.Title) || !utf8.ValidString(doc.Text) || len(doc.Fields) > limits.Fields {
					t.Errorf("%s: %+v", name, doc)
				}
			}
		}
	})
}
