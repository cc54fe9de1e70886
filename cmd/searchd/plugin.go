package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/plugincheck"
	"searchd/host"
	"searchd/internal/limits"
)

// The plugin commands read the configuration, and never the storage or a server.
type pluginCommand struct {
	New   pluginNewCommand   `cmd:"" help:"Write a plugin's project, which builds as it is."`
	Run   pluginRunCommand   `cmd:"" help:"Show what a plugin of any kind makes of a file."`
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
	return node.NewHost(host.Options{Plugins: declared, Logger: s.log, Progress: s.console.Download, Authorities: s.config.ServiceAuthorities()})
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
func (m moduleFlags) resolve(s *session) (map[string]host.Plugin, error) {
	if err := s.configurePlugins(); err != nil {
		return nil, err
	}
	declared := s.config.HostPlugins()
	decl, ok := host.Builtin(m.Module)
	if own, isOwn := declared[m.Module]; isOwn {
		decl = own
	} else if !ok {
		decl.Module = m.Module
		if _, err := os.Stat(m.Module); err != nil && !strings.HasPrefix(m.Module, "builtin:") {
			return nil, usageError{fmt.Errorf("%q is neither a file nor a plugin's name; build it, or see searchd plugin list", m.Module)}
		}
	}
	options := map[string]string{}
	maps.Copy(options, decl.Options)
	maps.Copy(options, m.Option)
	decl.Options = options
	declared[m.Module] = decl
	return declared, nil
}

// A trial is a plugin that a command tries, in a host with all the others.
type trial struct {
	host.Info
	host     *host.Host
	declared map[string]host.Plugin
}

// try runs work on the module.
func (m moduleFlags) try(s *session, work func(trial) error) (err error) {
	var t trial
	if t.declared, err = m.resolve(s); err != nil {
		return err
	}
	if t.host, err = s.newHost(t.declared); err != nil {
		return err
	}
	if t.Info, err = t.host.Describe(s.ctx, m.Module); err == nil {
		err = work(t)
	}
	return errors.Join(err, t.host.Close())
}

// readSamples reads a file as index does: whole, or as the first few of its parts.
func (t trial) readSamples(ctx context.Context, path string) (samples []plugincheck.Sample, err error) {
	content, done, err := openSample(path)
	if err != nil {
		return nil, err
	}
	defer done()
	id := filepath.ToSlash(path)
	for source, err := range (files.File{Format: format.Plugins{Host: t.host}.FormatOf(id), ID: id, Content: content}).Sources(ctx) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		u := source.Upsert
		samples = append(samples, plugincheck.Sample{Name: u.Source, MediaType: u.MediaType, Text: *u.Text})
		if len(samples) == maxShown {
			break
		}
	}
	return samples, nil
}

// openSample opens a file that the user has named. It takes in all of a pipe.
func openSample(path string) (_ *io.SectionReader, done func(), _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, usageError{err}
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), func() { file.Close() }, nil
	}
	defer file.Close()
	content, err := format.ReadAtMost(file, limits.Body, fmt.Errorf("it gives over %d MiB; save it as a file", limits.Body>>20))
	if err != nil {
		return nil, nil, usageError{fmt.Errorf("%s: %w", path, err)}
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func() {}, nil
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
