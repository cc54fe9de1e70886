package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
)

func init() {
	bench.Register(bench.Suite{Name: "archive", Order: 110, FullOnly: true, Run: runArchive})
}

// archivePackages are among the corpus's, and are served as they were unpacked.
var archivePackages = []string{"linux-doc-6.12", "postgresql-doc-15", "python3.11-doc", "python-django-doc", "perl-doc", "sqlite3-doc", "git-doc"}

// An archiveRun indexes real folders with the built binary.
type archiveRun struct {
	*bench.Env
	binary, scratch string
	folders         []string
}

// A firstPass is what one server took until every file was found by words.
type firstPass struct {
	seconds, processorSeconds, peakMB float64
	// saved has the seconds until each file that was saved meanwhile was found.
	saved  []float64
	status archiveStatus
}

type archiveStatus struct {
	Sources        int       `json:"sources"`
	Chunks         int       `json:"chunks"`
	PendingVectors int       `json:"pending_vectors"`
	Indexing       *struct{} `json:"indexing"`
}

func runArchive(env *bench.Env) (err error) {
	r := &archiveRun{Env: env}
	if _, err := env.Corpus(); err != nil {
		return err
	}
	if r.binary, err = env.Binary(); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp(env.Dir, "archive-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	for _, name := range archivePackages[len(archivePackages)-env.Scaled(len(archivePackages)):] {
		r.folders = append(r.folders, filepath.Join(env.Dir, "debs", name))
	}
	files, err := r.files() // This also warms the page cache.
	if err != nil {
		return err
	}
	// It fetches the model and compiles the plugins, so it goes first.
	if err := r.compareWithEmbeddingAtOnce(files); err != nil {
		return err
	}
	words, err := r.serve("words", "none")
	if err != nil {
		return err
	}
	model, err := r.serve("model", "minilm")
	if err != nil {
		return err
	}
	rerun, err := r.index("words", append([]string{"--embedder", "none"}, r.folders...)...)
	if err != nil {
		return err
	}
	r.Report(limitRow("time until an archive is found by words, with a model over without", model.seconds/words.seconds, 1.5, "times",
		fmt.Sprintf("%.1f s and %.1f s; %d files, %d sources, %d chunks, of which %d then waited", model.seconds, words.seconds, len(files), model.status.Sources, model.status.Chunks, model.status.PendingVectors)))
	r.Report(limitRow("a file saved during that pass is found after", slices.Max(model.saved), 2, "s",
		fmt.Sprintf("the slowest of %d; the median is %.2f s", len(model.saved), bench.Median(model.saved))))
	r.Report(limitRow("processor time of a rerun, of the first pass by words", 100*rerun/words.processorSeconds, 2, "%",
		fmt.Sprintf("%.2f s and %.1f s", rerun, words.processorSeconds)))
	r.Report(limitRow("memory for that archive", model.peakMB, 1000, "MB", "peak anonymous resident memory, up to half a minute into the vectors"))
	return nil
}

// files reads all that the folders hold, and returns their paths.
func (r *archiveRun) files() (paths []string, err error) {
	for _, folder := range r.folders {
		err = errors.Join(err, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				paths = append(paths, path)
				_, err = os.ReadFile(path)
			}
			return err
		}))
	}
	return paths, err
}

// command prepares a run in a home of the scratch folder, which can reach the model hub as this process does.
func (r *archiveRun) command(home string, args ...string) (*process, error) {
	p := newProcess(r.binary, filepath.Join(r.scratch, home), r.Threads, args...)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(strings.ToUpper(variable), "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "SSL_") || strings.HasSuffix(name, "_PROXY") {
			p.cmd.Env = append(p.cmd.Env, variable)
		}
	}
	return p, os.MkdirAll(p.cmd.Dir, 0o755)
}

// index returns the processor time of searchd index. Some real files cannot be read, which is no failure here.
func (r *archiveRun) index(home string, args ...string) (processorSeconds float64, err error) {
	p, err := r.command(home, append([]string{"index"}, args...)...)
	if err == nil {
		err = p.start()
	}
	if err != nil {
		return 0, err
	}
	if err := p.wait(); err != nil && !strings.Contains(p.stderr.String(), "the rest is indexed") {
		return 0, err
	}
	return p.processorTime(), nil
}

func (p *process) processorTime() float64 {
	return (p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()).Seconds()
}

// serve times a server's first pass, and saves a note every few seconds of it.
func (r *archiveRun) serve(home, embedder string) (pass firstPass, err error) {
	notes := filepath.Join(r.scratch, home+"-notes")
	p, err := r.command(home, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--embedder", embedder, notes}, r.folders)...)
	if err := errors.Join(err, os.Mkdir(notes, 0o755)); err != nil {
		return pass, err
	}
	start := time.Now()
	s, err := p.startServing()
	if err != nil {
		return pass, err
	}
	defer func() {
		err = errors.Join(err, s.stop())
		pass.processorSeconds, pass.peakMB = p.processorTime(), p.peakMB()
	}()
	for lastSave := start.Add(-2 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		pass.status = archiveStatus{}
		if _, err := s.send("GET", "/v1/default/status", nil, decodeInto(&pass.status)); err != nil {
			return pass, err
		}
		if pass.status.Indexing == nil {
			break
		}
		if time.Since(lastSave) > 3*time.Second {
			took, err := s.saveAndFind(notes, fmt.Sprint("zqxsaved", len(pass.saved)))
			if err != nil {
				return pass, err
			}
			pass.saved, lastSave = append(pass.saved, took.Seconds()), time.Now()
		}
	}
	pass.seconds = time.Since(start).Seconds()
	r.Logf("with embedder %s: %.1f s, %+v, saved files found after %.2f s", embedder, pass.seconds, pass.status, pass.saved)
	if pass.status.PendingVectors > 0 {
		time.Sleep(time.Duration(r.Scale * float64(30*time.Second)))
	}
	return pass, nil
}

func (s *server) saveAndFind(folder, word string) (time.Duration, error) {
	saved := time.Now()
	if err := os.WriteFile(filepath.Join(folder, "note.md"), []byte("# A note\n\nIt says "+word+".\n"), 0o644); err != nil {
		return 0, err
	}
	for ; time.Since(saved) < time.Minute; time.Sleep(20 * time.Millisecond) {
		var answer struct {
			Results []struct{} `json:"results"`
		}
		if _, err := s.exchange("search", fmt.Appendf(nil, `{"q":%q,"mode":"lexical"}`, word), decodeInto(&answer)); err != nil || len(answer.Results) > 0 {
			return time.Since(saved), err
		}
	}
	return 0, fmt.Errorf("%s was not found within a minute", word)
}
