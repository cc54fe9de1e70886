package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/plugincheck"
	"searchd/core"
	"searchd/host"
	"searchd/internal/limits"
)

// The plugin commands read the configuration, and never the storage or a server.
type pluginCommand struct {
	New   pluginNewCommand   `cmd:"" help:"Write a plugin's project, which builds as it is."`
	Run   pluginRunCommand   `cmd:"" help:"Show the sections and chunks that a chunker makes of a file."`
	Check pluginCheckCommand `cmd:"" help:"Test a plugin's conformance, determinism and odd inputs, and measure it."`
	List  pluginListCommand  `cmd:"" help:"Show each plugin's kind, ABI, digest and grants."`
}

// moduleFlags name the plugin to try.
type moduleFlags struct {
	Module string            `arg:"" help:"A .wasm file, builtin:NAME, or a declared plugin's name, which brings its options and grants."`
	Option map[string]string `placeholder:"KEY=VALUE" mapsep:"none" help:"Set an option of the plugin. May be repeated."`
}

// configurePlugins refuses --url, so that this machine's plugins are not taken for a server's.
func (s *session) configurePlugins() error {
	if s.URL != "" {
		return usageError{errors.New("the plugin commands work on this machine's configuration; leave out --url")}
	}
	return s.configure("")
}

func (s *session) newHost(declared map[string]host.Plugin) (*host.Host, error) {
	return host.New(host.Options{Plugins: declared, CacheDir: node.CodeCache(), Logger: s.log, Progress: s.console.Download})
}

func (s *session) listPlugins(declared map[string]host.Plugin) ([]host.Info, error) {
	h, err := s.newHost(declared)
	if err != nil {
		return nil, err
	}
	list := h.List()
	return list, h.Close()
}

// resolve returns the configuration's plugins, with the module among them under its own name.
func (m moduleFlags) resolve(s *session) (map[string]host.Plugin, host.Info, error) {
	if err := s.configurePlugins(); err != nil {
		return nil, host.Info{}, err
	}
	declared := s.config.HostPlugins()
	decl, ok := host.Builtin(m.Module)
	if own, isOwn := declared[m.Module]; isOwn {
		decl = own
	} else if !ok {
		decl.Module = m.Module
		if _, err := os.Stat(m.Module); err != nil && !strings.HasPrefix(m.Module, "builtin:") {
			return nil, host.Info{}, usageError{fmt.Errorf("%q is neither a file nor a plugin's name; build it, or see searchd plugin list", m.Module)}
		}
	}
	options := map[string]string{}
	maps.Copy(options, decl.Options)
	maps.Copy(options, m.Option)
	decl.Options = options
	declared[m.Module] = decl

	list, err := s.listPlugins(declared)
	if err != nil {
		return nil, host.Info{}, err
	}
	info := list[slices.IndexFunc(list, func(p host.Info) bool { return p.Name == m.Module })]
	return declared, info, info.Err
}

// readSamples reads a file as index does: whole, or as the first few of its records.
func readSamples(ctx context.Context, path string) (samples []plugincheck.Sample, err error) {
	const maxRecords = 100
	file, err := os.Open(path)
	if err != nil {
		return nil, usageError{err}
	}
	defer file.Close()
	for source, err := range (files.File{Format: format.Of(path), ID: filepath.ToSlash(path), Content: file}).Sources(ctx) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		u := source.Upsert
		samples = append(samples, plugincheck.Sample{Name: u.Source, MediaType: u.MediaType, Text: *u.Text})
		if len(samples) == maxRecords {
			break
		}
	}
	return samples, nil
}

type pluginListCommand struct{}

func (c *pluginListCommand) Run(s *session) error {
	if err := s.configurePlugins(); err != nil {
		return err
	}
	list, err := s.listPlugins(s.config.HostPlugins())
	if err != nil {
		return err
	}
	var errs []error
	for _, p := range list {
		errs = append(errs, p.Err)
	}
	return errors.Join(append(errs, terminal.Plugins(os.Stdout, list))...)
}

type pluginCheckCommand struct {
	moduleFlags
	Files []string `arg:"" optional:"" help:"Documents of the kind that the plugin is for."`
}

func (c *pluginCheckCommand) Run(s *session) error {
	declared, info, err := c.resolve(s)
	if err != nil {
		return err
	}
	subject := plugincheck.Subject{Name: c.Module, Kind: info.Kind, Open: func() (*host.Host, error) { return s.newHost(declared) }}
	for _, path := range c.Files {
		samples, err := readSamples(s.ctx, path)
		if err != nil {
			return err
		}
		subject.Samples = append(subject.Samples, samples...)
	}
	failures := 0
	row := func(f plugincheck.Finding) {
		s.console.Done()
		fmt.Printf("%-12s %-4s  %s\n", f.Test, f.Verdict, terminal.Clean(f.Detail))
		if f.Verdict == plugincheck.Fail {
			failures++
		}
	}
	row(plugincheck.Finding{Test: "sha256", Detail: info.SHA256})
	if err := plugincheck.Run(s.ctx, subject, row); err != nil {
		return err
	}
	if failures > 0 {
		return fmt.Errorf("%s failed %s", c.Module, terminal.Count(failures, "test"))
	}
	return nil
}

type pluginRunCommand struct {
	moduleFlags
	File      string `arg:"" help:"The document to cut. Of a file of records, the first 100 are cut."`
	Embedder  string `placeholder:"NAME" help:"Count tokens with this embedder, and fit its window (default: estimate)."`
	MaxTokens int    `placeholder:"N" help:"The room for a chunk (default: the embedder's window, or 512)."`
	JSON      bool   `help:"Print each document in the form that upsert takes."`
}

func (c *pluginRunCommand) Run(s *session) (err error) {
	if c.MaxTokens < 0 || c.MaxTokens > limits.Tokens {
		return usageError{errors.New("--max-tokens must be from 1 to 1048576")}
	}
	declared, info, err := c.resolve(s)
	if err != nil {
		return err
	}
	if info.Kind != "" && info.Kind != "chunker" {
		return usageError{fmt.Errorf("%s is of the kind %s, and only a chunker cuts a file; try searchd plugin check", c.Module, info.Kind)}
	}
	samples, err := readSamples(s.ctx, c.File)
	if err != nil {
		return err
	}
	h, err := s.newHost(declared)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	chunker, err := h.Chunker(c.Module, "")
	if err != nil {
		return err
	}
	doc, err := files.TokenBudget(s.ctx, h, c.Embedder, c.MaxTokens)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		doc.Source, doc.MediaType, doc.Text = sample.Name, sample.MediaType, sample.Text
		out, err := chunker.Chunk(s.ctx, doc)
		if err != nil {
			return err
		}
		if err := out.Check(); err != nil {
			return fmt.Errorf("an upsert would refuse this output: %s", err.Error())
		}
		if err := c.show(s, doc, out); err != nil {
			return err
		}
	}
	return nil
}

func (c *pluginRunCommand) show(s *session, doc core.Document, out core.Chunked) error {
	s.console.Done()
	if c.JSON {
		return printJSON(core.Upsert{
			Source: doc.Source, Title: out.Title, At: out.At, Fields: out.Fields, Sections: append([]core.Section{}, out.Sections...),
		})
	}
	if err := terminal.Chunked(os.Stdout, out, doc.CountTokens); err != nil {
		return err
	}
	chunks := 0
	for _, section := range out.Sections {
		chunks += len(section.Chunks)
	}
	s.console.Note(fmt.Sprintf("%s: %s, %s", doc.Source, terminal.Count(len(out.Sections), "section"), terminal.Count(chunks, "chunk")))
	return nil
}
