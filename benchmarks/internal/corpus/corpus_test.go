package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"searchd/benchmarks/internal/work"
)

const five = "one two three four five"

func TestPagesAreCutIntoParagraphsUnderTheirHeadings(t *testing.T) {
	for name, c := range map[string]struct {
		cut  func(*page, string)
		text string
		want []Paragraph
	}{
		"html": {
			(*page).html,
			"<title>A &amp; B</title><script>var a = b + c + d + e</script><li>Next page<h2>Use¶</h2><p>one <b>two</b> three<br>four five",
			[]Paragraph{{Title: "A & B", Heading: "Use", Text: five}},
		},
		"reStructuredText": {
			(*page).plain,
			"====\nName\n====\n\none two\nthree four five\n\nUse\n---\n" + five + "\xff",
			[]Paragraph{{Title: "Name", Text: five}, {Title: "Name", Heading: "Use", Text: five}},
		},
		"POD": {(*page).plain, "=head2 In use\n\n" + five, []Paragraph{{Title: "file", Heading: "In use", Text: five}}},
		"too long": {
			(*page).plain,
			strings.Repeat("a ", maxWords) + five,
			[]Paragraph{{Title: "file", Text: strings.TrimSpace(strings.Repeat("a ", maxWords))}, {Title: "file", Text: five}},
		},
		"too short": {(*page).plain, "one two three four 5", nil},
	} {
		var got []Paragraph
		c.cut(&page{name: "file", emit: func(p Paragraph) { got = append(got, p) }}, c.text)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADictionaryEntryIsReadOnceAndCutIntoSenses(t *testing.T) {
	var got []Paragraph
	p := &page{emit: func(p Paragraph) { got = append(got, p) }}
	entry := "cat\n  n 1: " + five + "\n  2: a b c d e\n" // 50 bytes, which is "y"
	if err := p.dictionary("cat\tA\ty\ncats\tA\ty\n", entry); err != nil {
		t.Fatal(err)
	}
	if want := []Paragraph{{Title: "cat", Text: five}, {Title: "cat", Text: "a b c d e"}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if p.dictionary("cat\tA\tz\n", entry) == nil {
		t.Error("an entry that runs past the end was accepted")
	}
}

func TestTheCorpusKeepsEachParagraphOnceAndKnowsItsHash(t *testing.T) {
	defer func(all []debianPackage) { packages = all }(packages)
	packages = []debianPackage{{"manual", []string{".pod"}}}
	dir := t.TempDir()
	root := filepath.Join(dir, "debs", "manual")
	if err := os.MkdirAll(root, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "a.pod"), []byte(five+"\n\n"+five+"\n\na b c d e"), 0o644); err != nil {
		t.Fatal(err)
	}
	want := `{"id":"0","title":"a","heading":"","text":"` + five + `"}` + "\n" + `{"id":"1","title":"a","heading":"","text":"a b c d e"}` + "\n"
	for _, how := range []string{"built", "cached"} {
		c, err := Ensure(dir)
		data, _ := os.ReadFile(c.Path)
		if err != nil || string(data) != want || c.Count != 2 || c.SHA256 != work.Hash(data) {
			t.Fatalf("%s: %+v, %v, holding %s", how, c, err, data)
		}
		packages = nil // so that a second build would differ
	}
}

func TestDrawnQueriesAreSeededAndComeFromTheCorpus(t *testing.T) {
	var paragraphs []Paragraph
	var all string
	for i := range 100 {
		text := fmt.Sprintf("quick brown foxes jumped over the sleepy %c%c dogs again", 'a'+i%10, 'a'+i/10)
		paragraphs, all = append(paragraphs, Paragraph{Text: text + "."}), all+text+"\n"
	}
	path := filepath.Join(t.TempDir(), "corpus.jsonl")
	if err := writeLines(path, paragraphs); err != nil {
		t.Fatal(err)
	}
	first, err := draw(path, 4)
	second, _ := draw(path, 4)
	if err != nil || len(first) != 20 || !reflect.DeepEqual(first, second) {
		t.Fatalf("drew %v, then %v: %v", first, second, err)
	}
	for _, q := range first {
		if q.Text == "" || (q.Kind == "quote" || q.Kind == "sentence") && !strings.Contains(all, q.Text) {
			t.Errorf("%+v is not in the corpus", q)
		}
	}
}
