package spelling

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// plainDistance fills the whole table, and returns the distance from a to each start of b.
func plainDistance(a, b []rune) []int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			d[i][j] = i + j
			if i == 0 || j == 0 {
				continue
			}
			d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-1][j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)]
}

func best(terms []Term, most int) []Term {
	slices.SortFunc(terms, func(a, b Term) int {
		return cmp.Or(a.Distance-b.Distance, b.chunks-a.chunks, strings.Compare(a.Text, b.Text))
	})
	return terms[:min(len(terms), most)]
}

func commonestAndShortest(completions []Term, most int) []Term {
	commonest := best(slices.Clone(completions), most)
	letters := func(t Term) int { return len([]rune(t.Text)) }
	slices.SortFunc(completions, func(a, b Term) int { return cmp.Or(letters(a)-letters(b), strings.Compare(a.Text, b.Text)) })
	var shortest []Term
	for _, term := range completions[:min(len(completions), maxShortest)] {
		if letters(term) == letters(completions[0]) && !slices.Contains(commonest, term) {
			shortest = append(shortest, term)
		}
	}
	return append(commonest, best(shortest, maxShortest)...)
}

// plainFind looks at every live term.
func plainFind(chunks map[string]int, w Word) []Term {
	var asPrefix, near []Term
	for term, n := range chunks {
		if w.Completions > 0 && term != w.Term && strings.HasPrefix(term, w.Folded) {
			asPrefix = append(asPrefix, Term{term, 1, n})
		}
	}
	asPrefix = commonestAndShortest(asPrefix, w.Completions)
	word, edits, missing := []rune(w.Folded), allowedTypos(w.Folded), chunks[w.Term] == 0 && len(asPrefix) == 0
	for term, n := range chunks {
		if !w.Typos || edits == 0 || chunks[w.Term] >= commonChunks || term == w.Term || slices.Contains(asPrefix, Term{term, 1, n}) {
			continue
		}
		letters := []rune(term)
		starts, sameLead := plainDistance(word, letters), letters[0] == word[0]
		d := starts[len(letters)]
		if missing && sameLead && w.Completions > 0 && slices.Min(starts) <= 1 {
			d = 1
		}
		if d == 1 && (sameLead || missing) || d <= edits && sameLead && missing {
			near = append(near, Term{term, d + min(w.Completions, 1), n})
		}
	}
	return append(asPrefix, best(near, maxNear)...)
}

func TestFindingEqualsALookAtEveryLiveTerm(t *testing.T) {
	analyser, _ := analysis.New("none")
	for seed, alphabet := range [][]rune{[]rune("abe"), []rune("abcdefz"), []rune("абвгя"), []rune("kl")} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		word := func() string {
			letters := make([]rune, 1+r.IntN(11))
			for i := range letters {
				letters[i] = alphabet[r.IntN(1+r.IntN(len(alphabet)))]
			}
			return string(letters)
		}
		var leaves []rank.Leaf
		chunks := map[string]int{}
		for leaf := range 1 + seed {
			var sources []*segment.Source
			dead := roaring.New()
			for i := range 1 + r.IntN(2000) {
				text := word()
				sources = append(sources, &segment.Source{ID: fmt.Sprint(i), Sections: []segment.Section{{Chunks: []segment.Chunk{{Text: text}}}}})
				if leaf%2 == 1 && r.IntN(3) > 0 {
					dead.AddInt(i)
				} else {
					chunks[text]++
				}
			}
			var file bytes.Buffer
			if err := segment.Write(&file, segment.Analyse(analyser, sources), segment.Params{Weights: [postings.Fields]float64{4, 3, 2, 1}, B: 0.75}); err != nil {
				t.Fatal(err)
			}
			s, err := segment.FromBytes(file.Bytes())
			if err != nil {
				t.Fatal(err)
			}
			leaves = append(leaves, rank.Leaf{View: segment.NewView(s, dead)})
		}
		var f Finder
		f.Reset(leaves, analyser)
		found := 0
		for range 60 {
			text := word()
			w := Word{Folded: text, Term: text, Typos: r.IntN(4) > 0, Completions: []int{0, 3, 32}[r.IntN(3)]}
			got, want := f.Find(w), plainFind(chunks, w)
			found += len(got)
			if !slices.Equal(got, want) {
				t.Fatalf("%+v finds\n%v, want\n%v", w, got, want)
			}
		}
		if found < 100 {
			t.Errorf("only %d terms were found, which tests little", found)
		}
	}
}
