package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

const defaultScope = "default"

// globals are the flags of every command.
type globals struct {
	Config  string `placeholder:"FILE" help:"Configuration file (default: ./searchd.toml, if present)."`
	Storage string `placeholder:"DIR|URL" help:"Where the scopes are kept: a directory, s3://bucket/prefix or plugin://name/prefix (default: ./data)."`
	Scope   string `placeholder:"NAME" type:"scopes" help:"The scope to work on (default: default). search takes several, as a,b."`
	Ref     string `placeholder:"NAME" help:"The branch or tag to read or write (default: main)."`
	URL     string `placeholder:"URL" help:"Go through the server at this address, with the token in SEARCH_TOKEN."`
}

// A session is what every command runs with.
type session struct {
	globals
	// ctx ends at SIGINT or SIGTERM.
	ctx     context.Context
	console *terminal.Console

	// embeds is for a command that makes pending vectors, if it holds the storage.
	embeds bool

	// configure sets these.
	config *config.Config
	reread func() (*config.Config, error)
	log    *slog.Logger
}

func (s *session) scope() string { return cmp.Or(s.Scope, defaultScope) }

// configure reads the configuration. Only serve has an address to listen on.
func (s *session) configure(listen string) (err error) {
	if strings.Contains(s.Scope, ",") {
		return usageError{errors.New("--scope must name one scope; only search takes several")}
	}
	if err := core.CheckScopeName(s.scope()); err != nil {
		return err
	}
	flags := config.Flags{File: s.Config, Storage: s.Storage, Listen: listen}
	s.reread = func() (*config.Config, error) { return config.Load(flags, os.LookupEnv) }
	if s.config, err = s.reread(); err != nil {
		return usageError{err}
	}
	// A file that has gone must fail a reload, and not read as the defaults.
	flags.File = s.config.File
	s.log = slog.New(slog.NewTextHandler(s.console, &slog.HandlerOptions{Level: s.config.Log.Level}))
	for _, warning := range s.config.IgnoredVariables(os.Environ()) {
		s.log.Warn(warning)
	}
	return nil
}

// An opener is one of package node's ways to reach the storage.
type opener func(context.Context, node.Options) (*node.Backend, error)

// withLongWrite is withBackend for work that may hold the storage for hours. It listens
// meanwhile, so that other commands can go through this one.
func (s *session) withLongWrite(work func(*node.Backend) error) error {
	open := node.Open
	if !ops.IsMain(s.Ref) { // New storage has no other ref, so it is not created for one.
		open = node.OpenToRead
	}
	return s.withBackend(open, func(b *node.Backend) error {
		defer s.erase(b)
		if b.HoldsStorage() {
			if _, err := b.Listen("127.0.0.1:0"); err != nil {
				return err
			}
		}
		return work(b)
	})
}

// withBackend runs work on a backend at the session's ref, and closes it.
func (s *session) withBackend(open opener, work func(*node.Backend) error) error {
	if s.config == nil {
		if err := s.configure(""); err != nil {
			return err
		}
	}
	b, err := open(s.ctx, node.Options{Config: s.config, Reread: s.reread, URL: s.URL, Ref: s.Ref, Logger: s.log, Download: s.console.Download, Embeds: s.embeds})
	if err != nil {
		return err
	}
	err = work(b)
	if b.AppliedFeedEvents() {
		s.erase(b)
	}
	return errors.Join(err, b.Close())
}

// erase ends a command that writes, since no process may be left to keep the
// deadline. What was committed stands, so a failure is only noted.
func (s *session) erase(b *node.Backend) {
	s.console.Done()
	slow := time.AfterFunc(time.Second, func() {
		s.console.Note("All changes are saved. Erasing deleted and replaced text from storage.")
		if s.config.Storage.Remote() {
			s.console.Note("That waits up to a minute, so that readers on other machines can finish with the old files.")
		}
		s.console.Note("Ctrl-C is safe: the next searchd index or searchd serve finishes the erasure.")
	})
	err := b.Erase(s.ctx)
	slow.Stop()
	if err == nil {
		return
	}
	s.console.Note("Deleted or replaced text is still in storage, until searchd index or searchd serve next runs on it.")
	if s.ctx.Err() == nil {
		for line := range strings.SplitSeq(explain(err), "\n") {
			s.console.Note(line)
		}
	}
}

// flags repeats the flags that another command needs to reach the same scope.
func (s *session) flags() (flags string) {
	for _, flag := range [][2]string{{"config", s.Config}, {"storage", s.Storage}, {"url", s.URL}, {"scope", s.Scope}, {"ref", s.Ref}} {
		if flag[1] != "" {
			flags += fmt.Sprintf(" --%s %s", flag[0], terminal.Quote(flag[1]))
		}
	}
	return flags
}

// notePending tells of vectors that a command leaves pending, or that a search lacked.
func (s *session) notePending(chunks int) {
	if chunks > 0 {
		s.console.Note(terminal.Pending(chunks))
	}
}

func (s *session) noteMissingScope() {
	s.console.Note(fmt.Sprintf("There is no scope %q in %s yet. To fill it: searchd index%s PATH",
		s.scope(), cmp.Or(s.URL, s.config.Storage.URL), s.flags()))
}

// printJSON prints an answer as the server would send it.
func printJSON(answer any) error { return writeJSON(os.Stdout, answer) }

func writeJSON(w io.Writer, answer any) error {
	body, err := wire.Marshal(answer)
	if err != nil {
		return err
	}
	return terminal.JSON(w, body)
}

// preferGCPercent sets how far the heap grows between collections, unless the
// user has chosen with GOGC.
func preferGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
