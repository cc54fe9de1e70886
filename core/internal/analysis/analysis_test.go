package analysis

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func analyser(t testing.TB, language string) *Analyser {
	t.Helper()
	return ofVersion(t, language, Version)
}

func ofVersion(t testing.TB, language string, version uint64) *Analyser {
	t.Helper()
	a, err := NewOfVersion(language, version)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func termsOf(a *Analyser, text string) string {
	var terms []string
	for _, w := range a.Words(nil, text) {
		terms = append(terms, w.Term)
	}
	return strings.Join(terms, " ")
}

func TestUnknownLanguageIsNamedWithTheChoices(t *testing.T) {
	_, err := New("klingon")
	if err == nil || !strings.Contains(err.Error(), `"klingon"`) || !strings.Contains(err.Error(), "english, finnish") {
		t.Fatalf("got %v", err)
	}
}

// A change to any of these needs a new Version.
func TestTextsGiveTheirTermsByTheFirstRules(t *testing.T) {
	for _, c := range []struct{ language, text, want string }{
		{"english", "", ""},
		{"english", " ... ___ -- ʼ \u0301 © \xff", ""},
		{"english", "The runners were RUNNING, generously", "the runner were run generous"},
		{"english", "baker's baker’s bakerʼs bakers' ‘bakers’", "baker baker baker baker baker"},
		{"english", "résumés re\u0301sume\u0301s resumes", "resum resum resum"},
		{"none", "The runners don’t", "the runners don't"},
		{"none", `27" well-known 3.10.2 1,000 U.S.A. max_retry_count`, "27 well known 3.10.2 3.10 1,000 u.s.a max_retry_count max retry count"},
		{"none", "ÞORP þorp ΟΔΟΣ οδός STRASSE straße ẞ", "thorp thorp οδοσ οδοσ strasse strasse ss"},
		{"none", "İSTANBUL ışık Łódź Œuvre Søren Việt", "istanbul isik lodz oeuvre soren viet"},
		{"none", "ﬁn ＡＢＣ１ 𝐁𝐨𝐥𝐝 ㎏ Ⅷ ｶﾞｽ", "fin abc1 bold kg viii ガ ガス ス"},
		{"none", "co\u00adoperate \ufeffmark oui\u202f! «\u202fnon", "cooperate mark oui non"},
		{"none", "ёж мой мои мои\u0306 ЇЖА", "еж мой мои мой їжа"},
		{"none", "كَتَبَ كتـــب שָׁלוֹם", "كتب كتب שלום"},
		{"none", "数据库 か が か\u3099 한국어", "数 数据 据 据库 库 か が が 한 한국 국 국어 어"},
		{"none", "ข่ ข้ कुल कल", "ข่ ข้ कुल कल"},
		{"none", "ab\xf0c d\xf0e ", "ab c d e"},
		{"none", "Acme™ go🚀 👍🏽 ❤️", "acme go 🚀 👍 ❤"},
	} {
		if got := termsOf(ofVersion(t, c.language, FirstVersion), c.text); got != c.want {
			t.Errorf("%s: %q gives %q, want %q", c.language, c.text, got, c.want)
		}
	}
}

func TestWordsCarryExactRangesAndStopFlagsFromBeforeStemming(t *testing.T) {
	got := analyser(t, "english").Words([]Word{{Term: "kept"}}, "🚀 Été ﬁn: Does will wills")
	want := []Word{
		{Term: "kept"},
		{"🚀", 0, 4, 0, false, Whole, false}, {"ete", 5, 10, 1, false, Whole, false}, {"fin", 11, 15, 2, false, Whole, false},
		{"doe", 17, 21, 3, true, Whole, false}, {"will", 22, 26, 4, true, Whole, false}, {"will", 27, 32, 5, false, Whole, false},
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestEveryStopWordIsFlaggedInEnglishAlone(t *testing.T) {
	for language, want := range map[string]bool{"english": true, "none": false} {
		for stop := range strings.FieldsSeq(englishStopWords) {
			if words := analyser(t, language).Words(nil, stop); len(words) != 1 || words[0].Stop != want {
				t.Errorf("%s: %q gives %v", language, stop, words)
			}
		}
	}
}

func TestOverlongWordsAreCutBetweenCharactersAndKeepTheirRange(t *testing.T) {
	for _, c := range []struct {
		unit       string
		given, cut int
	}{{"x", 127, 127}, {"x", 128, 128}, {"x", 129, 128}, {"x", 1 << 20, 128}, {"ა", 42, 42}, {"ა", 43, 42}, {"ა", 9999, 42}} {
		text := strings.Repeat(c.unit, c.given)
		want := []Word{{Term: strings.Repeat(c.unit, c.cut), To: len(text)}}
		if got := analyser(t, "english").Words(nil, text); !slices.Equal(got, want) {
			t.Errorf("%d of %q give %v", c.given, c.unit, got)
		}
	}
}

func TestStemsStayRightWhileGoroutinesEvictEachOther(t *testing.T) {
	l := newLanguage(languages["english"]().rules)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 50_000 {
				root := fmt.Sprint(i, "jump")
				if got := l.lookUp([]byte(root + "s")).term; got != root {
					t.Errorf("%ss gives %q", root, got)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestKnownSpellingsAllocateNothing(t *testing.T) {
	const text = "The baker’s internationalisation of Été in 数据, 3.10.2"
	v := analyser(t, "english").NewVocabulary(0)
	dst := v.Append(nil, text)
	if n := testing.AllocsPerRun(10, func() { v.Append(dst[:0], text) }); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}
