// Benchmarks compares searchd with its peers. Start it with benchmarks/run; README.md has the
// method. Each suite_*.go beside this file registers its suites with internal/bench.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

func main() {
	if err := runCommand(); err != nil {
		fmt.Fprintln(os.Stderr, "benchmarks:", err)
		os.Exit(1)
	}
}

func runCommand() (err error) {
	var env bench.Env
	var opts bench.Options
	flag.BoolVar(&env.Quick, "quick", false, "measure the rows that have targets, in fewer rounds")
	flag.BoolVar(&opts.JSON, "json", false, "print the rows that have targets as a JSON array")
	flag.BoolVar(&opts.SetupOnly, "setup", false, "install the peers and build the corpora and indexes, and measure nothing")
	flag.Float64Var(&env.Scale, "scale", 1, "use this `share` of the data, to see that a suite works")
	flag.IntVar(&env.Threads, "threads", 2, "threads for each side, where work is parallel")
	flag.StringVar(&env.Profile, "profile", "", "run searchd's side of one suite alone, and write its CPU profile to this `file`")
	only := flag.String("only", "", "run the suites whose names match this `regexp`")
	markdown := flag.Bool("markdown", false, "print the last saved result of every suite as Markdown, and measure nothing")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected %q: see --help", flag.Arg(0))
	case env.Scale > 0 && env.Scale <= 1 && env.Threads > 0:
	default:
		return errors.New("--scale must be above 0 and at most 1, and --threads at least 1")
	}
	if opts.Only, err = regexp.Compile(*only); err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	if env.Dir, err = work.Dir(); err != nil {
		return err
	}
	if env.Repo, err = filepath.Abs(".."); err != nil {
		return err
	}
	if *markdown {
		return bench.Markdown(&env, os.Stdout)
	}
	// Taken now, so that an edit during a long set-up is not credited to this build's indexes.
	if _, err := env.CodeHash(); err != nil {
		return err
	}
	return bench.Run(&env, opts, os.Stdout)
}
