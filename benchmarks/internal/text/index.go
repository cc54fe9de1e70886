// Package text measures searchd's words-only search and indexing against Lucene and Tantivy.
// Every side has the same paragraphs, analysis and queries, is timed inside its own process,
// and gets no row unless its answers agree with searchd's.
package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/install"
	"searchd/benchmarks/internal/work"
	"searchd/core"
)

// A layout says what an index holds.
type layout string

const (
	allFields layout = "fields"
	bodyOnly  layout = "body"
	// smallest is allFields with Lucene's slower, better compression of stored text.
	smallest layout = "small"
	// inService has a commit for every batchSize paragraphs, and then every tenth is written
	// again. Each side merges as it does by itself. A peer's has the body alone.
	inService layout = "service"
)

// sample returns the share of the corpus that the run's scale asks for. Its indexes lie beside it.
func sample(env *bench.Env) (corpus.Corpus, error) {
	whole, err := env.Corpus()
	if err != nil || env.Scale == 1 {
		return whole, err
	}
	step := whole.Count / env.Scaled(whole.Count)
	return derive(whole, fmt.Sprint("every-", step), step, func(*corpus.Paragraph) {})
}

// folded repeats each title and heading in the body, as often as its weight says. BM25 on that
// one field gives BM25F's scores, and is a peer's fastest way to them.
func folded(c corpus.Corpus) (corpus.Corpus, error) {
	weights := core.DefaultSettings().Weights
	return derive(c, "folded", 1, func(p *corpus.Paragraph) {
		text := strings.Repeat(p.Title+"\n", int(weights.Title)) + strings.Repeat(p.Heading+"\n", int(weights.Heading)) + p.Text
		*p = corpus.Paragraph{ID: p.ID, Text: text}
	})
}

// derive copies one paragraph in step to a corpus in a folder of its own.
func derive(from corpus.Corpus, folder string, step int, change func(*corpus.Paragraph)) (corpus.Corpus, error) {
	c := corpus.Corpus{Path: filepath.Join(filepath.Dir(from.Path), folder, "corpus.jsonl"), Count: from.Count / step, SHA256: from.SHA256}
	return c, work.Step(c.Path, from.SHA256, func() error {
		file, err := os.Create(c.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		out, line := bufio.NewWriter(file), 0
		for p, err := range corpus.Read(from.Path) {
			line++
			if err == nil && line%step == 0 {
				change(&p)
				err = errors.Join(json.MarshalWrite(out, p), out.WriteByte('\n'))
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(out.Flush(), file.Close())
	})
}

// ourIndex returns the path of searchd's index, which is compacted unless it is inService.
func ourIndex(env *bench.Env, l layout) (string, error) {
	c, err := sample(env)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(c.Path), "searchd-"+string(l))
	code, err := env.CodeOfStore(path)
	if err != nil {
		return "", err
	}
	return path, work.Step(path, c.SHA256+code, func() error {
		return withEngine(path, func(e *engine) error {
			if err := e.load(c.Path, l, 1, "first"); err != nil {
				return err
			}
			if l != inService {
				return e.scope.Compact(context.Background())
			}
			return errors.Join(e.load(c.Path, l, 10, "second"), bench.AwaitMerges())
		})
	})
}

// index returns the path of the peer's index, which is one segment unless it is inService.
func (p program) index(c corpus.Corpus, l layout) (string, error) {
	path := filepath.Join(filepath.Dir(c.Path), strings.ToLower(p.name)+"-"+string(l))
	return path, work.Step(path, c.SHA256+p.code, func() error {
		_, err := install.RunIn("", p.command, "build", c.Path, path, string(l))
		return err
	})
}

// indexLike returns the path of the peer's index that scores as searchd's of a layout does.
func (p program) indexLike(env *bench.Env, l layout) (string, error) {
	c, err := sample(env)
	if err == nil && l != bodyOnly {
		c, err = folded(c)
	}
	if err != nil {
		return "", err
	}
	if l == allFields {
		l = bodyOnly
	}
	return p.index(c, l)
}
