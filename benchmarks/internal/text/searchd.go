package text

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/corpus"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/kernel"
)

// batchSize is the most operations that a core.Batch may have.
const batchSize = 10_000

// An engine is searchd, in this process, with one scope.
type engine struct {
	store  *dir.Store
	engine *core.Engine
	scope  *core.Scope
}

// withEngine opens the index at path for the length of a call.
func withEngine(path string, use func(*engine) error) (err error) {
	var e engine
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	if e.store, err = dir.Open(path); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.store.Close()) }()
	// What an index in service has replaced stays in it.
	settings := core.DefaultSettings()
	settings.EraseReplacedWithin = 365 * 24 * time.Hour
	if e.engine, err = core.Open(context.Background(), e.store, core.Options{Settings: func(string) core.Settings { return settings }}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.engine.Close()) }()
	if e.scope, err = e.engine.Scope("text"); err != nil {
		return err
	}
	return use(&e)
}

// load writes one paragraph in step of a corpus file. It sends one batch at a time, so that the
// order of the chunks is the same on every run.
func (e *engine) load(path string, l layout, step int, revision string) error {
	var batch core.Batch
	flush := func() (err error) {
		if len(batch.Ops) > 0 {
			_, err = e.scope.Batch(context.Background(), batch)
		}
		batch.Ops = nil
		return err
	}
	line := 0
	for p, err := range corpus.Read(path) {
		if l == bodyOnly {
			p.Title, p.Heading = "", ""
		}
		if line%step == 0 {
			op := core.Op{Upsert: upsert(p)}
			if l == inService {
				op.Upsert.Revision = revision
			}
			batch.Ops = append(batch.Ops, op)
		}
		if err == nil && len(batch.Ops) == batchSize {
			err = flush()
		}
		if err != nil {
			return err
		}
		line++
	}
	return flush()
}

func upsert(p corpus.Paragraph) *core.Upsert {
	return &core.Upsert{Source: p.ID, Title: p.Title, Sections: []core.Section{
		{ID: "0", Heading: p.Heading, Chunks: []core.Chunk{{Text: p.Text}}},
	}}
}

func (b batch) query(i int) core.Query {
	q := core.Query{Q: b.queries[i], Mode: core.Lexical, Limit: b.k, Bare: true}
	switch b.match {
	case allWords:
		q.Syntax, q.Q = core.Web, "+"+strings.Join(strings.Fields(q.Q), " +")
	case phrase:
		q.Syntax, q.Q = core.Web, `"`+q.Q+`"`
	}
	return q
}

func (e *engine) search(b batch, withIDs bool) ([]answer, error) {
	answers := make([]answer, len(b.queries))
	for i := range answers {
		q := b.query(i)
		if withIDs {
			q.Include = []core.Include{core.IncludeScores}
		}
		start := time.Now()
		found, err := e.scope.Search(context.Background(), q)
		answers[i].took = time.Since(start)
		if err != nil {
			return nil, err
		}
		if withIDs {
			for _, hit := range found.Results {
				answers[i].ids = append(answers[i].ids, hit.Source)
				answers[i].scores = append(answers[i].scores, *hit.Scores.Lexical)
			}
		}
	}
	return answers, nil
}

func (e *engine) searchAtOnce(b batch, threads int) (time.Duration, error) {
	var clients errgroup.Group
	var next atomic.Int64
	start := time.Now()
	for range threads {
		clients.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(b.queries) && err == nil; i = int(next.Add(1)) - 1 {
				_, err = e.scope.Search(context.Background(), b.query(i))
			}
			return err
		})
	}
	err := clients.Wait()
	return time.Since(start), err
}

// onAVX2 is searchd held to that level.
type onAVX2 struct{ *engine }

func (e onAVX2) search(b batch, withIDs bool) ([]answer, error) {
	defer kernel.Use(kernel.Active())
	kernel.Use(kernel.AVX2)
	return e.engine.search(b, withIDs)
}

// dropStopWords removes from each query the words that searchd would, so that no peer
// works on more. It asks searchd, so that the two cannot drift apart: when a word is searched for
// together with one that occurs nowhere, it finds nothing only if it is a stop word.
func dropStopWords(queries []string) (kept []string, err error) {
	scratch, err := os.MkdirTemp("", "searchd-stop-words")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	err = withEngine(scratch, func(e *engine) error {
		var ops []core.Op
		for _, query := range queries {
			ops = append(ops, core.Op{Upsert: upsert(corpus.Paragraph{ID: query, Text: query})})
		}
		if _, err := e.scope.Batch(context.Background(), core.Batch{Ops: ops}); err != nil {
			return err
		}
		for _, query := range queries {
			var words []string
			for word := range strings.FieldsSeq(query) {
				found, err := e.scope.Search(context.Background(), core.Query{Q: word + " 0nowhere0", Limit: 1, Bare: true})
				if err != nil {
					return err
				}
				if len(found.Results) > 0 {
					words = append(words, word)
				}
			}
			if len(words) > 0 {
				query = strings.Join(words, " ")
			}
			kept = append(kept, query)
		}
		return nil
	})
	return kept, err
}
