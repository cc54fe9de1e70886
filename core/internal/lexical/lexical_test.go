package lexical

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/core/internal/searchable"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
)

// A row is a chunk as the exhaustive scorer sees it.
type row struct {
	entry           rank.Entry
	source, section string
	fields          [postings.Fields][]string
}

// randomWord follows a power law, with runs of rows that favour some words.
func randomWord(r *rand.Rand, topic int) string {
	if r.IntN(5) == 0 {
		return fmt.Sprint("w", topic%40)
	}
	return fmt.Sprint("w", int(math.Exp(r.Float64()*r.Float64()*9))-1)
}

func randomParts(t *testing.T, r *rand.Rand) (leaves []rank.Leaf, rows []row) {
	analyser, _ := analysis.New("none")
	for index := range 1 + r.IntN(3) {
		var sources []*segment.Source
		var own []row
		dead, longest, mostChunks := roaring.New(), 2+r.IntN(14), 1+2*r.IntN(2)
		for i := range []int{30, 800, 16000}[r.IntN(3)] {
			words := func(most int) []string {
				out := make([]string, r.IntN(most+1))
				for j := range out {
					out[j] = randomWord(r, i/300)
				}
				return out
			}
			title := words(2)
			source := &segment.Source{ID: fmt.Sprint(r.IntN(1000), "/", index, "/", i), Title: strings.Join(title, " ")}
			var name, brand []string
			if index != 1 && i%3 == 0 { // So a search meets segments and blocks both with and without them.
				name, brand = words(2), words(min(i/200%2, 1)*3)
				source.Fields = map[string]any{"file.name": strings.Join(name, " "), "brand": strings.Join(brand, " ")}
			}
			for _, id := range r.Perm(1 + r.IntN(2)) {
				heading, context := words(1), words(1)
				section := segment.Section{ID: fmt.Sprint(id), Heading: strings.Join(heading, " "), Context: context}
				for range 1 + r.IntN(mostChunks) {
					body := words(longest)
					section.Chunks = append(section.Chunks, segment.Chunk{Text: strings.Join(body, " ")})
					own = append(own, row{rank.Entry{Leaf: int32(index), Row: uint32(len(own))}, source.ID, section.ID, [postings.Fields][]string{title, heading, context, body, name, 7: brand}})
				}
				source.Sections = append(source.Sections, section)
			}
			sources = append(sources, source)
			if index == 1 && r.IntN(4) == 0 {
				dead.AddInt(i)
			}
		}
		var file bytes.Buffer
		analysed, _ := segment.AnalyseWithRoom(analyser, searchable.Pin(map[string]float64{"*": 1, "brand": 1}), sources, func(int, int) error { return nil })
		if err := segment.Write(&file, analysed, segment.Params{Weights: [postings.Fields]float64{4, 3, 2, 1}, B: 0.75}); err != nil {
			t.Fatal(err)
		}
		s, err := segment.FromBytes(file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		view := segment.NewView(s, dead)
		leaves = append(leaves, rank.Leaf{View: view})
		rows = append(rows, slices.DeleteFunc(own, func(x row) bool { return !view.IsLive(x.entry.Row) })...)
	}
	return leaves, rows
}

func randomQuery(r *rand.Rand) *Query {
	q := new(Query)
	add := func(required bool) string {
		term := randomWord(r, r.Int())
		i := slices.IndexFunc(q.Words, func(w Word) bool { return w.Term == term })
		if i < 0 {
			i, q.Words = len(q.Words), append(q.Words, Word{Term: term})
		}
		q.Words[i].Times++
		q.Words[i].Required = q.Words[i].Required || required
		return term
	}
	kind := r.IntN(8)
	for range 1 + r.IntN([]int{2, 4, 12, 60}[r.IntN(4)]) {
		add(kind == 0 && len(q.Words) < 3 || kind == 1 && len(q.Words) == 0)
	}
	switch kind {
	case 2:
		q.Phrases = []Phrase{{{Term: add(true), Offset: 0}, {Term: add(true), Offset: 1}}}
	case 3:
		q.Phrases = []Phrase{{{Term: add(true), Offset: 0}, {Term: add(true), Offset: 1}, {Term: add(true), Offset: 2}}}
	case 4:
		q.Excluded = []Phrase{{{Term: randomWord(r, 1), Offset: 0}}, {{Term: "w0", Offset: 0}, {Term: "w1", Offset: 1}}}
	}
	return q
}

func (x *row) has(phrase Phrase, weights postings.Weights) bool {
	for f, words := range x.fields {
		for start := 0; weights[f] > 0 && (phrase[0].In == 0 || phrase[0].In == 1<<f) && start+len(phrase) <= len(words); start++ {
			if !slices.ContainsFunc(phrase, func(t PhraseTerm) bool { return words[start+int(t.Offset)] != t.Term }) {
				return true
			}
		}
	}
	return false
}

// exhaustive scores every row from its text, with the searcher's constants.
func exhaustive(s *Searcher, rows []row, k int, group rank.Group) []rank.Entry {
	var matches []row
	words := map[string]int{}
	for _, word := range s.query.Words {
		if _, ok := words[word.Term]; !ok {
			words[word.Term] = len(words)
		}
	}
	counts := make([][postings.Fields]uint32, len(words))
	for _, x := range rows {
		var length [postings.Fields]uint32
		clear(counts)
		for f, field := range x.fields {
			length[f] = uint32(len(field))
			for _, word := range field {
				if i, ok := words[word]; ok {
					counts[i][f]++
				}
			}
		}
		has := func(p Phrase) bool { return x.has(p, s.weights) }
		ok := s.leaves[x.entry.Leaf].Admits(x.entry.Row) && !slices.ContainsFunc(s.query.Excluded, has) &&
			!slices.ContainsFunc(s.query.Phrases, func(p Phrase) bool { return !has(p) })
		var best int32 // of a word and its near terms
		for i, word := range s.query.Words {
			if word.Distance == 0 {
				best = 0
			}
			if tf := s.weights.Sum(counts[words[word.Term]]); tf > 0 {
				score := s.scoring[i].Score(tf, s.weights.Sum(length))
				if s.near {
					score += s.shares[i].floor
				}
				x.entry.Score, best = x.entry.Score+max(score-best, 0), max(best, score)
			} else if word.Required {
				ok = false
			}
		}
		if ok && x.entry.Score > 0 {
			matches = append(matches, x)
		}
	}
	slices.SortFunc(matches, func(a, b row) int {
		if a.entry.Score != b.entry.Score {
			return cmp.Compare(b.entry.Score, a.entry.Score)
		}
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.section, b.section), cmp.Compare(a.entry.Row, b.entry.Row))
	})
	var best []rank.Entry
	seen := map[[2]string]bool{}
	for _, x := range matches {
		if group == rank.BySource {
			x.section = ""
		}
		if key := [2]string{x.source, x.section}; !seen[key] && len(best) < k {
			seen[key], best = true, append(best, x.entry)
		}
	}
	return best
}

func TestPrunedSearchEqualsExhaustiveScoringAtEveryLevel(t *testing.T) {
	defer kernel.Use(kernel.Active())
	var s Searcher
	var top rank.Top
	hits, seeds := 0, uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 9))
		leaves, rows := randomParts(t, r)
		for round := range 60 {
			p := Params{Weights: [postings.Fields]float64{4, 3, 2, 1, 3, 7: 5}, K1: 1.2, B: 0.75}
			if r.IntN(3) == 0 {
				p = Params{[postings.Fields]float64{float64(r.IntN(9)), r.Float64(), float64(r.IntN(2)), float64(r.IntN(3)), r.Float64(), 7: float64(r.IntN(20))}, float64(r.IntN(4)), float64(r.IntN(3)) / 2}
			}
			share := []int{0, 0, 0, 2, 500}[r.IntN(5)]
			for i := range leaves {
				leaves[i].Allowed = nil
				if share > 0 {
					leaves[i].Allowed = roaring.New()
				}
			}
			for _, x := range rows {
				if share > 0 && r.IntN(share) == 0 {
					leaves[x.entry.Leaf].Allowed.Add(x.entry.Row)
				}
			}
			q, k := randomQuery(r), []int{1, 10, 100, 3000}[r.IntN(4)]
			s.Prepare(leaves, q, p)
			top.Group = rank.Group(round % 3 / 2)
			want := exhaustive(&s, rows, k, top.Group)
			for _, e := range want[:min(len(want), 5)] {
				if got := s.ScoreOf(e); got != e.Score {
					t.Fatalf("seed %d, round %d: %+v scores %d by itself", seed, round, e, got)
				}
				var sum float64
				for _, share := range s.Explain(e) {
					sum += share.Score
				}
				if math.Abs(sum-s.Score(e.Score)) > 1e-9 {
					t.Fatalf("seed %d, round %d: the words of %+v add up to %v, want %v", seed, round, e, sum, s.Score(e.Score))
				}
			}
			hits += len(want)
			for _, level := range kernel.Supported() {
				kernel.Use(level)
				top.Reset(leaves, k, 1)
				if err := s.Search(t.Context(), &top); err != nil {
					t.Fatal(err)
				}
				if got := top.Sorted(); !slices.Equal(got, want) {
					t.Fatalf("seed %d, round %d, %v, %+v, %+v: got %d hits, want %d\n%v\n%v",
						seed, round, level, q, p, len(got), len(want), got[:min(len(got), 10)], want[:min(len(want), 10)])
				}
			}
		}
	}
	if hits < 1000 {
		t.Errorf("the queries found only %d hits, which tests little", hits)
	}
}
