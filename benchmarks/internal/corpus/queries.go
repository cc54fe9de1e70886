package corpus

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"searchd/benchmarks/internal/work"
)

// A Query's Text is bare words, with no operators: its Kind says how they combine.
type Query struct {
	// Kind is "union", "intersection" or "phrase" for the benchmark game's queries. Those
	// drawn from the corpus are "rare", "common" and "sentence", for any of the words, and
	// "together" and "quote", for all of the words and for a phrase.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

const drawnPerKind = 100

// Queries returns the queries for c, and writes them beside it as queries.jsonl. The
// benchmark game's are read from $SEARCHD_BENCH_QUERIES, or else from ../shared beside repo.
func Queries(c Corpus, repo string) ([]Query, error) {
	path := filepath.Join(filepath.Dir(c.Path), "queries.jsonl")
	err := work.Step(path, "queries 1 "+c.SHA256, func() error {
		source := os.Getenv("SEARCHD_BENCH_QUERIES")
		if source == "" {
			source = filepath.Join(repo, "..", "shared", "data", "search-benchmark-game", "queries.txt")
		}
		game, err := gameQueries(source)
		if err != nil {
			return fmt.Errorf("set SEARCHD_BENCH_QUERIES to queries.txt of quickwit-oss/search-benchmark-game: %w", err)
		}
		drawn, err := draw(c.Path, drawnPerKind)
		if err != nil {
			return err
		}
		return writeLines(path, append(game, drawn...))
	})
	if err != nil {
		return nil, err
	}
	var queries []Query
	for q, err := range readLines[Query](path) {
		if err != nil {
			return nil, err
		}
		queries = append(queries, q)
	}
	return queries, nil
}

func gameQueries(path string) ([]Query, error) {
	type line struct {
		Query string   `json:"query"`
		Tags  []string `json:"tags"`
	}
	var queries []Query
	for q, err := range readLines[line](path) {
		if err != nil {
			return nil, err
		}
		for _, kind := range []string{"union", "intersection", "phrase"} {
			if slices.Contains(q.Tags, kind) {
				queries = append(queries, Query{kind, strings.NewReplacer("+", "", `"`, "").Replace(q.Query)})
			}
		}
	}
	return queries, nil
}

// prose returns the words of text in lower case, with "" for each that is not all letters.
func prose(text string) []string {
	all := strings.Fields(strings.ToLower(text))
	for i, word := range all {
		all[i] = strings.TrimRight(word, ".,;")
		if strings.ContainsFunc(all[i], func(r rune) bool { return r < 'a' || r > 'z' }) {
			all[i] = ""
		}
	}
	return all
}

// draw makes n queries of each kind that comes from the corpus.
func draw(path string, n int) ([]Query, error) {
	random := rand.New(rand.NewPCG(4, 2))
	counts := map[string]int{}
	var sentences [][]string
	seen := 0
	for p, err := range Read(path) {
		if err != nil {
			return nil, err
		}
		for sentence := range strings.SplitSeq(p.Text, ". ") {
			all := prose(sentence)
			for _, word := range all {
				if len(word) >= 5 { // which leaves out nearly all stop words
					counts[word]++
				}
			}
			if len(all) < 10 || len(all) > 25 || slices.Contains(all, "") {
				continue
			}
			seen++
			if len(sentences) < 10*n {
				sentences = append(sentences, all)
			} else if at := random.IntN(seen); at < len(sentences) {
				sentences[at] = all
			}
		}
	}
	byCount := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(byCount, func(a, b string) int { return counts[b] - counts[a] })
	common := byCount[:min(300, len(byCount))]
	rare := slices.DeleteFunc(slices.Clone(byCount), func(word string) bool { return counts[word] < 5 || counts[word] > 100 })
	if len(rare) == 0 || len(sentences) < 3*n {
		return nil, fmt.Errorf("%s is too small to draw queries from", path)
	}
	random.Shuffle(len(sentences), func(i, j int) { sentences[i], sentences[j] = sentences[j], sentences[i] })
	pick := func(from []string, count int) []string {
		var picked []string
		for len(picked) < min(count, len(from)) {
			if word := from[random.IntN(len(from))]; !slices.Contains(picked, word) {
				picked = append(picked, word)
			}
		}
		return picked
	}
	var queries []Query
	add := func(kind string, words []string) { queries = append(queries, Query{kind, strings.Join(words, " ")}) }
	for i := range n {
		size := 2 + i%3
		add("rare", pick(rare, size-1))
		add("common", pick(common, size))
		add("sentence", sentences[i])
		long := slices.Compact(slices.Sorted(slices.Values(sentences[n+i])))
		slices.SortStableFunc(long, func(a, b string) int { return len(b) - len(a) })
		add("together", pick(long[:min(6, len(long))], size))
		from := random.IntN(len(sentences[2*n+i]) - size)
		add("quote", sentences[2*n+i][from:from+size])
	}
	return queries, nil
}
