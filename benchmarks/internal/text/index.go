// Package text measures searchd's words-only search and indexing against Lucene and Tantivy.
// Every side has the same paragraphs, analysis and queries, is timed inside its own process,
// and gets no row unless its answers agree with searchd's.
package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/install"
	"searchd/benchmarks/internal/work"
)

// A layout says what an index holds.
type layout string

const (
	allFields layout = "fields"
	bodyOnly  layout = "body"
	// smallest is allFields with Lucene's slower, better compression of stored text.
	smallest layout = "small"
)

// sample returns the share of the corpus that the run's scale asks for. Its indexes lie beside it.
func sample(env *bench.Env) (corpus.Corpus, error) {
	whole, err := env.Corpus()
	if err != nil || env.Scale == 1 {
		return whole, err
	}
	step := whole.Count / env.Scaled(whole.Count)
	sampled := corpus.Corpus{
		Path:   filepath.Join(env.Dir, "text", fmt.Sprint("every-", step), "corpus.jsonl"),
		Count:  whole.Count / step,
		SHA256: whole.SHA256,
	}
	return sampled, work.Step(sampled.Path, whole.SHA256, func() error {
		file, err := os.Create(sampled.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		out, line := bufio.NewWriter(file), 0
		for p, err := range corpus.Read(whole.Path) {
			line++
			if err == nil && line%step == 0 {
				err = errors.Join(json.MarshalWrite(out, p), out.WriteByte('\n'))
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(out.Flush(), file.Close())
	})
}

// ourIndex returns the path of searchd's compacted index.
func ourIndex(env *bench.Env, c corpus.Corpus, l layout) (string, error) {
	code, err := env.CodeHash()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(c.Path), "searchd-"+string(l))
	return path, work.Step(path, c.SHA256+code, func() error {
		return withEngine(path, func(e *engine) error {
			// One batch at a time, so that the order of the chunks is the same on every run.
			if err := e.load(c.Path, l, 1); err != nil {
				return err
			}
			return e.scope.Compact(context.Background())
		})
	})
}

// index returns the path of the peer's index of one segment.
func (p program) index(c corpus.Corpus, l layout) (string, error) {
	path := filepath.Join(filepath.Dir(c.Path), strings.ToLower(p.name)+"-"+string(l))
	return path, work.Step(path, c.SHA256+p.code, func() error {
		_, err := install.RunIn("", p.command, "build", c.Path, path, string(l))
		return err
	})
}

// indexes are those of one layout, searchd's and its peers'.
type indexes struct {
	corpus   corpus.Corpus
	ours     string
	programs []program
	theirs   []string
}

// prepare installs the peers and builds every side's index, or finds them cached.
func prepare(env *bench.Env, l layout, installers ...func(*bench.Env) (program, error)) (c indexes, err error) {
	if c.corpus, err = sample(env); err != nil {
		return c, err
	}
	for _, install := range installers {
		p, err := install(env)
		if err != nil {
			return c, err
		}
		index, err := p.index(c.corpus, l)
		if err != nil {
			return c, err
		}
		c.programs, c.theirs = append(c.programs, p), append(c.theirs, index)
	}
	c.ours, err = ourIndex(env, c.corpus, l)
	return c, err
}

// Indexing is the suite of bulk indexing time and index size.
var Indexing = bench.Suite{Name: "text-indexing", Order: 12, Run: measureIndexing, Setup: func(env *bench.Env) error {
	c, err := prepare(env, allFields, lucene)
	if err == nil && !env.Quick {
		_, err = c.programs[0].index(c.corpus, smallest)
	}
	return err
}}

func measureIndexing(env *bench.Env) error {
	c, err := prepare(env, allFields, lucene)
	if err != nil {
		return err
	}
	rounds := 2
	if env.Quick {
		rounds = 1
	}
	var ours, theirs, ratios []float64
	for range rounds {
		our, their, err := c.timeIndexing(env.Threads)
		if err != nil {
			return err
		}
		ours, theirs, ratios = append(ours, our), append(theirs, their), append(ratios, their/our)
	}
	our, their := bench.Median(ours), bench.Median(theirs)
	env.Report(bench.Row{
		Name: "bulk words-only indexing, against Lucene", Ratio: their / our, Target: 1, Ours: our, Peer: their, Unit: "s",
		Spread: bench.Spread(ratios),
		Note:   fmt.Sprintf("%d paragraphs, SHA-256 %.12s; Lucene %s", c.corpus.Count, c.corpus.SHA256, c.programs[0].version),
	})
	err = reportSize(env, c.ours, c.theirs[0], bench.Row{Name: "index size, against Lucene", Target: 1, Note: "positions and stored text, merged"})
	if err != nil || env.Quick {
		return err
	}
	small, err := c.programs[0].index(c.corpus, smallest)
	if err != nil {
		return err
	}
	return reportSize(env, c.ours, small, bench.Row{Name: "index size, against Lucene with BEST_COMPRESSION"})
}

// timeIndexing returns each side's seconds from the corpus file to a durable index that is open for searches.
func (c indexes) timeIndexing(threads int) (ours, theirs float64, err error) {
	scratch, err := os.MkdirTemp(filepath.Dir(c.corpus.Path), "timed")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(scratch)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	var chunks, documents int
	start := time.Now()
	err = withEngine(filepath.Join(scratch, "searchd"), func(e *engine) error {
		if err := e.load(c.corpus.Path, allFields, threads); err != nil {
			return err
		}
		status, err := e.scope.Status(context.Background())
		ours, chunks = time.Since(start).Seconds(), status.Chunks
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	out, err := install.RunIn("", c.programs[0].command, "time", c.corpus.Path, filepath.Join(scratch, "lucene"), fmt.Sprint(threads))
	if err == nil {
		_, err = fmt.Sscan(string(out), &theirs, &documents)
	}
	if err == nil && (chunks != c.corpus.Count || documents != c.corpus.Count) {
		err = fmt.Errorf("of %d paragraphs, searchd has %d and Lucene %d", c.corpus.Count, chunks, documents)
	}
	return ours, theirs / 1e9, err
}

func reportSize(env *bench.Env, ours, theirs string, row bench.Row) (err error) {
	if row.Ours, err = megabytes(ours); err != nil {
		return err
	}
	if row.Peer, err = megabytes(theirs); err != nil {
		return err
	}
	row.Ratio, row.Unit = row.Peer/row.Ours, "MB"
	env.Report(row)
	return nil
}

func megabytes(root string) (total float64, err error) {
	err = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".reserve" { // It is free room that searchd holds, and no part of an index.
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += float64(info.Size()) / 1e6
		}
		return err
	})
	return total, err
}
