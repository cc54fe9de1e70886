package main

import (
	"bytes"
	"fmt"
	"html"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/chunktest"
)

var (
	reference = goldmark.New(goldmark.WithExtensions(extension.Strikethrough))
	imageTag  = regexp.MustCompile(`<img src="[^"]*" alt="([^"]*)"[^>]*>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
)

// referenceHeadings renders the top-level headings with goldmark, and keeps their text.
func referenceHeadings(t *testing.T, page string) (headings []string) {
	source := []byte(page)
	for n := reference.Parser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		if h, ok := n.(*ast.Heading); ok {
			var rendered bytes.Buffer
			if err := reference.Renderer().Render(&rendered, source, h); err != nil {
				t.Fatal(err)
			}
			words := html.UnescapeString(anyTag.ReplaceAllString(imageTag.ReplaceAllString(rendered.String(), "$1"), ""))
			headings = append(headings, fmt.Sprint(h.Level, " ", withoutAnchor(strings.Join(strings.Fields(words), " "))))
		}
	}
	return headings
}

// agree returns the number of headings in the page.
func agree(t *testing.T, name, page string) int {
	t.Helper()
	var got []string
	for _, h := range findHeadings(page, 0) {
		got = append(got, fmt.Sprint(h.Level, " ", h.Text))
	}
	want := referenceHeadings(t, page)
	if !slices.Equal(got, want) {
		for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
			got, want = got[1:], want[1:]
		}
		t.Errorf("%q:\n     ours %.100q\n goldmark %.100q", name, got[:min(2, len(got))], want[:min(2, len(want))])
	}
	return len(want)
}

// The documents are those of this project and of Go's own tree, or those under MARKDOWN_CORPUS.
func TestHeadingsOfRealDocumentsAgreeWithGoldmark(t *testing.T) {
	goroot, err := exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	roots := []string{testenv.Root(t), strings.TrimSpace(string(goroot))}
	if corpus := os.Getenv("MARKDOWN_CORPUS"); corpus != "" {
		roots = []string{corpus}
	}
	pages, headings := 0, 0
	for _, root := range roots {
		err := filepath.WalkDir(root+"/", func(path string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() || filepath.Ext(path) != ".md" {
				return err
			}
			content, err := os.ReadFile(path)
			if page := string(content); chunktest.Suits(page) {
				pages, headings = pages+1, headings+agree(t, path, page[readFrontMatter(page).end:])
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d headings in %d pages", headings, pages)
	if headings < 20 {
		t.Error("too few to show anything")
	}
}

func randomPage(r *rand.Rand) string {
	starts := []string{"", "", "", "", "", "", " ", "  ", "   ", "    ", "\t", "> ", ">", "- ", "1. ", "2) ", "*   ", "  - "}
	lines := []string{"", "", "", "text", "more text", "# One", "## Two ##", "#no", "####### no", "#", "===", "---", "* * *", "```", "````", "~~~",
		"``` a`b", "<div>", "</div>", "<!-- note", "-->", "<pre>", "</pre> x", "<a href='x'>", "<b>bold</b>", "[label]: /url"}
	var b strings.Builder
	for range 1 + r.IntN(10) {
		// goldmark has rules of its own for empty list items, so there are none here.
		if line := lines[r.IntN(len(lines))]; line != "" {
			b.WriteString(starts[r.IntN(len(starts))] + line)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func randomInline(r *rand.Rand) string {
	pieces := []string{"word", "é", " ", " ", " ", "*", "**", "_", "__", "`", "``", " ~~gone~~ ", "[link](/url)", `[a *b*](<u v> "t")`, "![alt](i.png)",
		"[known]", "[text][known]", "[unknown]", "(", ")", `\*`, `\a`, "&amp;", "&#233;", "&nope;", "<i>", "</i>", "<https://a.example/b_c>", "< 3", "!", "."}
	var b strings.Builder
	for range 1 + r.IntN(8) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func TestAnEmptyListItemHoldsOnlyWhatFollowsItAtOnce(t *testing.T) {
	for page, want := range map[string]int{"-\n  # In\n": 0, "-\n\n  # Out\n": 1, "Words\n-\n": 1, "1.\n   * * *\n   # In\n": 0} {
		if got := findHeadings(page, 0); len(got) != want {
			t.Errorf("%q has the headings %v", page, got)
		}
	}
}

func TestHeadingsOfRandomPagesAgreeWithGoldmark(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < 20_000 && !t.Failed(); i++ {
		for _, page := range []string{randomPage(r), "# " + randomInline(r) + "\n\n[Known]: /url\n"} {
			agree(t, page, page)
		}
	}
}
