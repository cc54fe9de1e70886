package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/synthetic"
	"searchd/benchmarks/internal/work"
)

const (
	releaseOneCommit = "a6ec305"
	// servingLimitMB bounds the anonymous memory of a server of a large scope.
	servingLimitMB = 150
	defaultErasure = 3 * time.Minute
)

// wideShape is the scope that several suites share.
var wideShape = synthetic.Shape{Chunks: 1_000_000, Dimensions: 384}

func narrowShape(chunks int) synthetic.Shape {
	return synthetic.Shape{Chunks: chunks, Dimensions: 128, TextBytes: 120}
}

// A side is a binary that is measured. Its name also names its stores.
type side struct{ name, binary string }

// A largeRun is one run of one of the suites on large scopes.
type largeRun struct {
	*bench.Env
	today, releaseOne side
	text              corpus.Corpus
	// scratch is a folder that goes when the suite ends.
	scratch string
}

// onLarge gives a suite its largeRun.
func onLarge(suite func(*largeRun) error) func(*bench.Env) error {
	return func(env *bench.Env) (err error) {
		r := &largeRun{Env: env, today: side{name: "today"}, releaseOne: side{name: "release-1"}}
		if r.text, err = env.Corpus(); err != nil {
			return err
		}
		if r.today.binary, err = env.Binary(); err != nil {
			return err
		}
		if r.releaseOne.binary, err = buildCommit(env, r.releaseOne.name, releaseOneCommit); err != nil {
			return err
		}
		if r.scratch, err = os.MkdirTemp(env.Dir, "large-"); err != nil {
			return err
		}
		defer os.RemoveAll(r.scratch)
		return suite(r)
	}
}

// buildCommit builds an earlier searchd from the repository's history.
func buildCommit(env *bench.Env, name, commit string) (string, error) {
	binary := filepath.Join(env.Dir, "bin", name, "searchd")
	return binary, work.Step(binary, commit, func() error {
		source, err := os.MkdirTemp(env.Dir, name+"-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(source)
		archive := filepath.Join(source, "source.tar")
		if _, err := work.Run(env.Repo, "git", "archive", "-o", archive, commit); err != nil {
			return err
		}
		if _, err := work.Run(source, "tar", "-xf", archive); err != nil {
			return err
		}
		_, err = work.Run(source, "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "-o", binary, "./cmd/searchd")
		return err
	})
}

// sides gives the order of every pair of figures: today's, and then release 1's.
func (r *largeRun) sides() [2]side { return [2]side{r.today, r.releaseOne} }

// data returns the share of a shape that Scale asks for.
func (r *largeRun) data(shape synthetic.Shape) (*synthetic.Set, error) {
	shape.Chunks = r.Scaled(shape.Sources()) * synthetic.ChunksPerSource
	return synthetic.New(r.text.Path, shape)
}

func describe(data *synthetic.Set) string {
	return fmt.Sprintf("%d chunks of %d synthetic dimensions", data.Chunks, data.Dimensions)
}

// span returns the share of a time that Scale asks for, but enough for upkeep to do something.
func (r *largeRun) span(full time.Duration) time.Duration {
	return max(3*time.Second, time.Duration(float64(full)*r.Scale).Round(time.Millisecond))
}

// eraseWithin returns the setting for a deadline, scaled as the spans are.
func (r *largeRun) eraseWithin(full time.Duration) string {
	return fmt.Sprintf("erase_within = %q\n", r.span(full))
}

// report also logs the row, since a suite that fails later gives none.
func (r *largeRun) report(row bench.Row) {
	r.Logf("%s: %.4g %s (peer or limit %.4g) %s", row.Name, row.Ours, row.Unit, row.Peer, row.Note)
	r.Report(row)
}

// limit reports today's figure against a limit, with release 1's in the note.
func (r *largeRun) limit(name string, ours, theirs, limit float64, unit, note string) {
	r.report(limitRow(name, ours, limit, unit, fmt.Sprintf("release 1: %.1f %s; %s", theirs, unit, note)))
}

// serve runs a side's server in home until use returns. The settings follow "[defaults]".
func (r *largeRun) serve(who side, home, settings string, use func(*server) error, env ...string) error {
	config := "[defaults]\nembedder = \"none\"\n" + settings
	if err := errors.Join(os.MkdirAll(home, 0o755), os.WriteFile(filepath.Join(home, "searchd.toml"), []byte(config), 0o644)); err != nil {
		return err
	}
	s, err := startServer(who.binary, home, r.Threads, env...)
	if err == nil {
		s.client.ReadTimeout = patience
		err = errors.Join(use(s), s.stop())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", who.name, err)
	}
	return nil
}

// serveCopy is serve on a copy of a store, once the server has finished starting.
func (r *largeRun) serveCopy(from store, settings string, use func(*server) error) error {
	home, err := os.MkdirTemp(r.scratch, "home-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := from.linkInto(home); err != nil {
		return err
	}
	return r.serve(from.side, home, settings, settled(use))
}

// settled makes use wait until the server has settled.
func settled(use func(*server) error) func(*server) error {
	return func(s *server) error {
		if _, err := s.settle(); err != nil {
			return err
		}
		return use(s)
	}
}
