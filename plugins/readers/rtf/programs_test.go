package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"searchd/internal/testkit/testenv"
)

const sample = `---
title: Gärten der Welt
---

# Łyżka i widelec

A sentence with a foot**note**[^1] goes on to a [linked phrase](https://example.org/hidden), “quoted” {braces}.

[^1]: Съешь ещё этих мягких булок.

## Καλημέρα κόσμε

- 日本語の表示 ソフト
- 안녕하세요 세계
    1. 你好 世界 𠮷野家

שלום עולם טוב

مرحبا بالعالم नमस्ते दुनिया สวัสดี Tiếng Việt

| Plant | Höhe |
|-------|------|
| déjà  | 120  |

> Quoted words stay.

    code keeps spaces
`

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark) })
}

// missingWords returns those of want that got has less often.
func missingWords(got, want string) (missing []string) {
	counts := map[string]int{}
	for _, word := range words(got) {
		counts[word]++
	}
	for _, word := range words(want) {
		if counts[word]--; counts[word] < 0 {
			missing = append(missing, word)
		}
	}
	return missing
}

func TestFilesFromPandocAndLibreOfficeKeepTheirWords(t *testing.T) {
	pandoc, soffice, dir := testenv.Program(t, "pandoc"), testenv.Program(t, "soffice"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sample.md"), []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pandoc.rtf", "from-docx.docx", "from-odt.odt"} {
		run(t, dir, pandoc, "--standalone", "sample.md", "-o", name)
	}
	run(t, dir, pandoc, "--standalone", "--to", "plain", "sample.md", "-o", "plain.txt")
	run(t, dir, soffice, "-env:UserInstallation=file://"+dir+"/profile", "--headless", "--convert-to", "rtf", "from-docx.docx", "from-odt.odt")
	file := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}

	plain := file("plain.txt")
	for _, name := range []string{"pandoc.rtf", "from-docx.rtf", "from-odt.rtf"} {
		text := mustRead(t, file(name)).Text
		if missing := missingWords(text, plain); len(missing)*100 > len(words(plain)) {
			t.Errorf("%s lacks %q", name, missing)
		}
		if extra := missingWords(plain, text); len(extra) > 0 {
			t.Errorf("%s has gained %q", name, extra)
		}
		for _, want := range []string{"# Łyżka i widelec\n", "## Καλημέρα κόσμε\n", "a footnote goes on", "Plant | Höhe\ndéjà | 120\n"} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q in:\n%s", name, want, text)
			}
		}
	}
}
