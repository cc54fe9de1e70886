package text

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/internal/kernel"
)

// The least ratios that are wanted: of all the queries of a match, and of each kind of them.
const target, targetOfAKind = 2, 1.2

type answer struct {
	took   time.Duration
	ids    []string
	scores []float64 // only searchd's
}

// A side is searchd or a peer.
type side interface {
	search(b batch, withIDs bool) ([]answer, error)
	// searchAtOnce shares the queries among threads, and times the whole.
	searchAtOnce(b batch, threads int) (time.Duration, error)
}

// The sides of a race come in this order. The last runs only where the processor has more than AVX2.
const (
	searchdSide = iota
	tantivySide
	luceneSide
	avx2Side
)

// A searchSuite is a suite of searches on one layout.
type searchSuite struct {
	title   string
	layout  layout
	matches []match
}

// The suites of searches.
var (
	BM25F     = searchSuite{"BM25F", allFields, []match{anyWord}}.suite("text-bm25f", 10)
	BM25      = searchSuite{"BM25", bodyOnly, []match{anyWord, allWords, phrase}}.suite("text-one-field", 11)
	InService = searchSuite{"BM25F unmerged and with deletes", inService, []match{anyWord}}.suite("text-in-service", 12)
)

// A race is one run of a searchSuite.
type race struct {
	*bench.Env
	searchSuite
	groups [][]*querySet
	// indexes, sides and names are by side.
	indexes []string
	sides   []side
	names   []string
	peers   []program
}

func (s searchSuite) suite(name string, order int) bench.Suite {
	return bench.Suite{
		Name: name, Order: order, Profiles: true,
		Setup: func(env *bench.Env) error { return (&race{Env: env, searchSuite: s}).prepare() },
		Run:   func(env *bench.Env) error { return (&race{Env: env, searchSuite: s}).run() },
	}
}

// prepare installs the peers and builds every side's index, or finds them cached.
func (r *race) prepare() (err error) {
	if r.groups, err = querySets(r.Env, r.matches...); err != nil {
		return err
	}
	ours, err := ourIndex(r.Env, r.layout)
	r.indexes, r.names = []string{ours}, []string{"searchd"}
	if err != nil || r.Profile != "" {
		return err
	}
	for _, install := range []func(*bench.Env) (program, error){tantivy, lucene} {
		p, err := install(r.Env)
		if err != nil {
			return err
		}
		index, err := p.indexLike(r.Env, r.layout)
		if err != nil {
			return err
		}
		r.peers, r.indexes, r.names = append(r.peers, p), append(r.indexes, index), append(r.names, p.name+" "+p.version)
	}
	return nil
}

func (r *race) run() error {
	if err := r.prepare(); err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.Threads))
	return withEngine(r.indexes[searchdSide], func(e *engine) (err error) {
		r.sides = []side{e}
		if r.Profile != "" {
			return r.profile()
		}
		for i, p := range r.peers {
			running, failed := p.serve(r.indexes[tantivySide+i])
			if failed != nil {
				return failed
			}
			defer func() { err = errors.Join(err, running.Close()) }()
			r.sides = append(r.sides, running)
		}
		if kernel.Active() == kernel.AVX512 && r.layout != inService {
			r.sides, r.names = append(r.sides, onAVX2{e}), append(r.names, "searchd on AVX2")
		}
		for _, t := range slices.Concat(r.groups...) {
			if err := t.check(r.sides, r.names); err != nil {
				return err
			}
		}
		if err := errors.Join(r.warmUp(), r.timeInTurns(r.rounds())); err != nil {
			return err
		}
		status, err := e.scope.Status(context.Background())
		if err != nil {
			return err
		}
		for _, group := range r.groups {
			r.report(group, fmt.Sprintf("%d paragraphs, searchd's segments: %d", status.Chunks, status.Segments))
		}
		return r.throughput(r.groups[0])
	})
}

func (r *race) rounds() int {
	if r.Quick {
		return 5
	}
	return 9
}

func (r *race) warmUp() error {
	for s, side := range r.sides {
		// One pass warms the caches. Java's compiler needs many.
		var least time.Duration
		if s == luceneSide {
			least = time.Duration(r.Scaled(int(15 * time.Second)))
		}
		for start, again := time.Now(), true; again; again = time.Since(start) < least {
			for _, t := range slices.Concat(r.groups...) {
				if _, err := side.search(t.batch, false); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *race) timeInTurns(rounds int) (err error) {
	for round := range rounds {
		for _, t := range slices.Concat(r.groups...) {
			if round == 0 {
				t.micros = make([]bench.Latencies, len(r.sides))
			}
			for turn := range r.sides {
				s := (turn + round) % len(r.sides)
				var answers []answer
				pprof.Do(context.Background(), pprof.Labels("kind", fmt.Sprint(t.kind, t.k)), func(context.Context) {
					answers, err = r.sides[s].search(t.batch, false)
				})
				if err != nil {
					return err
				}
				micros := make([]float64, len(answers))
				for i, a := range answers {
					micros[i] = float64(a.took) / float64(time.Microsecond)
				}
				t.micros[s] = append(t.micros[s], micros)
			}
		}
	}
	return nil
}

// profile times searchd alone. Each sample is labelled with its kind and k, as in kind=rare10.
func (r *race) profile() error {
	if err := errors.Join(r.warmUp(), r.Profiled(func() error { return r.timeInTurns(8 * r.rounds()) })); err != nil {
		return err
	}
	for _, t := range slices.Concat(r.groups...) {
		all := slices.Concat(t.micros[searchdSide]...)
		r.Report(bench.Row{
			Name: fmt.Sprintf("%s, top %d", t.kind, t.k), Ours: bench.Median(all), OursP99: bench.Percentile99(all), Unit: "µs",
			Note: fmt.Sprintf("mean %.1f µs", bench.Mean(all)),
		})
	}
	return nil
}
