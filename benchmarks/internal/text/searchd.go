package text

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/corpus"
	"searchd/core"
	"searchd/core/storage/dir"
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
	if e.engine, err = core.Open(context.Background(), e.store, core.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.engine.Close()) }()
	if e.scope, err = e.engine.Scope("text"); err != nil {
		return err
	}
	return use(&e)
}

// load parses and writes a corpus file, with as many batches under way as there are threads.
func (e *engine) load(path string, l layout, threads int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, 1<<20)
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(threads)
	for err == nil && ctx.Err() == nil {
		var lines [][]byte
		for err == nil && len(lines) < batchSize {
			var line []byte
			if line, err = in.ReadBytes('\n'); len(line) > 0 {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			group.Go(func() error { return e.write(ctx, lines, l) })
		}
	}
	if err == io.EOF {
		err = nil
	}
	return errors.Join(err, group.Wait())
}

func (e *engine) write(ctx context.Context, lines [][]byte, l layout) error {
	ops := make([]core.Op, len(lines))
	for i, line := range lines {
		var p corpus.Paragraph
		if err := json.Unmarshal(line, &p); err != nil {
			return err
		}
		if l == bodyOnly {
			p.Title, p.Heading = "", ""
		}
		ops[i].Upsert = upsert(p)
	}
	_, err := e.scope.Batch(ctx, core.Batch{Ops: ops})
	return err
}

func upsert(p corpus.Paragraph) *core.Upsert {
	return &core.Upsert{Source: p.ID, Title: p.Title, Sections: []core.Section{
		{ID: "0", Heading: p.Heading, Chunks: []core.Chunk{{Text: p.Text}}},
	}}
}

func (e *engine) search(b batch, withIDs bool) ([]answer, error) {
	answers := make([]answer, len(b.queries))
	for i, words := range b.queries {
		q := core.Query{Q: words, Mode: core.Lexical, Limit: b.k, Bare: true}
		switch b.match {
		case allWords:
			q.Syntax, q.Q = core.Web, "+"+strings.Join(strings.Fields(words), " +")
		case phrase:
			q.Syntax, q.Q = core.Web, `"`+words+`"`
		}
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
