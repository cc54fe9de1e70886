package text

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/core"
)

// A search while typing may take so many times as long as a plain one: the mean of all queries, and the median of rare words.
const typingLimitOfMeans, typingLimitOfRare = 5, 10

// Typing is the suite of searches with prefix and typos, beside plain ones.
var Typing = bench.Suite{Name: "text-typing", Order: 14, Profiles: true, Run: measureTyping, Setup: func(env *bench.Env) error {
	_, err := ourIndex(env, allFields)
	return err
}}

// keystroke returns a query as it stands while its last word is typed: that word
// is cut at any letter, and in every third query a long word has two letters swapped.
func keystroke(query string, r *rand.Rand) string {
	words := strings.Fields(query)
	last := []rune(words[len(words)-1])
	words[len(words)-1] = string(last[:1+r.IntN(len(last))])
	if i := r.IntN(len(words)); r.IntN(3) == 0 {
		if word := []rune(words[i]); len(word) >= 5 {
			at := 1 + r.IntN(len(word)-2)
			word[at], word[at+1] = word[at+1], word[at]
			words[i] = string(word)
		}
	}
	return strings.Join(words, " ")
}

func measureTyping(env *bench.Env) error {
	groups, err := querySets(env, anyWord)
	if err != nil {
		return err
	}
	index, err := ourIndex(env, allFields)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Threads))
	sets := groups[0]
	measure := func() error {
		return withEngine(index, func(e *engine) (err error) {
			for _, t := range sets {
				pprof.Do(context.Background(), pprof.Labels("kind", t.kind), func(context.Context) { err = errors.Join(err, e.timeTyping(t)) })
			}
			return err
		})
	}
	if env.Profile != "" {
		err = env.Profiled(measure)
	} else {
		err = measure()
	}
	if err != nil {
		return err
	}
	const name = "a search while typing against a plain one"
	all := typingRow(name+", by the means", sets)
	env.Report(heldTo(typingLimitOfMeans, all, bench.Compare(pooled(sets, 0), pooled(sets, 1), "").RatioOfMeans))
	for i, t := range sets {
		row := typingRow(name+": "+t.kind, sets[i:i+1])
		if t.kind == "rare" {
			row = heldTo(typingLimitOfRare, row, row.Ours)
		}
		env.Report(row)
	}
	return nil
}

// typingRow has the ratio of the medians.
func typingRow(name string, sets []*querySet) bench.Row {
	times := bench.Compare(pooled(sets, 0), pooled(sets, 1), "")
	return bench.Row{Name: name, Ours: times.Ratio, Unit: "times", Spread: times.Spread,
		Note: fmt.Sprintf("median %.0f µs (p99 %.0f) with prefix and typos, and %.0f µs (%.0f) plain", times.Peer, times.PeerP99, times.Ours, times.OursP99)}
}

func heldTo(limit float64, row bench.Row, times float64) bench.Row {
	row.Ours, row.Peer, row.Ratio, row.Target = times, limit, limit/times, 1
	return row
}

// timeTyping times each of a set's queries whole and plain, as side 0, and as
// it is being typed, as side 1.
func (e *engine) timeTyping(t *querySet) error {
	const rounds = 15
	r := rand.New(rand.NewPCG(4, 7))
	var sides [2][]core.Query
	for _, text := range t.queries {
		q := core.Query{Q: text, Mode: core.Lexical, Limit: t.k, Bare: true}
		sides[0] = append(sides[0], q)
		q.Q, q.Prefix, q.Typos = keystroke(text, r), true, true
		sides[1] = append(sides[1], q)
	}
	t.micros = make([]bench.Latencies, len(sides))
	for range 1 + rounds {
		for s, queries := range sides {
			micros, found := make([]float64, len(queries)), 0
			for i, q := range queries {
				start := time.Now()
				answer, err := e.scope.Search(context.Background(), q)
				if err != nil {
					return err
				}
				micros[i] = float64(time.Since(start)) / float64(time.Microsecond)
				found += min(len(answer.Results), 1)
			}
			if 2*found < len(queries) {
				return fmt.Errorf("only %d of %d %s queries found anything", found, len(queries), t.kind)
			}
			t.micros[s] = append(t.micros[s], micros)
		}
	}
	for s := range t.micros {
		t.micros[s] = slices.Delete(t.micros[s], 0, 1) // which warmed the caches
	}
	return nil
}
