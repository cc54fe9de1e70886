package main

import (
	"os/exec"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

const prose = "Łyżka źdźbło, съешь ещё булок, 日本語の表示, مرحبا بالعالم, नमस्ते 🌱"

// makeNotebook prints one in the version that it is given, with the prose in every kind of cell and output.
const makeNotebook = `
import sys, nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
version, prose = int(sys.argv[1]), sys.argv[2]
outputs = [
    new_output("stream", text=f"printed\n{prose}"), new_output("error", ename="ValueError", evalue=prose, traceback=[]),
    new_output("execute_result", {"text/plain": f"result {prose}", "image/png": "iVBORw0K" * 50}, execution_count=1),
]
cells = [new_markdown_cell("# Heading"), new_markdown_cell(f"written\n{prose}"), new_code_cell(f"code\n{prose}", outputs=outputs)]
sys.stdout.buffer.write(nbformat.writes(new_notebook(cells=cells), version=version).encode())
`

func printed(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return string(output)
}

func sameWords(t *testing.T, got, want string) {
	t.Helper()
	words := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, "`", " ")), " ") }
	if words(got) != words(want) {
		t.Errorf("the words are %q, want %q", words(got), words(want))
	}
}

func TestNotebooksFromNbformatKeepEveryWord(t *testing.T) {
	python := testenv.Python(t, "nbformat")
	want := strings.ReplaceAll("# Heading written P code P printed P ValueError: P result P", "P", prose)
	for _, version := range []string{"3", "4"} {
		text := mustRead(t, printed(t, "", python, "-c", makeNotebook, version, prose)).Text
		// Version 3 gives each cell a language.
		sameWords(t, strings.Replace(text, "```python", "", 1), want)
	}
}

func TestANotebookFromPandocKeepsEveryWord(t *testing.T) {
	source := "# Heading\n\n" + prose + "\n\n```code\nprint('" + prose + "')\n```\n\nThe end.\n"
	text := mustRead(t, printed(t, source, testenv.Program(t, "pandoc"), "--from", "markdown", "--to", "ipynb")).Text
	sameWords(t, text, strings.Replace(source, "```code", "", 1))
}
