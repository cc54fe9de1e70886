package ziptest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// minShare is how many of a file's words a reader must keep.
const minShare = 0.99

// A Folder is where a test has other programs make its files.
type Folder struct {
	t   testing.TB
	dir string
}

// NewFolder returns an empty one.
func NewFolder(t testing.TB) Folder { return Folder{t, t.TempDir()} }

// Write adds a file.
func (f Folder) Write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// Read returns a file.
func (f Folder) Read(name string) []byte {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.t.Fatal(err)
	}
	return content
}

// Run returns what a program prints there.
func (f Folder) Run(program string, args ...string) string {
	f.t.Helper()
	var failure strings.Builder
	cmd := exec.CommandContext(f.t.Context(), program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = f.dir, &failure, append(os.Environ(), "PYTHONUTF8=1", "LC_ALL=C.UTF-8")
	output, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", program, err, failure.String())
	}
	return string(output)
}

// Convert has LibreOffice save files in a format such as "ods", in the folder "converted".
func (f Folder) Convert(soffice, format string, files ...string) {
	f.t.Helper()
	profile := "-env:UserInstallation=file://" + filepath.Join(f.dir, "profile")
	f.Run(soffice, append([]string{profile, "--headless", "--convert-to", format, "--outdir", "converted"}, files...)...)
}

// sentences are in several scripts.
var sentences = []string{
	"The heron waits in the shallow river until a fish comes near",
	"Łyżka leży obok żółtego talerza, a Straße und Größe bleiben heil",
	"Цапля стоит в мелкой реке и ждёт рыбу",
	"Ο ερωδιός περιμένει στο ρηχό ποτάμι",
	"ينتظر مالك الحزين في النهر الضحل",
	"האנפה ממתינה בנהר הרדוד",
	"बगुला उथली नदी में मछली का इंतज़ार करता है",
	"鷺は浅い川で魚を待っている 백로가 얕은 강에서 기다린다",
}

// Markdown returns a text of some sections, with all that a document or a slide commonly holds. Each
// piece has a word of its own, and none of the markup has a letter.
func Markdown(sections int) string {
	var text strings.Builder
	count := 0
	next := func() string {
		count++
		return fmt.Sprintf("%s piece%d", sentences[count%len(sentences)], count)
	}
	for i := range sections {
		fmt.Fprintf(&text, "# %s\n\n%s^[%s] *%s* & **%s**\n\n- %s\n    - %s\n\n", next(), next(), next(), next(), next(), next(), next())
		if i%2 == 0 {
			fmt.Fprintf(&text, "| %s | %s |\n|---|---|\n| %s | %s |\n\n", next(), next(), next(), next())
		}
		count++
	}
	return text.String()
}

// Sentences returns lines of plain text in several scripts.
func Sentences() string { return strings.Join(sentences, "\n") }

// KeepsWords requires that nearly all the words of an independent extraction are in a reader's text, as often.
func KeepsWords(t testing.TB, what, got, want string) {
	t.Helper()
	left := map[string]int{}
	for _, word := range words(got) {
		left[word]++
	}
	var lost []string
	wanted := words(want)
	for _, word := range wanted {
		if left[word]--; left[word] < 0 {
			lost = append(lost, word)
		}
	}
	share := 1 - float64(len(lost))/float64(len(wanted))
	t.Logf("%s: %.2f%% of %d words are kept", what, 100*share, len(wanted))
	if len(wanted) == 0 || share < minShare {
		t.Errorf("%s loses %q", what, lost)
	}
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) })
}
