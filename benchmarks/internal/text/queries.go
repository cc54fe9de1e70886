package text

import (
	"fmt"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
)

// A match says how the words of a query combine.
type match string

const (
	anyWord  match = "any"
	allWords match = "all"
	phrase   match = "phrase"
)

var (
	titles = map[match]string{anyWord: "any word", allWords: "all words", phrase: "a phrase"}
	kinds  = map[match][]string{
		anyWord:  {"union", "rare", "common", "sentence"},
		allWords: {"intersection", "together"},
		phrase:   {"phrase", "quote"},
	}
)

// A batch is queries that a side runs one after another.
type batch struct {
	match   match
	k       int
	queries []string
}

// A querySet is the batch of one kind of query, and what was measured on it, by side.
type querySet struct {
	batch
	kind      string
	agreement []float64
	micros    []bench.Latencies
}

// pooled returns a side's times for the queries of several sets.
func pooled(sets []*querySet, side int) bench.Latencies {
	all := make(bench.Latencies, len(sets[0].micros[side]))
	for _, t := range sets {
		for round, micros := range t.micros[side] {
			all[round] = append(all[round], micros...)
		}
	}
	return all
}

// querySets returns a group for each match and k, with a set for each kind of query.
func querySets(env *bench.Env, matches ...match) (groups [][]*querySet, err error) {
	whole, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	all, err := corpus.Queries(whole, env.Repo)
	if err != nil {
		return nil, err
	}
	for _, m := range matches {
		var top10, top100 []*querySet
		for _, kind := range kinds[m] {
			var queries []string
			for _, q := range all {
				if q.Kind == kind {
					queries = append(queries, q.Text)
				}
			}
			if len(queries) == 0 {
				return nil, fmt.Errorf("there are no %s queries", kind)
			}
			if m == anyWord {
				if queries, err = dropStopWords(queries); err != nil {
					return nil, err
				}
			}
			top10 = append(top10, &querySet{batch: batch{m, 10, queries}, kind: kind})
			top100 = append(top100, &querySet{batch: batch{m, 100, queries}, kind: kind})
		}
		groups = append(groups, top10, top100)
	}
	return groups, nil
}
