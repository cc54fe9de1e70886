package format

import (
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/pdftest"
)

// checkJoined parts pages with "\f".
func checkJoined(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := strings.Join(joinBrokenWords(strings.Split(text, "\f")), "\f"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTheRestOfADocumentDecidesAHyphenAtALinesEnd(t *testing.T) {
	checkJoined(t, map[string]string{
		"a ket-\ntle\fKettle":          "a kettle\fKettle",
		"a tea-\npot or tea-pot":       "a tea-pot or tea-pot",
		"a ket\u2010\ntle, the kettle": "a kettle, the kettle",
		"KET-\nTLE kettle":             "KETTLE kettle",
		"infor-\nma-\ntion":            "information",
	})
}

func TestAHyphenInDoubtGivesBothReadings(t *testing.T) {
	checkJoined(t, map[string]string{
		"a stainless-\nsteel pot":  "a stainless-steel pot\nstainlesssteel",
		"the refrig-\nerator hums": "the refrigerator hums\nrefrig-erator",
		"tea, pot, tea-\npot":      "tea, pot, tea-pot\nteapot",
		"state-of-the-\nart":       "state-of-the-art\ntheart",
		"pre-\nand post-war":       "pre- and post-war\npreand",
		"Java-\nScript\fkings":     "Java-Script\nJavaScript\fkings",
		"steep-\ning tea":          "steeping tea",
	})
}

func TestAWordIsWholeOverAPageBreak(t *testing.T) {
	checkJoined(t, map[string]string{
		"informa-\ftion, then":                   "information,\fthen",
		"informa-\n¹ A note.\n7\fTeas\ntion now": "information\n¹ A note.\n7\fTeas\nnow",
		"informa-\nPage 1\ftion":                 "information\nPage 1\f",
	})
}

func TestAHyphenThatBreaksNoWordIsLeftAlone(t *testing.T) {
	for _, text := range []string{"Anglo-\fSaxon", "mid-\n1990s\fmusic", "tea -\nor not", "2-\nfold", "the end-"} {
		checkJoined(t, map[string]string{text: text})
	}
}

func TestABrokenWordSkipsRunningLines(t *testing.T) {
	doc, err := readPDF(t.Context(), strings.NewReader(pdftest.Pages(t, "", "One\n1", "Two informa-\n2", "tion ends\n3")))
	check.NoError(t, err)
	check.Equal(t, doc.Text, "One\n\f\n\n# Green tea\n\nTwo information\n\f\nends\n")
}

func TestAFormWithOnlyItsValuesIsNoScan(t *testing.T) {
	file := pdftest.Drawn(t, pdftest.Drawing{Annotations: []string{"<</Subtype/Widget/FT/Tx/T(a)/V(# Kittiwake)>>"}, Fields: "10 0 R"})
	doc, err := readPDF(t.Context(), strings.NewReader(file))
	check.NoError(t, err)
	check.Equal(t, doc.Text, " # Kittiwake\n")
}

func TestAPlaceholderIsNoTitle(t *testing.T) {
	for title := range strings.SplitSeq(`Untitled|Untitled spreadsheet|Untitled presentation|Untitled-1|Untitled 2|Untitled design (3)|`+
		`Copy of Untitled document|Unbenanntes Dokument|Document sans titre|Documento sin título|無題|Document1|Book1|Slide 1|`+
		`PowerPoint Presentation|Présentation PowerPoint|PowerPoint-Präsentation|Word Document|New Microsoft Word Document|`+
		`Microsoft Word - plan|Microsoft PowerPoint - plan|my plan.xlsx|main.dvi|index.html|C:\plan|about:blank|(anonymous)|No Title| - `, "|") {
		check.Equal(t, statedTitle(title), "")
	}
}

func TestATitleThatResemblesAPlaceholderIsKept(t *testing.T) {
	for _, title := range []string{"Untitled Goose Game", "Document retention", "Form 16", "Design", "Microsoft Word for poets", "All about robots.txt", "1984"} {
		check.Equal(t, statedTitle(title), title)
	}
}

func FuzzJoiningWordsLosesNoLetter(f *testing.F) {
	f.Add("a-\nb c-\n1\fTop\nd, e-\fF")
	f.Fuzz(func(t *testing.T, text string) {
		counts := map[rune]int{}
		for _, r := range strings.Join(joinBrokenWords(strings.Split(strings.ToValidUTF8(text, ""), "\f")), "") {
			counts[r]++
		}
		for _, r := range text {
			if counts[r]--; isWordRune(r) && counts[r] < 0 {
				t.Fatalf("%q is lost", r)
			}
		}
	})
}
