package main

import (
	"fmt"
	"io"
	"path/filepath"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/plugincheck"
	"searchd/host"
	"searchd/internal/limits"
)

type pluginCheckCommand struct {
	moduleFlags
	Files []string `arg:"" optional:"" help:"Documents of the kind that the plugin is for."`
	JSON  bool     `help:"Print the findings as one JSON object."`
}

// A checkReport is what --json prints.
type checkReport struct {
	Plugin   string                `json:"plugin"`
	Kind     string                `json:"kind"`
	SHA256   string                `json:"sha256"`
	Passed   bool                  `json:"passed"`
	Findings []plugincheck.Finding `json:"findings"`
}

func (c *pluginCheckCommand) Run(s *session) error {
	return c.try(s, func(t trial) error {
		subject := plugincheck.Subject{Name: c.Module, Kind: t.Kind, Open: func() (*host.Host, error) { return s.newHost(t.declared) }}
		for _, path := range c.Files {
			samples, err := t.samplesToCheck(s, path)
			if err != nil {
				return err
			}
			subject.Samples = append(subject.Samples, samples...)
		}
		return c.check(s, subject, checkReport{Plugin: c.Module, Kind: t.Kind, SHA256: t.SHA256})
	})
}

// samplesToCheck gives a reader the file as it is.
func (t trial) samplesToCheck(s *session, path string) ([]plugincheck.Sample, error) {
	if t.Kind != "reader" {
		return t.readSamples(s.ctx, path)
	}
	file, done, err := openSample(path)
	if err != nil {
		return nil, err
	}
	defer done()
	if file.Size() > limits.Body {
		return nil, usageError{fmt.Errorf("%s is over %d MiB, and a check reads it many times; give a smaller sample", path, limits.Body>>20)}
	}
	content, err := io.ReadAll(file)
	return []plugincheck.Sample{{Name: filepath.ToSlash(path), MediaType: format.MediaTypeOf(path), Text: string(content)}}, err
}

func (c *pluginCheckCommand) check(s *session, subject plugincheck.Subject, report checkReport) error {
	row := func(f plugincheck.Finding) {
		s.console.Done()
		if !c.JSON {
			fmt.Printf("%-12s %-4s  %s\n", f.Test, f.Verdict.Label(), terminal.Clean(f.Detail))
		}
	}
	row(plugincheck.Finding{Test: "sha256", Verdict: plugincheck.Measure, Detail: report.SHA256})
	failures := 0
	err := plugincheck.Run(s.ctx, subject, func(f plugincheck.Finding) {
		row(f)
		report.Findings = append(report.Findings, f)
		if f.Verdict == plugincheck.Fail {
			failures++
		}
	})
	report.Passed = failures == 0
	if err == nil && c.JSON {
		err = printJSON(report)
	}
	if err == nil && failures > 0 {
		return fmt.Errorf("%s failed %s", c.Module, terminal.Count(failures, "test"))
	}
	return err
}
