package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// Options say which suites run and what is printed.
type Options struct {
	Only *regexp.Regexp
	// SetupOnly stops once the caches are filled.
	SetupOnly bool
	JSON      bool
}

// A result is one run of one suite, as it is saved.
type result struct {
	Suite   string  `json:"suite"`
	Machine string  `json:"machine"`
	Commit  string  `json:"commit"`
	Quick   bool    `json:"quick"`
	Seconds float64 `json:"seconds"`
	Rows    []Row   `json:"rows"`
}

func ordered() []Suite {
	return slices.SortedFunc(slices.Values(suites), func(a, b Suite) int {
		return cmp.Or(a.Order-b.Order, cmp.Compare(a.Name, b.Name))
	})
}

// Run sets up the chosen suites, runs them one at a time, and prints their rows to out.
// A suite that fails gives no rows and does not stop the others.
func Run(env *Env, opts Options, out io.Writer) error {
	var chosen []Suite
	var names []string
	for _, s := range ordered() {
		names = append(names, s.Name)
		if opts.Only.MatchString(s.Name) && (!env.Quick || !s.FullOnly) {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("--only %q selects none of the suites %v", opts.Only, names)
	}
	if env.Profile != "" && (len(chosen) > 1 || !chosen[0].Profiles) {
		return errors.New("--profile needs --only to select one suite that can be profiled: see README.md")
	}
	var failures []error
	failed := func(s Suite, err error) bool {
		if err != nil {
			env.Logf("%s failed", s.Name)
			failures = append(failures, fmt.Errorf("%s: %w", s.Name, err))
		}
		return err != nil
	}
	// A profile needs no peer.
	chosen = slices.DeleteFunc(chosen, func(s Suite) bool { return s.Setup != nil && env.Profile == "" && failed(s, s.Setup(env)) })
	if opts.SetupOnly {
		return errors.Join(failures...)
	}
	var results []result
	for _, s := range chosen {
		if r, err := env.measure(s); !failed(s, err) {
			results = append(results, r)
		}
	}
	write := writeTable
	if opts.JSON {
		write = writeJSON
	}
	return errors.Join(append(failures, write(out, results))...)
}

func (e *Env) resultPath(suite string) string {
	if e.Profile != "" {
		return filepath.Join(e.Dir, "results", "profiled", suite+".json")
	}
	if e.Scale != 1 {
		return filepath.Join(e.Dir, "results", fmt.Sprint("scale-", e.Scale), suite+".json")
	}
	return filepath.Join(e.Dir, "results", suite+".json")
}

func (e *Env) measure(s Suite) (result, error) {
	e.Logf("== %s", s.Name)
	e.rows = nil
	r := result{Suite: s.Name, Machine: machine(e.Threads), Commit: commit(e.Repo), Quick: e.Quick}
	path := e.resultPath(s.Name)
	// An older result must not stand in for a run that fails.
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return r, err
	}
	start := time.Now()
	if err := s.Run(e); err != nil {
		return r, err
	}
	r.Rows, r.Seconds = e.rows, time.Since(start).Seconds()
	for _, row := range r.Rows {
		if sum := row.Ratio + row.Ours + row.Peer + row.Spread; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return r, fmt.Errorf("a figure is not finite: %+v", row)
		}
	}
	e.Logf("== %s took %.0f s", s.Name, r.Seconds)
	data, err := json.Marshal(r)
	if err != nil {
		return r, err
	}
	return r, os.WriteFile(path, data, 0o644)
}

// Markdown prints the last saved result of each suite as one report, and measures nothing.
func Markdown(env *Env, out io.Writer) error {
	var results []result
	for _, s := range ordered() {
		data, err := os.ReadFile(env.resultPath(s.Name))
		if errors.Is(err, os.ErrNotExist) {
			env.Logf("%s has no saved result", s.Name)
			continue
		}
		var r result
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", env.resultPath(s.Name), err)
		}
		results = append(results, r)
	}
	if len(results) == 0 {
		return errors.New("there is nothing to report: run the benchmarks first")
	}
	return writeMarkdown(out, results)
}
