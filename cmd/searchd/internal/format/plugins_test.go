package format

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

type declared = map[string]host.Plugin

func pluginsOf(t *testing.T, plugins declared) Plugins {
	h := check.Must(host.New(host.Options{Plugins: plugins}))
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	return Plugins{Host: h}
}

func forFiles(module string, files ...string) host.Plugin {
	return host.Plugin{Module: module, Files: files}
}

// outline has a line for each document, note and failure.
func (p Plugins) outline(t *testing.T, id string, content io.Reader) (lines []string) {
	for doc, err := range p.FormatOf(id).Read(t.Context(), content) {
		if err != nil {
			lines = append(lines, "failed: "+err.Error())
			continue
		}
		for _, note := range doc.Notes {
			if !strings.Contains(note, "records, with") {
				lines = append(lines, "note: "+note)
			}
		}
		lines = append(lines, strings.Join([]string{doc.ID, doc.Attachment, doc.At, doc.Chunker, doc.Text}, "|"))
	}
	return lines
}

// echo is a reader whose text is its input and then its media type.
func echo(t *testing.T) string {
	const read, arg, text = 0, 1, 2
	return w.Module{
		Data: "media_type",
		Imports: []w.Func{
			{Module: "searchd_v1", Name: "input_read", Params: 3, Results: 1},
			{Module: "searchd_v1", Name: "arg", Params: 4, Results: 1},
			{Module: "searchd_v1", Name: "text", Params: 2},
		},
		Funcs: []w.Func{{Name: "searchd_abi_v1"}, {Name: "searchd_read", Results: 1, Body: w.Do(
			w.Const(100), w.Call(read, 0, 100, 100), w.Call(text), w.Const(100), w.Call(arg, 0, 10, 100, 100), w.Call(text), w.Const(0),
		)}},
	}.Save(t)
}

func TestAFileGoesFromPluginToPluginUntilOneTakesIt(t *testing.T) {
	p := pluginsOf(t, declared{
		"a": forFiles(w.Reader(t, w.Step{"decline"}), "*"),
		"b": forFiles(w.Chunker(t, w.Step{"decline"}), "*"),
		"c": forFiles(w.Chunker(t), "faq.*"),
		"d": {Module: echo(t), Files: []string{"*.bin"}, MediaTypes: []string{"text/html"}},
	})
	for file, want := range map[[2]string]string{
		{"a.csv", "id,text\n7,tea"}:       "7||||tea",
		{"faq.csv", "id,text\r\n7,tea"}:   "|||c|id,text\n7,tea",
		{"faq.txt.gz", gzipped("tea")}:    "|||c|tea",
		{"faq.bin", "\x01\x02\x03 "}:      "||||\x01\x02\x03 application/octet-stream",
		{"a.html", "\ufeff<p>"}:           "||||\ufeff<p>text/html",
		{"a.HTML.gz", gzipped("packed ")}: "||||packed text/html",
	} {
		check.Equal(t, p.outline(t, file[0], strings.NewReader(file[1])), []string{want})
		check.Equal(t, p.outline(t, file[0], iotest.HalfReader(strings.NewReader(file[1]))), []string{want})
	}
}

func TestAttachmentsAreReadInTurnUnderNamesThatDiffer(t *testing.T) {
	p := pluginsOf(t, declared{"box": forFiles(w.Reader(t,
		w.Step{"attachment", "own.txt", "a"},
		w.Step{"document", "7"}, w.Step{"set", "at", "2026"}, w.Step{"text", "body\r\n"},
		w.Step{"attachment", "C:\\up/../b#1\n.txt", "b"},
		w.Step{"attachment", "rows.csv", "id,text\n1,c"}, w.Step{"attachment", "rows.csv", "no, table"},
		w.Step{"attachment", "photo.png", "\x89\x00\x01"}, w.Step{"attachment", "lost.docx", "no zip"}, w.Step{"attachment", "", "d"},
		w.Step{"attachment", strings.Repeat("é", 100) + ".md", "e"},
	), "*.box")})
	long := strings.Repeat("é", 62) + ".md"
	got := p.outline(t, "a.box", strings.NewReader(""))
	for i, line := range got {
		got[i], _, _ = strings.Cut(line, ": it ")
	}
	check.Equal(t, got, []string{
		"own.txt|own.txt|||a", "||||",
		"7/b 1 .txt|b 1 .txt|2026||b", "7/rows.csv#1||2026||c",
		`note: "7/rows (2).csv": read as plain text, not as records: line 1`, "7/rows (2).csv|rows (2).csv|2026||no, table",
		"7/photo.png|photo.png|2026||", `note: "7/lost.docx"`, "7/lost.docx|lost.docx|2026||", "7/attachment|attachment|2026||d",
		"7/" + long + "|" + long + "|2026||e", "7||2026||body\n",
	})
}

func TestAttachmentsEndAtTheStatedDepth(t *testing.T) {
	p := pluginsOf(t, declared{"box": forFiles(w.Reader(t, w.Step{"text", "x"}, w.Step{"attachment", "a.box", ""}), "*.box")})
	lines := p.outline(t, "a.box", strings.NewReader(""))
	check.Equal(t, strings.Contains(lines[0], fmt.Sprintf("within more than %d files", maxDepth)), true)
	check.Equal(t, lines[1], strings.Repeat("a.box#", maxDepth)+"a.box|a.box|||")
	check.Equal(t, lines[2], strings.Repeat("a.box#", maxDepth-1)+"a.box|a.box|||x")
}

func TestAnAttachmentWhosePluginCrashesIsAFailureThatMayPass(t *testing.T) {
	p := pluginsOf(t, declared{
		"box": forFiles(w.Reader(t, w.Step{"attachment", "a.scan", ""}, w.Step{"text", "body"}), "*.box"),
		"ocr": forFiles(w.Reader(t, w.Step{"trap"}), "*.scan"),
	})
	var texts []string
	for doc, err := range p.FormatOf("a.box").Read(t.Context(), strings.NewReader("")) {
		texts = append(texts, fmt.Sprint(doc.Text, errors.Is(err, core.ErrPluginFailed)))
	}
	check.Equal(t, texts, []string{"true", "bodyfalse"})
}

func TestAFileInWhichItsReaderFindsNothingSaysSo(t *testing.T) {
	p := pluginsOf(t, declared{"box": forFiles(w.Reader(t), "*.box")})
	check.Equal(t, p.outline(t, "a.box", strings.NewReader("x")), []string{"note: its reader found nothing in it, so it is found by its name alone", "||||"})
}

func TestAReaderStopsWhenItsDocumentsAreNoLongerWanted(t *testing.T) {
	p := pluginsOf(t, declared{"box": forFiles(w.Script("searchd_read", true, w.Step{"document", "1"}).Save(t), "*.box")})
	count := 0
	for _, err := range p.FormatOf("a.box").Read(t.Context(), strings.NewReader("")) {
		check.NoError(t, err)
		if count++; count == 3 {
			break
		}
	}
	check.Equal(t, count, 3)
}
