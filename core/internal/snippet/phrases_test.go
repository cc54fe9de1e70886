package snippet

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/analysis"
	"searchd/core/internal/testtext"
)

// plainCover returns which bytes a phrase covers, from the positions of all of a text's words.
func plainCover(words []analysis.Word, phrase Phrase, size int) []bool {
	covered := make([]bool, size)
	for _, first := range words {
		var members []analysis.Word
		complete := true
		for t, term := range phrase.Terms {
			before := len(members)
			for _, w := range words {
				if w.Term == term && w.Position == first.Position+phrase.Offsets[t] {
					members = append(members, w)
				}
			}
			complete = complete && len(members) > before
		}
		for _, w := range members {
			for at := w.From; complete && at < w.To; at++ {
				covered[at] = true
			}
		}
	}
	return covered
}

func marksOnlyThePhrase(t *testing.T, a *analysis.Analyser, text, quoted string) {
	t.Helper()
	var phrase Phrase
	for _, w := range a.Words(nil, quoted) {
		if w.Kind != analysis.Subword {
			phrase.Terms, phrase.Offsets = append(phrase.Terms, w.Term), append(phrase.Offsets, w.Position)
		}
	}
	if len(phrase.Terms) < 2 {
		return
	}
	got := make([]bool, len(text))
	for _, mark := range New(a, nil, phrase).Mark(text) {
		for at := mark[0]; at < mark[1]; at++ {
			got[at] = true
		}
	}
	if want := plainCover(a.Words(nil, text), phrase, len(text)); !slices.Equal(got, want) {
		t.Fatalf("%+q in %+q covers\n%v, want\n%v", quoted, text, got, want)
	}
}

func TestAPhraseIsMarkedWhereTheWholeTextsPositionsHaveIt(t *testing.T) {
	r, a := rand.New(rand.NewPCG(8, 9)), english(t)
	pieces := strings.Split("tea |Tea, |green |green\n|- |green_tea |teaGreen |12mm |12 |mm |l'eau |eau |C++ |été |茶|绿|½ |1 |2 ", "|")
	draw := func(n int) (text string) {
		for range n {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 3000 {
		quoted := draw(1 + r.IntN(3))
		marksOnlyThePhrase(t, a, draw(r.IntN(12))+quoted+testtext.Mixed(r, r.IntN(3))+draw(r.IntN(12)), quoted)
	}
}

func FuzzAPhraseIsMarkedAsTheReferenceSays(f *testing.F) {
	f.Add("Green doors, hot tea, and green tea.", "green tea")
	f.Add("绿茶 12mm_x", "茶 12 mm")
	f.Fuzz(func(t *testing.T, text, quoted string) { marksOnlyThePhrase(t, english(t), text, quoted) })
}
