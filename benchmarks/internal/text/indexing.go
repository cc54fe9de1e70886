package text

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/install"
	"searchd/core"
)

// Indexing is the suite of bulk indexing time and index size.
var Indexing = bench.Suite{Name: "text-indexing", Order: 13, Setup: onIndexing(indexing.setUp), Run: onIndexing(indexing.measure)}

type indexing struct {
	*bench.Env
	corpus corpus.Corpus
	lucene program
}

func onIndexing(use func(indexing) error) func(*bench.Env) error {
	return func(env *bench.Env) error {
		c, corpusErr := sample(env)
		p, err := lucene(env)
		if err := errors.Join(corpusErr, err); err != nil {
			return err
		}
		return use(indexing{env, c, p})
	}
}

func (r indexing) setUp() error {
	_, err := r.sizes()
	return err
}

func (r indexing) measure() error {
	rounds := 3
	if r.Quick {
		rounds = 2
	}
	var ours, theirs, ratios []float64
	for range rounds {
		our, their, err := r.timeBoth()
		if err != nil {
			return err
		}
		ours, theirs, ratios = append(ours, our), append(theirs, their), append(ratios, their/our)
	}
	our, their := bench.Median(ours), bench.Median(theirs)
	r.Report(bench.Row{
		Name: "searchd index of JSON Lines, against Lucene", Ratio: their / our, Target: 1.5, Ours: our, Peer: their, Unit: "s",
		Spread: bench.Spread(ratios),
		Note:   fmt.Sprintf("%d paragraphs, SHA-256 %.12s; Lucene %s", r.corpus.Count, r.corpus.SHA256, r.lucene.version),
	})
	rows, err := r.sizes()
	for _, row := range rows {
		r.Report(row)
	}
	return err
}

// timeBoth returns each side's seconds from the corpus file to a durable index.
func (r indexing) timeBoth() (ours, theirs float64, err error) {
	binary, err := r.Binary()
	if err != nil {
		return 0, 0, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(r.corpus.Path), "timed")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(scratch)
	if err := os.WriteFile(filepath.Join(scratch, "searchd.toml"), []byte("[defaults]\nembedder = \"none\"\n"), 0o644); err != nil {
		return 0, 0, err
	}
	searchd := func(args ...string) ([]byte, error) {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = scratch, []string{"HOME=" + r.Dir, fmt.Sprint("GOMAXPROCS=", r.Threads)}
		out, err := cmd.Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, failed.Stderr)
		}
		return out, err
	}
	start := time.Now()
	if _, err := searchd("index", r.corpus.Path); err != nil {
		return 0, 0, err
	}
	ours = time.Since(start).Seconds()
	var status core.Status
	out, err := searchd("status", "--json")
	if err == nil {
		err = json.Unmarshal(out, &status)
	}
	if err == nil {
		out, err = install.RunIn("", r.lucene.command, "time", r.corpus.Path, filepath.Join(scratch, "lucene"), fmt.Sprint(r.Threads))
	}
	var documents int
	if err == nil {
		_, err = fmt.Sscan(string(out), &theirs, &documents)
	}
	if err == nil && (status.Sources != r.corpus.Count || documents != r.corpus.Count) {
		err = fmt.Errorf("of %d paragraphs, searchd has %d and Lucene %d", r.corpus.Count, status.Sources, documents)
	}
	return ours, theirs / 1e9, err
}

// sizes builds the merged indexes, if need be, and compares their sizes.
func (r indexing) sizes() ([]bench.Row, error) {
	ours, err := ourIndex(r.Env, allFields)
	if err != nil {
		return nil, err
	}
	rows := []bench.Row{{Name: "index size, against Lucene", Target: 1, Note: "positions and stored text, merged"}}
	if !r.Quick {
		rows = append(rows, bench.Row{Name: "index size, against Lucene with BEST_COMPRESSION"})
	}
	for i := range rows {
		theirs, err := r.lucene.index(r.corpus, []layout{allFields, smallest}[i])
		if err != nil {
			return nil, err
		}
		row := &rows[i]
		if row.Ours, err = megabytes(ours); err != nil {
			return nil, err
		}
		if row.Peer, err = megabytes(theirs); err != nil {
			return nil, err
		}
		row.Ratio, row.Unit = row.Peer/row.Ours, "MB"
	}
	return rows, nil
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
