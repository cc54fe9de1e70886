// Package plugincheck tries a plugin as a server would use it, and reports what
// its author should know: whether it keeps the ABI, gives the same answer every
// time and survives odd input, and what it costs.
package plugincheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"searchd/host"
)

// A Verdict says how serious a Finding is.
type Verdict string

// The verdicts. Only Fail makes a plugin unfit.
const (
	Pass    Verdict = "ok"
	Warn    Verdict = "warn"
	Fail    Verdict = "FAIL"
	Measure Verdict = ""
)

// A Finding is the outcome of one test. Detail may quote the plugin.
type Finding struct {
	Test    string
	Verdict Verdict
	Detail  string
}

// A Sample is a document of the kind that the plugin is for.
type Sample struct{ Name, MediaType, Text string }

// A Subject is the plugin to check.
type Subject struct {
	Name, Kind string
	// Open makes a new host that declares it, and so has no instance of it yet.
	Open func() (*host.Host, error)
	// Samples may be empty. Storage plugins ignore them.
	Samples []Sample
}

type checker struct {
	Subject
	ctx context.Context
	// used is the host that runs every test. fresh runs only those that must not depend on
	// earlier calls.
	used, fresh *host.Host
	report      func(Finding)
}

// Run hands over each finding as it is made. A plugin's faults are findings, not errors.
func Run(ctx context.Context, subject Subject, report func(Finding)) (err error) {
	c := &checker{Subject: subject, ctx: ctx, report: func(f Finding) {
		if ctx.Err() == nil {
			report(f)
		}
	}}
	if c.used, err = subject.Open(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.used.Close()) }()
	if c.fresh, err = subject.Open(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.fresh.Close()) }()

	switch subject.Kind {
	case "embedder":
		c.checkEmbedder()
	case "storage":
		c.checkStore()
	default:
		// Loading a module of no kind as a chunker names what it lacks.
		c.checkChunker()
	}
	if peak := c.used.Usage(c.Name).PeakMemory; peak > 0 {
		c.report(Finding{"memory", Measure, fmt.Sprintf("%.1f MiB in the largest instance", float64(peak)/(1<<20))})
	}
	return ctx.Err()
}

// reportResult reports a test, and whether it passed.
func (c *checker) reportResult(test, passed string, err error) bool {
	if err != nil {
		c.report(Finding{test, Fail, err.Error()})
		return false
	}
	c.report(Finding{test, Pass, passed})
	return true
}

// measure repeats work for a moment, and reports its best time, which other programs
// disturb least.
func (c *checker) measure(work func() error, show func(seconds float64) string) {
	const duration = 300 * time.Millisecond
	best := math.Inf(1)
	for start := time.Now(); math.IsInf(best, 1) || time.Since(start) < duration; {
		began := time.Now()
		if err := work(); err != nil {
			c.reportResult("speed", "", err)
			return
		}
		best = min(best, time.Since(began).Seconds())
	}
	c.report(Finding{"speed", Measure, show(best)})
}
