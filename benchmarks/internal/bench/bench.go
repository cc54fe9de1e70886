// Package bench runs suites of benchmarks and reports their rows. A suite is a file of
// the benchmarks' main package that calls Register from init.
package bench

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/work"
)

// A Suite measures rows that share their set-up. It is the unit that --only selects.
type Suite struct {
	// Name is lower-case words joined by hyphens, such as "text-search".
	Name string
	// Order places the suite in the report, lowest first.
	Order int
	// FullOnly leaves the suite out of --quick.
	FullOnly bool
	// Profiles says that the suite honours Env.Profile.
	Profiles bool
	// Setup, if set, prepares what is cached. It is called before any suite's Run.
	Setup func(*Env) error
	// Run measures, and calls Env.Report for each row. It fails when the sides disagree.
	Run func(*Env) error
}

var suites []Suite

// Register adds a suite.
func Register(s Suite) { suites = append(suites, s) }

// An Env is what a suite runs in.
type Env struct {
	// Dir is the work folder, and Repo the root of searchd's checkout. Both are absolute.
	Dir, Repo string
	// Quick asks for the rows that have targets, without the slower detail.
	Quick bool
	// Scale is the share of the data to use. Below 1 it only shows that a suite works, and
	// what the suite caches must then have a name of its own.
	Scale float64
	// Threads is what each side may use for work that is parallel.
	Threads int
	// Profile, if set, asks for searchd alone, and names the file for its CPU profile.
	Profile string

	rows []Row
	code string
}

// Report adds a row to the running suite.
func (e *Env) Report(r Row) { e.rows = append(e.rows, r) }

// Logf tells of progress on standard error. Standard output is the report's alone.
func (e *Env) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Scaled returns the share of n that Scale asks for, and at least 1.
func (e *Env) Scaled(n int) int { return max(1, int(float64(n)*e.Scale)) }

// Corpus returns the whole text corpus, whatever the Scale.
func (e *Env) Corpus() (corpus.Corpus, error) { return corpus.Ensure(e.Dir) }

// CodeOfStore names the code that the store at path must have been made by, as an input for
// work.Step. That is today's, unless SEARCHD_BENCH_KEEP_STORES keeps what was noted beside the store.
func (e *Env) CodeOfStore(path string) (string, error) {
	if noted, err := os.ReadFile(path + ".code"); err == nil && os.Getenv("SEARCHD_BENCH_KEEP_STORES") != "" {
		return string(noted), nil
	}
	code, err := e.CodeHash()
	if err != nil {
		return "", err
	}
	return code, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".code", []byte(code), 0o644))
}

// CodeHash changes whenever the code of searchd's engine does.
func (e *Env) CodeHash() (string, error) {
	if e.code != "" {
		return e.code, nil
	}
	const files = `{{if .Module}}{{if .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .SFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}{{end}}`
	list, err := work.Run(e.Repo, "go", "list", "-deps", "-f", files, "./core/...")
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	for _, path := range append(strings.Split(string(list), "\n"), filepath.Join(e.Repo, "go.mod")) {
		if path == "" {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		sum.Write(data)
	}
	e.code = hex.EncodeToString(sum.Sum(nil))
	return e.code, nil
}

// Binary builds searchd from the checkout and returns the program's path.
func (e *Env) Binary() (string, error) {
	path := filepath.Join(e.Dir, "bin", work.Hash([]byte(e.Repo))[:8], "searchd")
	_, err := work.Run(e.Repo, "env", "CGO_ENABLED=0", "go", "build", "-o", path, "./cmd/searchd")
	return path, err
}

// A Row compares searchd with a peer, or with a limit.
type Row struct {
	// Name says what was measured and against whom, and is unique.
	Name string `json:"name"`
	// Ratio is above 1 when searchd is ahead: Peer/Ours for a time or a size, Ours/Peer for
	// a rate. Against a limit, Peer is the limit. Zero marks a figure with no comparison.
	Ratio float64 `json:"ratio"`
	// Target is the least Ratio that is wanted. Zero marks a row of detail.
	Target float64 `json:"target"`
	Ours   float64 `json:"ours"`
	Peer   float64 `json:"peer"`
	Unit   string  `json:"unit"`
	// A row that compares Latencies has their medians above, and also these.
	OursP99      float64 `json:"ours_p99,omitzero"`
	PeerP99      float64 `json:"peer_p99,omitzero"`
	RatioOfMeans float64 `json:"ratio_of_means,omitzero"`
	// Spread is what the function Spread gives for the rounds, or zero for a single one.
	Spread float64 `json:"spread"`
	Note   string  `json:"note,omitzero"`
}
