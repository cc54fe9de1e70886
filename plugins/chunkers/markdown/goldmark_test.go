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
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	nethtml "golang.org/x/net/html"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/chunktest"
)

var (
	reference = goldmark.New(goldmark.WithExtensions(extension.Strikethrough))
	imageTag  = regexp.MustCompile(`<img src="[^"]*" alt="([^"]*)"[^>]*>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
	// touching finds words that only the edge of an image lies between.
	touching = regexp.MustCompile(`([\pL\d.,])\x00+([\pL\d])`)

	// whole also renders HTML, tables and task lists.
	whole = goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table, extension.TaskList),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	itemNumber = regexp.MustCompile(`(?m)^ *(\d+[.)]\s)+`)
)

// referenceText renders a page with goldmark, and takes the text out with an HTML parser.
func referenceText(t *testing.T, page string) string {
	var rendered bytes.Buffer
	if err := whole.Convert([]byte(page), &rendered); err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for z, last := nethtml.NewTokenizer(&rendered), ""; z.Next() != nethtml.ErrorToken; {
		token := z.Token()
		if token.Type == nethtml.TextToken && last != "<script>" && last != "<style>" {
			b.WriteString(token.Data)
		} else if token.Data == "br" || token.Data == "sup" || listed(blockElements, token.Data) {
			b.WriteByte(' ')
		}
		for _, a := range token.Attr {
			if a.Key == "alt" {
				b.WriteString(" " + a.Val + " ")
			}
		}
		if last = ""; token.Type == nethtml.StartTagToken {
			last = "<" + token.Data + ">"
		}
	}
	return b.String()
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// missing returns the words that the first list has more often than the second.
func missing(these, from []string) (words []string) {
	counts := map[string]int{}
	for _, word := range from {
		counts[word]++
	}
	for _, word := range these {
		if counts[word]--; counts[word] < 0 {
			words = append(words, word)
		}
	}
	return words
}

// referenceHeadings renders the top-level headings with goldmark, and keeps their text.
func referenceHeadings(t *testing.T, page string) (headings []string) {
	source := []byte(page)
	for n := reference.Parser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		if h, ok := n.(*ast.Heading); ok {
			var rendered bytes.Buffer
			if err := reference.Renderer().Render(&rendered, source, h); err != nil {
				t.Fatal(err)
			}
			words := html.UnescapeString(anyTag.ReplaceAllString(imageTag.ReplaceAllString(rendered.String(), "\x00$1\x00"), ""))
			for touching.MatchString(words) {
				words = touching.ReplaceAllString(words, "$1 $2")
			}
			words = strings.ReplaceAll(words, "\x00", "")
			headings = append(headings, fmt.Sprint(h.Level, " ", withoutAnchor(strings.Join(strings.Fields(words), " "))))
		}
	}
	return headings
}

// agree returns the number of headings in the page.
func agree(t *testing.T, name, page string) int {
	t.Helper()
	var got []string
	for _, h := range render(page, 0).headings {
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

// realPages are those of this project and of Go's own tree, or those under MARKDOWN_CORPUS,
// by their paths and without their front matter.
func realPages(t *testing.T) map[string]string {
	goroot, err := exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	roots := []string{testenv.Root(t), strings.TrimSpace(string(goroot))}
	if corpus := os.Getenv("MARKDOWN_CORPUS"); corpus != "" {
		roots = []string{corpus}
	}
	pages := map[string]string{}
	for _, root := range roots {
		err := filepath.WalkDir(root+"/", func(path string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() || filepath.Ext(path) != ".md" {
				return err
			}
			content, err := os.ReadFile(path)
			if page := string(content); chunktest.Suits(page) {
				pages[path] = page[readFrontMatter(page).end:]
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return pages
}

func TestHeadingsOfRealDocumentsAgreeWithGoldmark(t *testing.T) {
	pages, headings := realPages(t), 0
	for path, page := range pages {
		headings += agree(t, path, page)
	}
	t.Logf("%d headings in %d pages", headings, len(pages))
	if headings < 20 {
		t.Error("too few to show anything")
	}
}

// The chunker keeps more than a browser shows, such as comments and <placeholders>.
func TestWordsOfRealDocumentsAgreeWithGoldmark(t *testing.T) {
	total, lost, added := 0, 0, 0
	for path, page := range realPages(t) {
		got := wordsOf(itemNumber.ReplaceAllString(render(page, 0).text.String(), ""))
		want := wordsOf(itemNumber.ReplaceAllString(referenceText(t, page), ""))
		gone, more := missing(want, got), missing(got, want)
		if len(gone)+len(more) > 0 {
			t.Logf("%s: lost %d %.20q, added %d %.20q", path, len(gone), gone[:min(8, len(gone))], len(more), more[:min(8, len(more))])
		}
		total, lost, added = total+len(want), lost+len(gone), added+len(more)
	}
	t.Logf("of %d words, %d are lost and %d added", total, lost, added)
	if total < 10_000 {
		t.Error("too few to show anything")
	}
	if lost > total/2000 {
		t.Error("too many are lost")
	}
	if added > total/50 {
		t.Error("too many are added")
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
		if got := render(page, 0).headings; len(got) != want {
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

// Marks that stay count too. White space does not, as images are set apart.
func TestTextOfRandomPagesAgreesWithGoldmark(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	// The chunker keeps the numbers of items, comments and bare unclosed tags, and goldmark makes a table of an indented "---".
	unlike := strings.NewReplacer("1. ", "- ", "2) ", "+ ", "<!-- note", "<div>", "<pre>", "<pre id=x>", "---", "___")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for i := 0; i < 20_000 && !t.Failed(); i++ {
		inline := "a " + randomInline(r)
		for _, page := range []string{
			unlike.Replace(randomPage(r)),
			inline + "\nb " + randomInline(r),
			"> - " + inline + "\n>   b " + randomInline(r),
			"| a | b |\n|:--|--:|\n| c | " + inline + " |",
		} {
			page += "\n\n[Known]: /url\n"
			if got, want := render(page, 0).text.String(), referenceText(t, page); squeeze(got) != squeeze(want) {
				t.Errorf("%q:\n     ours %q\n goldmark %q", page, got, want)
			}
		}
	}
}
