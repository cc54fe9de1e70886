package text

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/core"
)

// maxTypingRatio is how many times as long as a plain search a search while typing may take.
const maxTypingRatio = 5

// Typing is the suite of searches with prefix and typos, beside plain ones.
var Typing = bench.Suite{Name: "text-typing", Order: 13, Run: measureTyping, Setup: func(env *bench.Env) error {
	_, err := prepare(env, allFields)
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
	groups, err := searchSuite{matches: []match{anyField}}.querySets(env)
	if err != nil {
		return err
	}
	c, err := prepare(env, allFields)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Threads))
	querySets := groups[0]
	err = withEngine(c.ours, func(e *engine) error {
		for _, t := range querySets {
			if err := e.timeTyping(t); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	const name = "a search while typing against a plain one"
	all := typingRow(querySets)
	all.Name, all.Target, all.Ratio, all.Peer = name+", against its limit", 1, maxTypingRatio/all.Ours, maxTypingRatio
	env.Report(all)
	for _, t := range querySets {
		row := typingRow([]*querySet{t})
		row.Name = name + ": " + t.kind
		env.Report(row)
	}
	return nil
}

func typingRow(querySets []*querySet) bench.Row {
	times := compare(querySets, 1)
	return bench.Row{Ours: times.Ratio, Unit: "times", Spread: times.Spread,
		Note: fmt.Sprintf("%.0f µs with prefix and typos, %.0f µs plain", times.Peer, times.Ours)}
}

// timeTyping times each of a set's queries whole and plain, as side 0, and as
// it is being typed, as side 1.
func (e *engine) timeTyping(t *querySet) error {
	const rounds = 7
	r := rand.New(rand.NewPCG(4, 7))
	var sides [2][]core.Query
	for _, text := range t.queries {
		q := core.Query{Q: text, Mode: core.Lexical, Limit: t.k, Bare: true}
		sides[0] = append(sides[0], q)
		q.Q, q.Prefix, q.Typos = keystroke(text, r), true, true
		sides[1] = append(sides[1], q)
	}
	t.micros = make([][][]float64, len(sides))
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
