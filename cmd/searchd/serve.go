package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/simd"
)

type serveCommand struct {
	Paths  []string `arg:"" name:"path" optional:"" help:"Files and folders to index and watch."`
	Listen string   `placeholder:"HOST:PORT" help:"Where to listen (default: 127.0.0.1:8080)."`
	folderFlags
}

func (c *serveCommand) Run(s *session) error {
	if s.URL != "" {
		return usageError{errors.New("serve takes --listen, not --url")}
	}
	if len(c.Paths) == 0 && !reflect.ValueOf(c.folderFlags).IsZero() {
		return usageError{errors.New("flags of indexing, such as --embedder, --chunker and --label, apply to the paths given to serve; give a path, or set [defaults] in searchd.toml")}
	}
	if len(c.Paths) == 0 && s.Ref != "" {
		return usageError{errors.New("--ref says where the paths given to serve are indexed; a request names its own ref, with ?ref=")}
	}
	folders, err := ingest.Folders(c.Paths, c.Label)
	if err != nil {
		return usageError{err}
	}
	if err := s.configureServer(c.Listen); err != nil {
		return err
	}
	// The heap peaks in a large rewrite, whose arrays cost the collector little to mark.
	preferGCPercent(40)
	// SIGHUP is caught before the storage opens, so that an early one reloads and does not kill.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return s.withBackend(node.Hold, func(b *node.Backend) error {
		if len(folders) > 0 {
			if s.Ref != "" { // A watch would try a missing ref for ever.
				if _, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{}); errors.Is(err, core.ErrNotFound) {
					return err
				}
			}
			// Whoever waits for indexing to end must not find it not yet begun.
			b.SetIndexing(s.scope(), &wire.Progress{})
		}
		server, err := b.Listen(s.config.Server.Listen)
		if err != nil {
			return err
		}
		s.log.Info("listening", "url", server.URL, "kernels", simd.Level())
		printGreeting(s, server)
		work, ctx := errgroup.WithContext(s.ctx)
		if len(folders) > 0 {
			work.Go(func() error { return c.watch(ctx, s, b, folders, s.console.Note) })
		}
		work.Go(func() error { return reloadOnHangup(ctx, hangups, b) })
		work.Go(func() error { return awaitStop(ctx, s, server) })
		return work.Wait()
	})
}

// configureServer is configure, with the checks that only a server needs.
func (s *session) configureServer(listen string) error {
	if err := s.configure(listen); err != nil {
		return err
	}
	return cmp.Or(s.config.CheckNode(), node.CheckAddress(s.config.Server.Listen, s.config.Token))
}

func awaitStop(ctx context.Context, s *session, server *node.Server) error {
	select {
	case err := <-server.Failed:
		return err
	case <-ctx.Done():
		s.log.Info("stopping")
		return nil
	}
}

// pageLink is signed in only on a terminal, since other output tends to reach a log.
func pageLink(s *session, server *node.Server) string {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return ui.Link(server.URL, "")
	}
	return ui.Link(server.URL, cmp.Or(server.MadeToken, s.config.Token))
}

// printGreeting says how to search. It is the only place that shows the token, and it
// writes to standard output, apart from the log.
func printGreeting(s *session, server *node.Server) {
	greeting, token := "Listening on "+server.URL+"\n", "$SEARCH_TOKEN"
	if server.MadeToken != "" {
		greeting += fmt.Sprintf("Token: %s (kept in %s)\n", server.MadeToken, terminal.Clean(server.TokenFile))
		token = "$(cat " + terminal.Quote(server.TokenFile) + ")"
	}
	greeting += "Web page: " + pageLink(s, server) + "\n"
	where := "in this folder"
	if s.config.Storage.Remote() {
		where += ", with the same SEARCH_ variables"
	}
	fmt.Printf(`%s
Search from another terminal %s:
  searchd search%s "your words"
  curl %s/v1/%s/search -H "Authorization: Bearer %s" -d '{"q": "your words"}'

`, greeting, where, s.flags(), server.URL, s.scope(), token)
}

// reloadOnHangup reloads at each signal, until ctx ends. It goes on listening during a reload,
// since the next signal may be the one that takes back a slow module.
func reloadOnHangup(ctx context.Context, hangups <-chan os.Signal, b *node.Backend) error {
	var reloads sync.WaitGroup
	defer reloads.Wait()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
			// It logs its outcome, and a failure changes nothing.
			reloads.Go(func() { _, _ = ops.Reload.Call(ctx, b, "", ops.None{}) })
		}
	}
}

type configCommand struct {
	Check configCheckCommand `cmd:"" help:"Check the settings as serve would, and print those in effect with secrets hidden."`
}

type configCheckCommand struct {
	Listen string `placeholder:"HOST:PORT" help:"As for serve."`
}

func (c *configCheckCommand) Run(s *session) error {
	if s.URL != "" {
		return usageError{errors.New("config check reads this machine's settings, and asks no server; leave --url out")}
	}
	if err := s.configureServer(c.Listen); err != nil {
		return err
	}
	if _, err := s.config.Server.Certificate(); err != nil {
		return err
	}
	// This checks the declarations, and no module need exist yet.
	if _, err := s.listPlugins(s.config.HostPlugins()); err != nil {
		return err
	}
	text, err := s.config.Show()
	if err != nil {
		return err
	}
	_, err = fmt.Print(text)
	return err
}
