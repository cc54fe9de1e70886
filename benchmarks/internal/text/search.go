package text

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
)

// A match says how the words of a query combine.
type match string

const (
	anyField match = "fields"
	anyWord  match = "any"
	allWords match = "all"
	phrase   match = "phrase"
)

var (
	titles = map[match]string{anyField: "BM25F any", anyWord: "BM25 any", allWords: "BM25 all", phrase: "BM25 phrase"}
	kinds  = map[match][]string{
		anyField: {"union", "rare", "common", "sentence"},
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

type answer struct {
	took   time.Duration
	ids    []string
	scores []float64 // only searchd's
}

// A side is searchd or a peer. In any list of them, searchd is first.
type side interface {
	search(b batch, withIDs bool) ([]answer, error)
}

// A querySet is the batch of one kind of query, and what was measured on it.
type querySet struct {
	batch
	kind string
	// agreement is by side, and micros by side, round and query.
	agreement []float64
	micros    [][][]float64
}

// A searchSuite is a suite of searches on one layout.
type searchSuite struct {
	layout  layout
	matches []match
	peers   []func(*bench.Env) (program, error)
	// targets is by peer.
	targets []float64
}

// The suites of searches.
var (
	BM25F = searchSuite{allFields, []match{anyField}, []func(*bench.Env) (program, error){lucene}, []float64{3}}.suite("text-bm25f", 10)
	BM25  = searchSuite{bodyOnly, []match{anyWord, allWords, phrase}, []func(*bench.Env) (program, error){tantivy, lucene}, []float64{1.5, 1}}.suite("text-one-field", 11)
)

func (r searchSuite) suite(name string, order int) bench.Suite {
	return bench.Suite{Name: name, Order: order, Run: r.run, Setup: func(env *bench.Env) error {
		if _, err := r.querySets(env); err != nil {
			return err
		}
		_, err := prepare(env, r.layout, r.peers...)
		return err
	}}
}

// querySets returns a group for each match and k, with a set for each kind of query.
func (r searchSuite) querySets(env *bench.Env) (groups [][]*querySet, err error) {
	whole, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	all, err := corpus.Queries(whole, env.Repo)
	if err != nil {
		return nil, err
	}
	for _, m := range r.matches {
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
			if m == anyField || m == anyWord {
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

func (r searchSuite) run(env *bench.Env) error {
	groups, err := r.querySets(env)
	if err != nil {
		return err
	}
	c, err := prepare(env, r.layout, r.peers...)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Threads))
	err = withEngine(c.ours, func(e *engine) (err error) {
		sides, names := []side{e}, []string{"searchd"}
		for i, p := range c.programs {
			running, failed := p.serve(c.theirs[i])
			if failed != nil {
				return failed
			}
			defer func() { err = errors.Join(err, running.Close()) }()
			sides, names = append(sides, running), append(names, p.name)
		}
		return measure(env, slices.Concat(groups...), sides, names)
	})
	if err != nil {
		return err
	}
	for _, group := range groups {
		for i, p := range c.programs {
			report(env, group, i+1, p, r.targets[i])
		}
	}
	return nil
}

func measure(env *bench.Env, querySets []*querySet, sides []side, names []string) error {
	for _, t := range querySets {
		if err := t.check(sides, names); err != nil {
			return err
		}
		t.micros = make([][][]float64, len(sides))
	}
	for s, side := range sides {
		// One pass warms the caches. Java's compiler needs many.
		var least time.Duration
		if names[s] == "Lucene" {
			least = time.Duration(env.Scaled(int(15 * time.Second)))
		}
		for start, again := time.Now(), true; again; again = time.Since(start) < least {
			for _, t := range querySets {
				if _, err := side.search(t.batch, false); err != nil {
					return err
				}
			}
		}
	}
	rounds := 7
	if env.Quick {
		rounds = 4
	}
	for round := range rounds {
		totals := make([]time.Duration, len(sides))
		for _, t := range querySets {
			for turn := range sides {
				s := (turn + round) % len(sides)
				answers, err := sides[s].search(t.batch, false)
				if err != nil {
					return err
				}
				micros := make([]float64, len(answers))
				for i, a := range answers {
					micros[i] = float64(a.took) / float64(time.Microsecond)
					totals[s] += a.took.Round(time.Microsecond)
				}
				t.micros[s] = append(t.micros[s], micros)
			}
		}
		env.Logf("round %d: %v took %v", round+1, names, totals)
	}
	return nil
}

// compare gives the mean, over the sets' queries, of each query's best time. The spread is
// that of the ratios of whole rounds.
func compare(querySets []*querySet, peer int) bench.Row {
	rounds := len(querySets[0].micros[0])
	mean := func(s int) (best float64, byRound []float64) {
		byRound = make([]float64, rounds)
		count := 0
		for _, t := range querySets {
			for q := range t.queries {
				least := t.micros[s][0][q]
				for round, micros := range t.micros[s] {
					least = min(least, micros[q])
					byRound[round] += micros[q]
				}
				best, count = best+least, count+1
			}
		}
		return best / float64(count), byRound
	}
	ours, ourRounds := mean(0)
	theirs, ratios := mean(peer)
	for round := range ratios {
		ratios[round] /= ourRounds[round]
	}
	return bench.Row{Ratio: theirs / ours, Ours: ours, Peer: theirs, Unit: "µs", Spread: bench.Spread(ratios)}
}

// report gives a row with the target for all of a group's queries, and a row for each kind.
func report(env *bench.Env, group []*querySet, peer int, p program, target float64) {
	name := fmt.Sprintf("%s, top %d, against %s", titles[group[0].match], group[0].k, p.name)
	rows, worst := make([]bench.Row, len(group)), 0
	for i, t := range group {
		rows[i] = compare(group[i:i+1], peer)
		rows[i].Name = name + ": " + t.kind
		rows[i].Note = fmt.Sprintf("%d queries; agreement %.3f", len(t.queries), t.agreement[peer])
		if rows[i].Ratio < rows[worst].Ratio {
			worst = i
		}
	}
	all := compare(group, peer)
	all.Name, all.Target = name, target
	all.Note = fmt.Sprintf("worst kind: %s, %.2f×; %s %s", group[worst].kind, rows[worst].Ratio, p.name, p.version)
	env.Report(all)
	for _, row := range rows {
		env.Report(row)
	}
}
