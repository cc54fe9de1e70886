// Command searchd is a hybrid search engine: a server, and the commands that
// fill and search it. This package holds the commands and their wiring only.
//
// Results go to standard output, and all else to standard error. The exit
// status is 0, 1 for a failure, or 2 for bad usage or configuration.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/kernel"
	"searchd/internal/pdf"
	"searchd/simd"
)

type commandLine struct {
	globals

	Serve    serveCommand    `cmd:"" help:"Answer over HTTP, and index and watch any paths given. This is the default."`
	Index    indexCommand    `cmd:"" help:"Bring a scope up to date with files and folders."`
	Search   searchCommand   `cmd:"" help:"Search a scope, or several."`
	Source   sourceCommand   `cmd:"" help:"Print one source, or one of its sections, as JSON."`
	Patch    patchCommand    `cmd:"" help:"Set and remove fields of sources by id, or of all that pass a filter."`
	Delete   deleteCommand   `cmd:"" help:"Delete sources by id, or all that pass a filter."`
	Status   statusCommand   `cmd:"" help:"Show what a scope holds."`
	Settings settingsCommand `cmd:"" help:"Show or change the settings that are stored with a scope."`
	Scopes   scopesCommand   `cmd:"" help:"List the scopes."`
	Refs     refCommand      `cmd:"" name:"ref" help:"List, make, delete and promote branches and tags."`
	Export   exportCommand   `cmd:"" help:"Print every source of a scope as JSON Lines, in the form that upsert takes."`
	Import   importCommand   `cmd:"" help:"Write the sources of an export into a scope, with their vectors and revisions."`
	Check    checkCommand    `cmd:"" help:"Verify a scope's files, list orphans, and look for a word in them."`
	Repair   repairCommand   `cmd:"" help:"Save what can be read of a damaged scope, shed the rest, and name what is lost."`
	Reindex  reindexCommand  `cmd:"" help:"Rebuild a scope with another embedder or language, while it stays in use."`
	Backup   backupCommand   `cmd:"" help:"Copy scopes to a directory, a bucket or a storage plugin, sending only what is missing."`
	Token    tokenCommand    `cmd:"" help:"Sign a short-lived token that reads some scopes, perhaps through a filter."`
	Eval     evalCommand     `cmd:"" help:"Measure search quality on a judged collection in BEIR layout."`
	Tune     tuneCommand     `cmd:"" help:"Measure this machine and a scope, and print the TOML for a chosen recall."`
	Plugin   pluginCommand   `cmd:"" help:"Start, try, check and list plugins."`
	MCP      mcpCommand      `cmd:"" name:"mcp" help:"Let an assistant search, by the Model Context Protocol on standard input and output."`
	Setup    configCommand   `cmd:"" name:"config" help:"Check the configuration."`
	Version  versionCommand  `cmd:"" help:"Show the build and the kernel level."`

	Completion completionCommand `cmd:"" help:"Print the script that completes commands and flags in bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:""`
}

// A usageError is bad usage or configuration.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() {
	console := terminal.NewConsole(os.Stderr, terminal.StyleOf(os.Stderr))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	err := run(ctx, console, os.Args[1:])
	console.Done()
	if err == nil {
		return
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		err = errors.New("interrupted; what was committed is kept, and the same command resumes from there")
	}
	for line := range strings.SplitSeq(explain(err), "\n") {
		console.Note("searchd: " + line)
	}
	os.Exit(exitStatus(err))
}

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line, kong.Name("searchd"), kong.NamedMapper("scopes", kong.MapperFunc(joinScopes)),
		kong.Description("Hybrid search, by words and by meaning, over your files."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
}

func run(ctx context.Context, console *terminal.Console, args []string) error {
	var line commandLine
	parser := newParser(&line)
	command, err := parser.Parse(withDefaultCommand(parser.Model, protectExcludedWords(args)))
	if err != nil {
		return usageError{fmt.Errorf("%w\nsee searchd --help", err)}
	}
	if err := cmp.Or(checkRefFlags(command), kernel.Err()); err != nil {
		return usageError{err}
	}
	pdf.CacheIn(node.CodeCache())
	return command.Run(&session{globals: line.globals, ctx: ctx, console: console})
}

// withDefaultCommand makes serve the default. Kong's own default would take a misspelt
// command for a path to serve.
func withDefaultCommand(app *kong.Application, args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"serve"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return []string{"version"}
	case !strings.HasPrefix(args[0], "-"), slices.Contains(args, "--help"), slices.Contains(args, "-h"),
		slices.ContainsFunc(app.Children, func(command *kong.Node) bool { return slices.Contains(args, command.Name) }):
		return args
	}
	return append([]string{"serve"}, args...)
}

// explain adds the fix where the command line has its own.
func explain(err error) string {
	e, ok := errors.AsType[*core.Error](err)
	switch {
	case errors.Is(err, wire.ErrUnauthorized):
		return "the server refused the token; set SEARCH_TOKEN to the one it was started with, a key, or a signed token that has not expired"
	// When it is the model that has changed, the message names a command already.
	case ok && e.Code == core.ErrSpaceChanged && e.Reason != "model_changed":
		return err.Error() + "\na scope keeps its first embedder; leave out --embedder, use another --scope, or change it with searchd reindex --embedder NAME"
	}
	return err.Error()
}

func exitStatus(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, label := errors.AsType[*ingest.LabelError](err)
	if usage || label || errors.Is(err, core.ErrInvalid) {
		return 2
	}
	return 1
}

// release is set by deploy/release.
var release string

type versionCommand struct{}

func (versionCommand) Run() error {
	// The go command derives the version from the commit, and the tag if any.
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	var levels []string
	for _, level := range kernel.Supported() {
		levels = append(levels, level.String())
	}
	_, err := fmt.Printf("searchd %s, built with %s for %s/%s\nkernels: %s (this machine can run: %s)\n",
		cmp.Or(release, version), runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Level(), strings.Join(levels, ", "))
	return err
}
