package snippet

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"searchd/core/internal/analysis"
	"searchd/core/internal/testtext"
)

func english(t testing.TB) *analysis.Analyser {
	t.Helper()
	a, err := analysis.New("english")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// weigh gives each word of a query more weight than the one before it.
func weigh(a *analysis.Analyser, query string) map[string]float64 {
	terms := map[string]float64{}
	for _, w := range a.Words(nil, query) {
		terms[w.Term] = float64(w.Position + 1)
	}
	return terms
}

func TestSnippetsShowTheRightPart(t *testing.T) {
	times := strings.Repeat
	filler := times("Some other words stand here. ", 20)
	for _, c := range []struct{ name, text, query, starts, ends, marked string }{
		{"empty text", "", "fox", "", "", ""},
		{"folded words", "🚀 un Été ﬁn", "ete fin", "🚀", "ﬁn", "Été ﬁn"},
		{"pairs join", "数据库管理系统", "库管理", "数", "统", "库管理"},
		{"Thai", "ฉันชอบกาแฟร้อน", "กาแฟ", "ฉัน", "ร้อน", "กาแฟ"},
		{"parts", "max_retry_count maxRetry", "retry", "max", "Retry", "retry Retry"},
		{"a whole covers its parts", "max_retry_count, retry", "max_retry_count", "max", "retry", "max_retry_count retry"},
		{"whole words only", "Running runner runs rerun", "run", "Running", "rerun", "Running runs"},
		{"300 bytes are whole", " " + times("ab ", 99) + "c\n", "c", " ab", "c\n", "c"},
		{"301 bytes are cut", times("ab ", 100) + "c", "", "ab", " ab…", ""},
		{"no match", "First. " + filler, "fox", "First. Some", "here.…", ""},
		{"from the sentence", filler + "Then a fox came. " + filler, "fox", "…Then a fox", "words…", "fox"},
		{"from the paragraph", times("word ", 99) + "\n\nthen a\nfox " + filler, "fox", "…then a\nfox", "…", "fox"},
		{"not from an abbreviation", filler + "Beasts, e.g. a fox. " + filler, "fox", "…Beasts", "…", "fox"},
		{"from a word", times("word ", 99) + "fox" + times(" word", 99), "fox", "…word ", " word…", "fox"},
		{"the end fills the room", filler + "A fox.", "fox", "…Some other", "here. A fox.", "fox"},
		{"distinct terms beat repeats", "Hen hen hen. " + filler + "A fox, a hen. " + filler, "fox hen", "…A fox", "…", "fox hen"},
		{"weight beats order", "A fox. " + filler + "A hen. " + filler, "fox hen", "…A hen", "…", "hen"},
		{"near beats far", "Fox " + filler[:203] + "hen. " + filler + "Hen fox. " + filler, "fox hen", "…Hen fox", "…", "Hen fox"},
		{"Chinese sentence", times("这是别的话。", 40) + "数据库很快。" + times("这是别的话。", 40), "库", "…数据库", "…", "库"},
		{"path", times("folder/", 99) + "fox" + times("/folder", 99), "fox", "…", "…", "fox"},
		{"flags", times("🇸🇪", 99), "", "🇸🇪", "🇸🇪…", ""},
		{"overlong word", "a " + times("x", 999), times("x", 999), "…x", "x…", times("x", twoCuts)},
		{"overlong grapheme", "e" + times("\u0301", 999), "", "e", "\u0301…", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := english(t)
			got, highlights := New(a, weigh(a, c.query)).Cut(c.text)
			var marked []string
			for _, h := range highlights {
				marked = append(marked, got[h[0]:h[1]])
			}
			if !strings.HasPrefix(got, c.starts) || !strings.HasSuffix(got, c.ends) || len(got) > maxBytes ||
				strings.Join(marked, " ") != c.marked || highlights == nil {
				t.Fatalf("got %q (%d bytes) with %q marked", got, len(got), marked)
			}
		})
	}
}

// plainBest tries every run of words, and returns the most weight that fits.
func plainBest(words []analysis.Word, terms map[string]float64, textBytes int) (best float64) {
	for i, first := range words {
		seen, weight := map[string]bool{}, 0.0
		for _, last := range words[i:] {
			if min(last.To-first.From+2*len(ellipsis), last.To+len(ellipsis), textBytes-first.From+len(ellipsis), textBytes) > maxBytes {
				break
			}
			if !seen[last.Term] {
				seen[last.Term] = true
				weight += terms[last.Term]
			}
			best = max(best, weight)
		}
	}
	return best
}

// place finds a snippet in its text, such that the ellipses stand where text
// was cut and the highlights are the matching words there.
func place(text, snippet string, highlights [][2]int, words []analysis.Word) (start, end int, ok bool) {
	body, cutBefore := strings.CutPrefix(snippet, ellipsis)
	shift := len(snippet) - len(body)
	body, cutAfter := strings.CutSuffix(body, ellipsis)
	for start := range len(text) - len(body) + 1 {
		end := start + len(body)
		if text[start:end] != body || cutBefore != (start > 0) || cutAfter != (end < len(text)) {
			continue
		}
		var want [][2]int
		for _, w := range words {
			from, to := max(w.From, start)-start+shift, min(w.To, end)-start+shift
			if last := len(want) - 1; from < to && last >= 0 && from < want[last][1] {
				want[last][1] = max(want[last][1], to)
			} else if from < to {
				want = append(want, [2]int{from, to})
			}
		}
		if slices.Equal(highlights, want) {
			return start, end, true
		}
	}
	return 0, 0, false
}

func matching(a *analysis.Analyser, text string, terms map[string]float64) []analysis.Word {
	words := slices.DeleteFunc(a.Words(nil, text), func(w analysis.Word) bool { return terms[w.Term] == 0 })
	for i := range words {
		for _, outer := range words[:i] {
			if words[i].To <= outer.To {
				words[i].From, words[i].To = outer.From, outer.To
			}
		}
	}
	return words
}

func TestSnippetsCoverTheMostWeightAndPartNoGrapheme(t *testing.T) {
	a, r := english(t), rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		terms := weigh(a, testtext.Mixed(r, r.IntN(12)))
		cutter := New(a, terms)
		for range 3 {
			text := testtext.Mixed(r, r.IntN(300))
			words := matching(a, text, terms)
			got, highlights := cutter.Cut(text)
			start, end, ok := place(text, got, highlights, words)
			if !ok || len(got) > maxBytes || highlights == nil || len(text) <= maxBytes && got != text {
				t.Fatalf("%v in %+q gives %+q with %v", terms, text, got, highlights)
			}
			edges := map[int]bool{0: true}
			for g := graphemes.FromString(text); g.Next(); {
				edges[g.End()] = true
			}
			if !edges[start] || !edges[end] {
				t.Fatalf("%+q is cut inside a grapheme, at %d or %d", text, start, end)
			}
			// Words and graphemes do not nest. Where they cross, the grapheme wins.
			if slices.ContainsFunc(words, func(w analysis.Word) bool { return !edges[w.From] || !edges[w.To] }) {
				continue
			}
			shown := slices.DeleteFunc(slices.Clone(words), func(w analysis.Word) bool { return w.From < start || w.To > end })
			if got, want := plainBest(shown, terms, len(text)), plainBest(words, terms, len(text)); got != want {
				t.Fatalf("%v in %+q: [%d, %d) covers %v, want %v", terms, text, start, end, got, want)
			}
		}
	}
}

func FuzzSnippetsAreBoundedRunsOfTheirText(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 10 {
		f.Add(testtext.Mixed(r, 30), testtext.Mixed(r, 4), uint8(5))
	}
	f.Add(" ", "", uint8(255))
	f.Add("\x80\xf0", "a", uint8(255))
	f.Fuzz(func(t *testing.T, piece, query string, times uint8) {
		a := english(t)
		padding := strings.Repeat(piece[:min(len(piece), 200)], int(times))
		text, terms := strings.ReplaceAll(padding+query+padding, ellipsis, "."), weigh(a, query)
		got, highlights := New(a, terms).Cut(text)
		if len(got) > maxBytes || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %+q", got)
		}
		if _, _, ok := place(text, got, highlights, matching(a, text, terms)); !ok {
			t.Fatalf("got %+q with %v", got, highlights)
		}
	})
}

// BenchmarkTenHits cuts what one search does, from abstracts that match it.
func BenchmarkTenHits(b *testing.B) {
	a := english(b)
	terms := weigh(a, "tumor growth inhibition")
	texts := slices.DeleteFunc(testtext.Corpus(b, "scifact"), func(s string) bool { return !strings.Contains(s, "tumor growth") })[:10]
	b.SetBytes(int64(len(strings.Join(texts, ""))))
	for b.Loop() {
		cutter := New(a, terms)
		for _, text := range texts {
			cutter.Cut(text)
		}
	}
}
