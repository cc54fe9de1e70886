package analysis

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// described writes each term with its position, and a subword in brackets.
func described(a *Analyser, text string) string {
	var terms []string
	for _, w := range a.Words(nil, text) {
		if w.Kind == Subword {
			w.Term = "[" + w.Term + "]"
		}
		terms = append(terms, fmt.Sprint(w.Position, ":", w.Term))
	}
	return strings.Join(terms, " ")
}

// secondRules has what a text gives by the second rules. A change to any needs a new Version.
var secondRules = []struct{ language, text, want string }{
	{"english", "C, C++, c#, F♯ (g++) A+ A+++", "0:c 1:c++ 2:c# 3:f# 4:g++ 5:a+ 6:a+++"},
	{"english", "C++17 C#9 C/C++ Ｃ＋＋ 用C#写", "0:c++ 1:17 2:c# 3:9 4:c 5:c++ 6:c++ 7:用 8:c# 9:写"},
	{"english", "Notepad++ CD4+ Ca²⁺", "0:notepad++ 0:[notepad] 1:cd4+ 1:[cd4] 2:ca2+ 2:[ca]"},
	{"none", "a+b x+=1 18+ a++++ issue#4 page# a#b", "0:a 1:b 2:x 3:1 4:18 5:a 6:issue 7:4 8:page 9:a 10:b"},
	{"english", ".NET C#.net ASP.NET", "0:.net 0:[net] 1:c# 2:.net 2:[net] 3:asp.net 3:[asp] 4:[.net] 4:[net]"},
	{"none", ".pdf ...net .network 5.net", "0:pdf 1:net 2:network 3:5 4:net"},
	{"english", "CO₂ H₂SO₄ m² 10¹² ¹⁴C", "0:co2 1:h2so4 2:m2 3:10 4:12 5:14 6:c"},
	{"english", "theories¹ differ", "0:theories1 0:[theori] 1:differ"},
	{"none", "1½ 25℃ ⑴", "0:1 1:1 2:2 3:25 4:c 5:1"},
	{"none", "٢٠٢٦ ۲۰۲۶ २०२६ ๒๐๒๖ ٣٫٥ ١٬٢٥٠", "0:2026 1:2026 2:2026 3:2026 4:3.5 5:1250 5:[1,250]"},
	{"english", "1,250 1.250 0,250 1,25 1234,567", "0:1250 0:[1,250] 1:1.250 2:0,250 3:1,25 3:[1.25] 4:1234,567"},
	{"german", "1,250 1.250", "0:1,250 1:1250 1:[1.250]"},
	{"french", "1,250 1.250 1\u00a0250,5 1 250", "0:1,250 1:1.250 2:1250,5 2:[1250.5] 2:[1] 2:[250,5] 3:1 4:250"},
	{"none", "1.250,50 1’250 1,25,000", "0:1250,50 0:[1.250,50] 0:[1250.50] 1:1250 1:[1'250] 2:125000 2:[1,25,000]"},
	{"none", "12\u00a034 2026\u00a0100 1\u20092500", "0:12 1:34 2:2026 3:100 4:1 5:2500"},
	{"english", "12mm 2.5V 12\u202fmm 50m²", "0:12 0:[12mm] 1:mm 2:2.5 2:[2.5v] 3:v 4:12 4:[12mm] 5:mm 6:50 6:[50m2] 7:m2"},
	{"none", "3rd 5f3a 1abcdefgh 1abcdefghi", "0:3rd 1:5f3a 2:1 2:[1abcdefgh] 3:abcdefgh 4:1abcdefghi"},
	{"none", "l'avion Qu’il dell'arte d'Œuvre", "0:l'avion 0:[avion] 1:qu'il 1:[il] 2:dell'arte 2:[arte] 3:d'oeuvre 3:[oeuvre]"},
	{"none", "O'Brien don't c'mon all's I'm", "0:o'brien 1:don't 2:c'mon 3:all's 4:i'm"},
	{"none", "$1,250.00 9,00 2,5kg 3.10 2.0", "0:1250.00 0:[1,250.00] 0:[1250] 1:9,00 1:[9] 2:2,5 2:[2,5kg] 2:[2.5] 3:kg 4:3.10 5:2.0"},
	{"none", "4X4 10x20cm 0x20 2xl", "0:4 0:[4x4] 1:x 2:4 3:10 3:[10x20cm] 4:x 5:20 5:[20cm] 6:cm 7:0x20 8:2 8:[2xl] 9:xl"},
	{"none", "baker’s İzmir'de Don't ma'am it's", "0:baker's 0:[baker] 1:izmir'de 1:[izmir] 2:don't 3:ma'am 4:it's"},
	{"english", "baker’s İzmir'de", "0:baker 1:izmir'd 1:[izmir]"},
	{"french", "l'avion dell'opera", "0:avion 1:dell'op 1:[oper]"},
}

func TestTextsGiveTheirTermsByTheSecondRules(t *testing.T) {
	for _, c := range secondRules {
		a := analyser(t, c.language)
		if got := described(a, c.text); got != c.want {
			t.Errorf("%s: %q gives\n%s, want\n%s", c.language, c.text, got, c.want)
		}
		agree(t, a, c.text)
	}
}

func TestSpellingsMeetInEveryLanguage(t *testing.T) {
	for _, language := range Languages {
		a := analyser(t, language)
		for _, c := range [][2]string{
			{"كتاب", "کتاب"}, {"علي", "علی"}, {"مصطفي", "مصطفى"}, {"كتاب", "ﮐﺘﺎﺏ"}, {"كتاب", "کتــاب"}, {"میخواهم", "می\u200cخواهم"},
			{"2026", "٢٠٢٦"}, {"co2", "CO₂"}, {"1250000", "1,250,000"}, {"1.250.000", "1250000"}, {"1250", "1\u00a0250"},
			{"12 mm", "12mm"}, {"12mm", "12 mm"}, {"1/2", "½"}, {"avions", "l'avions"}, {"été", "d’été"}, {"arte", "dell'arte"},
			{"1250", "1,250.00"}, {"2.5 kg", "2,5kg"}, {"10 x 20 cm", "10x20cm"}, {"Kemal", "Kemal's"}, {"Berlin", "Berlin'de"},
		} {
			had := a.Words(nil, c[1])
			for _, asked := range a.Words(nil, c[0]) {
				same := func(w Word) bool { return w.Term == asked.Term && w.Position == asked.Position }
				if asked.Kind == Whole && !slices.ContainsFunc(had, same) {
					t.Errorf("%s: %q gives %v, which lacks %v of %q", language, c[1], had, asked, c[0])
				}
			}
		}
	}
}

func TestEveryScriptsDigitsFoldToASCII(t *testing.T) {
	a, count := analyser(t, "none"), 0
	for r := range unicode.MaxRune {
		if unicode.IsDigit(r) {
			if got, want := a.Fold(string(r)), fmt.Sprint(count%10); got != want {
				t.Errorf("%U folds to %q, want %s", r, got, want)
			}
			count++
		}
	}
}

// The digest was taken with the code of release 1, on texts made of what the second rules treat otherwise.
func TestTheFirstRulesAreThoseOfRelease1(t *testing.T) {
	pieces := strings.Split("C|a|Net|.NET|+|++|#|.|,|'|’| | |1|250|12|mm|l'|dell'|avion|été|₂|²|½|℃|\u00a0|\u202f|٢|کتاب|على|ة|\u200c|_|库", "|")
	r, sum := rand.New(rand.NewPCG(5, 6)), sha256.New()
	for _, language := range Languages {
		a := ofVersion(t, language, FirstVersion)
		for range 500 {
			var text string
			for range r.IntN(12) {
				text += pieces[r.IntN(len(pieces))]
			}
			for _, w := range a.Words(nil, text) {
				sum.Write(fmt.Appendln(nil, w.Term, w.From, w.To, w.Position, w.Stop, w.Kind, a.Fold(text[w.From:w.To])))
			}
		}
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)[:8]); got != "634ed6a5ce32f43a" {
		t.Errorf("their terms are now %s", got)
	}
}
