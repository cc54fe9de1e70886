package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
)

func init() { bench.Register(bench.Suite{Name: "scale", Order: 90, Run: runScale}) }

// The deadline for erasure is a sixth of the default, so that rewrites fall inside a short run.
const scaleConfig = "[defaults]\nembedder = \"none\"\nerase_within = \"30s\"\n"

// A scaleRun holds the built binary to its limits on the whole corpus.
type scaleRun struct {
	*bench.Env
	binary string
	// searches are request bodies, and paragraphs a sample of the large scope.
	searches   [][]byte
	paragraphs []corpus.Paragraph
}

// A scaleDir is a folder with a share of the corpus, and then its index.
type scaleDir struct {
	dir   string
	count int
}

func runScale(env *bench.Env) (err error) {
	r := &scaleRun{Env: env}
	if r.binary, err = env.Binary(); err != nil {
		return err
	}
	top, err := os.MkdirTemp(env.Dir, "scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	small, large := &scaleDir{dir: filepath.Join(top, "small")}, &scaleDir{dir: filepath.Join(top, "large")}
	if err := r.prepare(small, large); err != nil {
		return err
	}
	if err := r.indexing(small, large); err != nil {
		return err
	}

	start := time.Now()
	server, err := startServer(r.binary, large.dir, env.Threads)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	if _, err := server.post("search", []byte(`{"q":"the state of a file"}`), `"snippet"`); err != nil {
		return err
	}
	r.limit("first answer after starting", time.Since(start).Seconds()*1e3, 1000, "ms", "")
	if err := r.throughput(server); err != nil {
		return err
	}
	r.memory("serving memory", server.peakMB(), 100)
	if err := r.upserts(small, server); err != nil {
		return err
	}
	return r.underWrites(server, large)
}

// limit reports a figure that must stay below a limit.
func (r *scaleRun) limit(name string, ours, limit float64, unit, note string) {
	r.Report(limitRow(name, ours, limit, unit, note))
}

func limitRow(name string, ours, limit float64, unit, note string) bench.Row {
	return bench.Row{Name: name + ", against its limit", Ratio: limit / ours, Target: 1, Ours: ours, Peer: limit, Unit: unit, Note: note}
}

func (r *scaleRun) memory(name string, peak, limit float64) {
	if peak == 0 {
		r.Logf("%s is left out: it is read from /proc", name)
		return
	}
	r.limit(name, peak, limit, "MB", "peak anonymous resident memory")
}

func (r *scaleRun) prepare(small, large *scaleDir) error {
	text, err := r.Corpus()
	if err != nil {
		return err
	}
	queries, err := corpus.Queries(text, r.Repo)
	if err != nil {
		return err
	}
	for i := range queries {
		// A stride spreads each kind over the run.
		switch q := queries[i*7919%len(queries)]; q.Kind {
		case "union", "rare", "common", "sentence":
			body, err := json.Marshal(map[string]string{"q": q.Text})
			if err != nil {
				return err
			}
			r.searches = append(r.searches, body)
		}
	}
	every := text.Count / r.Scaled(text.Count)
	if err := errors.Join(large.fill(text.Path, every), small.fill(text.Path, 10*every)); err != nil {
		return err
	}
	for p, err := range corpus.Read(filepath.Join(small.dir, "corpus.jsonl")) {
		if err != nil {
			return err
		}
		r.paragraphs = append(r.paragraphs, p)
	}
	return nil
}

// fill copies every nth line of the corpus.
func (h *scaleDir) fill(from string, every int) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(h.dir, 0o755), os.WriteFile(filepath.Join(h.dir, "searchd.toml"), []byte(scaleConfig), 0o644)); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(h.dir, "corpus.jsonl"))
	if err != nil {
		return err
	}
	out, n := bufio.NewWriter(file), 0
	for line := range strings.Lines(string(data)) {
		if n%every == 0 {
			_, _ = out.WriteString(line) // Flush reports it.
			h.count++
		}
		n++
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

// index builds the home's scope afresh.
func (r *scaleRun) index(h *scaleDir) (seconds, peakMB float64, err error) {
	if err := os.RemoveAll(filepath.Join(h.dir, "data")); err != nil {
		return 0, 0, err
	}
	run := newProcess(r.binary, h.dir, r.Threads, "index", "corpus.jsonl", "--label", "text")
	start := time.Now()
	if err = run.start(); err == nil {
		err = run.wait()
	}
	return time.Since(start).Seconds(), run.peakMB(), err
}

func (r *scaleRun) indexing(small, large *scaleDir) error {
	var smalls []float64
	for range 3 {
		seconds, _, err := r.index(small)
		if err != nil {
			return err
		}
		smalls = append(smalls, seconds)
	}
	seconds, peak, err := r.index(large)
	if err != nil {
		return err
	}
	r.memory("indexing memory", peak, 1000)
	r.limit("growth of indexing time", seconds/bench.Median(smalls), 12, "times",
		fmt.Sprintf("%.2f s for %d records, %.2f s for %d", bench.Median(smalls), small.count, seconds, large.count))
	return nil
}
