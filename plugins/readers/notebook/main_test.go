package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/yuin/goldmark"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

func try(content string) (sdk.FileResult, error) {
	return sdk.TryReader(read, sdk.FileTrial{Content: []byte(content)})
}

func mustRead(t testing.TB, content string) sdk.ResultDocument {
	t.Helper()
	result, err := try(content)
	if err != nil {
		t.Fatal(err)
	}
	return result.Documents[0]
}

func notebookOf(cells ...string) string {
	return `{"metadata": {"kernelspec": {"language": "Python"}}, "cells": [` + strings.Join(cells, ",") + "]}"
}

func cellOf(kind, source string) string {
	quoted, _ := json.Marshal(source)
	return `{"cell_type": "` + kind + `", "source": ` + string(quoted) + "}"
}

func outputsOf(outputs string) string { return `{"cell_type": "code", "outputs": [` + outputs + "]}" }

func TestCellsBecomeMarkdown(t *testing.T) {
	data := strings.Repeat("aB3+", minBase64/4)
	for name, c := range map[string]struct{ cell, text string }{
		"lines":               {`{"cell_type": "markdown", "source": ["# A\r\n", "b"]}`, "# A\nb"},
		"code":                {cellOf("code", "# a\n"), "```python\n# a\n```"},
		"code with a fence":   {cellOf("code", "````\n```"), "`````python\n````\n```\n`````"},
		"raw":                 {cellOf("raw", "# a"), "```\n# a\n```"},
		"a rule first":        {cellOf("markdown", "---\nNote: a\n\n---"), "\n---\nNote: a\n\n---"},
		"prose between rules": {cellOf("markdown", "---\nsee: a\nthen more\n---"), "\n---\nsee: a\nthen more\n---"},
		"front matter":        {cellOf("raw", "---\ntitle: A\ntags:\n  - b\n---"), "---\ntitle: A\ntags:\n  - b\n---"},
		"data URIs":           {cellOf("markdown", `![a](data:image/png;base64,AA==) <img src="data:image/svg+xml,<g a='b'/>"> data: x`), `![a]() <img src=""> data: x`},
		"bare base64":         {cellOf("markdown", "a '"+data+"' "+data[1:]), "a '' " + data[1:]},
		"a stream in pieces":  {outputsOf(`{"output_type": "stream", "text": "wo"}, {"output_type": "stream", "text": ["rd\n"]}`), "```\nword\n```"},
		"a progress bar":      {outputsOf(`{"output_type": "stream", "text": "1%\r50%\rdone\r\nnext"}`), "```\ndone\nnext\n```"},
		"colours and links":   {outputsOf(`{"text": "\u001b[0;31mred\u001b(B\u001b[m \u001b]8;;file:a\u001b\\link\u001b]8;;\u0007!"}`), "```\nred link!\n```"},
		"a plain result":      {outputsOf(`{"data": {"text/plain": "42", "text/html": "<b>42</b>", "application/json": {"a": 1}}}`), "```\n42\n```"},
		"a Markdown result":   {outputsOf(`{"data": {"text/plain": "<object>", "text/markdown": "*a*"}}`), "*a*"},
		"an error":            {outputsOf(`{"ename": "KeyError", "evalue": "'a'", "traceback": ["x"]}`), "```\nKeyError: 'a'\n```"},
		"a picture":           {outputsOf(`{"data": {"image/png": "AAAA", "text/plain": "<Figure size 1x1>"}}, {"text": "a"}`), "```\na\n```"},
	} {
		if got := mustRead(t, notebookOf(c.cell)).Text; got != c.text+"\n\n" {
			t.Errorf("%s: the text is %q, want %q", name, got, c.text)
		}
	}
}

// endsWithHeading asks another parser whether a heading after the cell is still one.
func endsWithHeading(t *testing.T, cell string) bool {
	t.Helper()
	var html strings.Builder
	if err := goldmark.Convert([]byte(mustRead(t, notebookOf(cell, cellOf("markdown", "# End"))).Text), &html); err != nil {
		t.Fatal(err)
	}
	return strings.HasSuffix(html.String(), "<h1>End</h1>\n")
}

func TestAMarkdownCellDoesNotSwallowTheNext(t *testing.T) {
	for _, source := range []string{
		"```py\na", "~~~~\n~~~", "```\na\n```", "```a``` b", "    ```", "```\n    ```", "> ```\n> a", "<!-- a", "<PRE>\n\na", "<preface>",
		"- ```\n  a", "1. ```\n   a\n   ```", "- a\n  ```\n  b\nc", "- a\n  ```\n```", "<!-- a -->\n```", "<div>\n```\n</div>",
	} {
		if !endsWithHeading(t, cellOf("markdown", source)) {
			t.Errorf("%q swallows the next cell", source)
		}
	}
}

func TestVersion3IsRead(t *testing.T) {
	d := mustRead(t, "\ufeff"+`{"metadata": {"title": "T", "kernelspec": 1}, "worksheets": [{"cells": [{"cell_type": "heading", "level": 2, "source": ["A"]},
		{"cell_type": "code", "language": "julia", "input": ["1"], "outputs": [{"output_type": "pyout", "text": ["2"], "png": "AAAA"}]}]}]}`)
	for what, pair := range map[string][2]string{
		"text": {d.Text, "## A\n\n```julia\n1\n```\n\n```\n2\n```\n\n"}, "title": {d.Title, "T"},
		"language": {d.Fields["language"], "julia"}, "type": {d.MediaType, mediatype.Markdown},
	} {
		if pair[0] != pair[1] {
			t.Errorf("the %s is %q, want %q", what, pair[0], pair[1])
		}
	}
}

func TestABadFileIsNamedWithItsCause(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"cells\": [\n{\"sou":      "damaged at line 3",
		"{\n\"cells\": [1 2]\n}":       "damaged at line 2",
		"{\n\n\"cells\": \"a\"}":       "damaged at line 3",
		"{\n\"cells\": [\"\xe9\"]}":    "line 2, or is not a notebook (it is not UTF-8)",
		"{\n<<<<<<< HEAD\n\"cells\": ": "merge conflict",
		`{"a": 1}`:                     "no cells",
		`[1]`:                          "no cells",
		" ":                            "empty",
	} {
		if _, err := try(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

func TestLimitsHoldOnBothSides(t *testing.T) {
	const maxDepth = 10_000
	for want, file := range map[string]func(over int) string{
		"max depth": func(over int) string {
			return `{"cells": [], "a": ` + strings.Repeat("[", maxDepth-1+over) + strings.Repeat("]", maxDepth-1+over) + "}"
		},
		"its text is over": func(over int) string {
			return notebookOf(cellOf("markdown", strings.Repeat("x", maxText-len("\n\n")+over)))
		},
		"longest outputs": func(over int) string {
			return notebookOf(outputsOf(`{"text": [` + strings.Repeat(" ", maxSavedText-len("[]")+over) + "]}"))
		},
		"it is over": func(over int) string { return notebookOf() + strings.Repeat(" ", maxFile-len(notebookOf())+over) },
	} {
		if _, err := try(file(0)); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := try(file(1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("over the limit: %v, want %q", err, want)
		}
	}
}

func FuzzCodeStaysInItsFence(f *testing.F) {
	f.Add("```\n\x1b[0m\x1b]8\a\rdata:a/b;base64,AA\n- ~~~\n<pre")
	f.Add(notebookOf(outputsOf(`{"ename": "a", "data": {"text/plain": ["b"]}}`)))
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := try(source); err == nil && !json.Valid([]byte(strings.TrimPrefix(source, "\ufeff"))) {
			t.Error("damaged JSON was read")
		}
		mustRead(t, notebookOf(cellOf("markdown", source)))
		quoted, _ := json.Marshal(source)
		for _, cell := range []string{cellOf("code", source), outputsOf(`{"text": ` + string(quoted) + "}")} {
			if !endsWithHeading(t, cell) {
				t.Errorf("%s swallows the next cell", cell)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	cells := cellOf("markdown", strings.Repeat("Some words of a cell.\n", 20)) + "," + cellOf("code", strings.Repeat("x = f(y)\n", 20)) + "," +
		outputsOf(`{"data": {"image/png": "`+strings.Repeat("AAAA", 2000)+`"}}`)
	content := notebookOf(strings.Repeat(cells+",", 200) + cells)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		mustRead(b, content)
	}
}
