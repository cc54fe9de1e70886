package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// pluginFlags belong to every command that writes documents.
type pluginFlags struct {
	Embedder string `placeholder:"NAME|none" help:"The embedder of a new scope; none makes it words-only."`
	Chunker  string `placeholder:"NAME" help:"The chunker to use in place of the scope's."`
}

// folderFlags belong to the commands that take files and folders.
type folderFlags struct {
	pluginFlags
	Label string `placeholder:"NAME" help:"What the source ids begin with (default: the folder's name)."`
	Force bool   `help:"Let a folder take over another's label, and an empty folder or a missing mount delete its sources."`
	All   bool   `help:"Read every file, also those whose size and time have not changed."`

	Exclude     []string `placeholder:"PATTERN" sep:"none" help:"Leave out what matches, as a line of .gitignore would. May be repeated."`
	IDColumn    string   `placeholder:"NAME" help:"The column or key that holds a record's id."`
	TitleColumn string   `placeholder:"NAME" help:"The column or key that holds a record's title."`
	TextColumn  []string `placeholder:"NAME" sep:"none" help:"The column or key that holds a record's text. May be repeated."`

	Encoding format.Encoding `placeholder:"NAME" help:"The encoding of the texts that are not UTF-8 and declare none, such as windows-1250."`
}

// Validate is called by the parser of the command line.
func (f folderFlags) Validate() error { return ingest.CheckPatterns(f.Exclude) }

type indexCommand struct {
	Paths []string `arg:"" name:"path" help:"Files and folders."`
	folderFlags
	Watch bool       `help:"Keep running, and follow changes."`
	Embed core.Embed `enum:"now,later" default:"now" help:"now waits for the vectors; later leaves them to the next index or serve."`
}

func (c *indexCommand) Run(s *session) error {
	folders, err := ingest.Folders(c.Paths, c.Label)
	if err != nil {
		return usageError{err}
	}
	s.embeds = c.Embed == core.EmbedNow
	return s.withLongWrite(func(b *node.Backend) error {
		if c.Watch {
			return c.watch(s.ctx, s, b, folders, func(line string) { fmt.Println(line) })
		}
		// Nearly all that a pass allocates dies with its batch, and little lives on.
		preferGCPercent(250)
		opts := c.options(s, b)
		summary, err := s.ingest(opts, func() (ingest.Summary, error) {
			defer b.SetIndexing(opts.Scope, nil)
			return ingest.Sync(s.ctx, opts, folders)
		})
		return s.printSummary(summary, err, "indexed")
	})
}

// ingest runs a pass of indexing or an import, and then waits for the vectors if the session embeds.
// It returns no summary unless the pass has succeeded.
func (s *session) ingest(opts ingest.Options, pass func() (ingest.Summary, error)) (*ingest.Summary, error) {
	before, err := ops.Status.Call(s.ctx, opts.Service, opts.Scope, ops.None{})
	if err != nil {
		return nil, err
	}
	summary, err := pass()
	s.console.Done()
	if err != nil {
		return nil, err
	}
	after, err := ops.Status.Call(s.ctx, opts.Service, opts.Scope, ops.None{})
	if err != nil || !s.embeds || after.Embedder == nil && after.Embedding == nil {
		s.notePending(after.PendingVectors)
		return &summary, err
	}
	slow := time.AfterFunc(5*time.Second, func() {
		s.console.Note("Everything is found by its words now. Ctrl-C is safe: the next searchd index or searchd serve goes on with the vectors.")
	})
	defer slow.Stop()
	err = ingest.AwaitVectors(s.ctx, opts)
	if pending, ok := errors.AsType[*ingest.PendingError](err); ok && !wantsVectors(opts, pending.Status) {
		s.console.Note("Searching by words for now. The next searchd index or searchd serve tries again to make the vectors: " + pending.Why.Error())
		return &summary, nil
	}
	if err != nil || summary.Written == 0 {
		return &summary, err
	}
	summary.Chunks, err = ingest.ChunksSince(s.ctx, opts, before.Version)
	return &summary, err
}

// wantsVectors reports whether the user chose an embedder, or has had vectors. To anyone else the
// words are a success, as on a machine that will never reach the default model.
func wantsVectors(opts ingest.Options, status wire.Status) bool {
	return opts.Embedder != "" || status.Embedder != nil || status.Embedding.Embedder != config.DefaultEmbedder
}

// printSummary takes what ingest returns, and fails if anything was skipped.
func (s *session) printSummary(summary *ingest.Summary, err error, verb string) error {
	if summary != nil {
		fmt.Println(terminal.Summary(s.scope(), *summary))
	}
	if err == nil && summary.Skipped > 0 {
		return fmt.Errorf("%d skipped, as named above; the rest is %s", summary.Skipped, verb)
	}
	return err
}

func (f pluginFlags) options(s *session, b *node.Backend) ingest.Options {
	return ingest.Options{Service: b, Scope: s.scope(), Embedder: f.Embedder, Chunker: f.Chunker, Observer: s.console}
}

func (f folderFlags) options(s *session, b *node.Backend) ingest.Options {
	opts := f.pluginFlags.options(s, b)
	opts.Own, opts.Claims, opts.Force = func() []fs.FileInfo { return ownFiles(s, b) }, b.Labels, f.Force
	opts.Exclude, opts.Columns = f.Exclude, format.Mapping{ID: f.IDColumn, Title: f.TitleColumn, Text: f.TextColumn}
	opts.Encoding, opts.Plugins = f.Encoding, b.Plugins
	opts.Memos, opts.All, opts.Ref = b.Memos, f.All, cmp.Or(s.Ref, core.MainRef)
	opts.Reloaded, opts.Repaired = b.Reloaded(), b.Repaired()
	opts.Observer = statusObserver{s.console, b, opts.Scope}
	return opts
}

// A statusObserver also shows progress and failures in the scope's status.
type statusObserver struct {
	*terminal.Console
	backend *node.Backend
	scope   string
}

func (o statusObserver) Progress(p wire.Progress) {
	o.backend.SetIndexing(o.scope, &p)
	o.Console.Progress(p)
}

func (o statusObserver) Failing(s *wire.Skipped) { o.backend.SetSkipped(o.scope, s) }

// ownFiles lists what searchd reads its settings and secrets from, and what it
// writes: a watched log would otherwise feed itself.
func ownFiles(s *session, b *node.Backend) (own []fs.FileInfo) {
	program, _ := os.Executable() // An unknown path matches nothing.
	for _, path := range slices.Concat([]string{s.config.Home(), s.config.File, program}, s.config.SecretFiles, b.SecretFiles()) {
		if info, err := os.Stat(path); err == nil {
			own = append(own, info)
		}
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil {
			own = append(own, info)
		}
	}
	return own
}

// watch follows the folders until ctx ends, and reports each pass that did
// something.
func (f folderFlags) watch(ctx context.Context, s *session, b *node.Backend, folders []*ingest.Folder, report func(string)) error {
	opts, first := f.options(s, b), true
	b.SetServed(opts.Scope, opts.Ref, ingest.Covered(folders))
	return ingest.Watch(ctx, opts, folders, func(summary ingest.Summary, err error) {
		s.console.Done()
		b.SetIndexing(opts.Scope, nil)
		switch {
		case err != nil:
			s.console.Note("Indexing failed, and will be tried again: " + explain(err))
		case first:
			report(terminal.Summary(opts.Scope, summary) + "; watching for changes")
		case summary.Written+summary.Deleted > 0:
			report(terminal.Summary(opts.Scope, summary))
		}
		first = first && err != nil
	})
}
