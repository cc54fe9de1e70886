package analysis

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// forms has, for each language, a word and then other forms of it.
var forms = map[string]string{
	"arabic": "كتاب الكتاب", "danish": "hest hestene", "dutch": "boek boeken", "english": "run running",
	"finnish": "kylä kylässä", "french": "université universités l’université UNIVERSITE", "german": "Haus Häuser",
	"hungarian": "ház házból", "irish": "bád mbád", "italian": "amico dell'amico amica", "norwegian": "båt båtene",
	"porter": "run running", "portuguese": "informação informações informacao", "romanian": "funcție funcţie funcția",
	"russian": "книга книгами", "spanish": "información informaciones informacion", "swedish": "båt båtarna",
	"tamil": "மாணவர் மாணவர்கள்", "turkish": "kız KIZ kızları Kız'ın",
}

func TestEveryLanguageJoinsFormsAndFlagsItsStopWords(t *testing.T) {
	for name, load := range languages {
		a, words := analyser(t, name), strings.Fields(forms[name])
		first := strings.Fields(termsOf(a, words[0]))
		for _, other := range words[1:] {
			if got := a.Words(nil, other); !slices.Contains(first, got[0].Term) {
				t.Errorf("%s: %s gives %v, and %s %q", name, other, got, words[0], first)
			}
		}
		for stop := range strings.FieldsSeq(load().stopWords) {
			if got := a.Words(nil, stop); len(got) != 1 || !got[0].Stop {
				t.Errorf("%s: %q gives %v", name, stop, got)
			}
		}
	}
}

func TestLettersOfAnAlphabetAreNotAccents(t *testing.T) {
	for _, c := range [][3]string{{"spanish", "año", "ano"}, {"swedish", "får", "far"}, {"danish", "sø", "so"}, {"finnish", "sää", "saa"}} {
		if a := analyser(t, c[0]); slices.Contains(strings.Fields(termsOf(a, c[1])), termsOf(a, c[2])) {
			t.Errorf("%s: %s finds %s", c[0], c[2], c[1])
		}
	}
}

// If this fails, stored segments would be misread: undo the change, or raise
// Version and keep these rules for the scopes that have them. The stemmers'
// endings cannot all be tried, so their library is pinned as well.
func TestEachVersionGivesItsPinnedTerms(t *testing.T) {
	for version, want := range map[uint64]string{FirstVersion: "56233754f88a4f49", Version: "cbcb8bdd14e685a3"} {
		if got := digestOfTerms(t, version); got != want {
			t.Errorf("the terms of version %d are now %s", version, got)
		}
	}
	mod, err := os.ReadFile("../../../go.mod")
	if err != nil || !strings.Contains(string(mod), "github.com/blevesearch/snowballstem v0.9.0\n") {
		t.Errorf("the stemmers' library has changed (%v)", err)
	}
}

func digestOfTerms(t *testing.T, version uint64) string {
	sum := sha256.New()
	add := func(a *Analyser, text string) {
		for _, w := range a.Words(nil, text) {
			sum.Write(fmt.Appendln(nil, w.Term, w.Position))
		}
	}
	none := ofVersion(t, "none", version)
	for r := range rune(0x33480) {
		if c := string(r); r < 0x3400 || unicode.IsGraphic(r) && (r%64 == 0 || !unicode.In(r, unicode.Han, unicode.Hangul)) {
			add(none, "ab"+c+"cd 1"+c+"2 "+c+"库")
		}
	}
	for _, name := range Languages {
		if load := languages[name]; load != nil {
			add(ofVersion(t, name, version), forms[name]+" maxRetry HTTPServers os.path_names python3.11.2 ฉันชอบกาแฟ")
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
