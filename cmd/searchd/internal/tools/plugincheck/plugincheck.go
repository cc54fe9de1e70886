// Package plugincheck tries a plugin as a server would use it, and reports what
// its author should know: whether it keeps the ABI, gives the same answer every
// time and survives odd input, and what it costs.
package plugincheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"searchd/host"
)

// A Verdict says how serious a Finding is.
type Verdict string

// The verdicts. Only Fail makes a plugin unfit.
const (
	Pass    Verdict = "ok"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Measure Verdict = "measure"
)

// Label is the verdict as a table shows it.
func (v Verdict) Label() string {
	switch v {
	case Fail:
		return "FAIL"
	case Measure:
		return ""
	}
	return string(v)
}

// A Finding is the outcome of one test. Detail may quote the plugin.
type Finding struct {
	Test    string  `json:"test"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// A Sample is a document of the kind that the plugin is for. A reader's Text is any bytes.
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
	case "reader":
		c.checkReader()
	case "embedder":
		c.checkEmbedder()
	case "reranker":
		c.checkReranker()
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

const prose = "The kettle stands by the window. It boils in four minutes, and whistles when it does.\n"

// defaultSample stands in where the user gives no sample.
var defaultSample = Sample{"sample.txt", "text/plain", strings.Repeat("# Tea\n\n1. Water\nAda: "+strings.Repeat(prose, 6)+"\n", 100)}

// oddSamples returns valid texts that plugins tend to trip on. Some are made from like,
// so that they reach the code for the plugin's own format, and all have its name.
func oddSamples(like Sample) (labels []string, samples []Sample) {
	head := strings.ToValidUTF8(like.Text[:min(len(like.Text), 16<<10)], "")
	for _, o := range [][2]string{
		{"an empty text", ""},
		{"white space alone", " \t\r\n\n\f \n"},
		{"one letter", "x"},
		{"CRLF and a byte order mark", "\ufeff" + strings.ReplaceAll(head, "\n", "\r\n")},
		{"CR alone", strings.ReplaceAll(head, "\n", "\r")},
		{"a text cut short", strings.ToValidUTF8(head[:len(head)/2], "")},
		{"a text given twice", head + "\n" + head},
		{"letters of several bytes", strings.NewReplacer("e", "é", "a", "語", "o", "🙂").Replace(head)},
		{"control characters", strings.NewReplacer("e", "\x00", "a", "\x1b", "t", "\f").Replace(head)},
		{"quotes and backslashes", strings.NewReplacer("e", `"`, "a", `\`).Replace(head)},
		{"very long lines", strings.Replace(head, "\n", strings.Repeat(" and ü", 8000)+"\n", 6)},
		{"a word of 100 kB", strings.Repeat("x", 100_000)},
		{"Japanese with no spaces", strings.Repeat("検索は速い", 8000)},
		{"joined emoji and accents", strings.Repeat("👩‍👩‍👧e\u0301", 2000)},
		{"60,000 short lines", strings.Repeat("a\n\n", 60_000)},
		{"4 MB of prose", strings.Repeat(prose, 4_000_000/len(prose))},
	} {
		labels, samples = append(labels, o[0]), append(samples, Sample{like.Name, like.MediaType, o[1]})
	}
	return labels, samples
}
