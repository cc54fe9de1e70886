package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

type exportCommand struct{}

func (exportCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		return errors.Join(export(s, b, out), out.Flush())
	})
}

func export(s *session, b *node.Backend, out io.Writer) error {
	empty := true
	for source, err := range ops.Exported(s.ctx, b, s.scope()) {
		if err != nil && !empty {
			// The file outlives the exit status, so it too must say that it is not whole.
			_ = writeJSON(out, wire.Errorf(core.ErrUnavailable, "this export is incomplete: %v", err))
		}
		if err == nil {
			err = writeJSON(out, source)
		}
		if err != nil {
			return err
		}
		empty = false
	}
	if !empty {
		return nil
	}
	status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
	if err == nil && !status.Exists {
		return fmt.Errorf("there is no scope %q to export; check --scope and --storage", s.scope())
	}
	return err
}

type importCommand struct {
	File    string `arg:"" optional:"" default:"-" help:"What searchd export printed (default: standard input)."`
	Partial bool   `help:"Accept an export from which lines were taken out."`
}

// Run reads all of its input before it opens the storage. So bad input writes
// nothing, and an export from the same storage has let go of it by then.
func (c *importCommand) Run(s *session) error {
	if err := s.configure(""); err != nil {
		return err
	}
	in, name, err := c.open()
	if err != nil {
		return usageError{err}
	}
	defer in.Close()
	if info, err := in.Stat(); err != nil || !info.Mode().IsRegular() {
		if in, err = spool(s.ctx, in); err != nil {
			return fmt.Errorf("keep %s in a temporary file: %w\nnothing was imported; TMPDIR sets the place, and an export that is a file needs none", name, err)
		}
		defer in.Close()
	}
	start, err := in.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	checked, err := ingest.CheckExport(s.ctx, name, in, c.Partial)
	if errors.Is(err, ingest.ErrPartial) {
		return fmt.Errorf("%w\nnothing was imported; export again, or give --partial if you took lines out", err)
	} else if err != nil {
		return fmt.Errorf("%w\nnothing was imported", err)
	}
	if _, err := in.Seek(start, io.SeekStart); err != nil {
		return err
	}
	return s.withLongWrite(func(b *node.Backend) error {
		opts := ingest.Options{Service: b, Scope: s.scope(), Observer: s.console}
		summary, err := s.ingest(opts, func() (ingest.Summary, error) { return checked.Import(s.ctx, opts, in) })
		return s.printSummary(summary, err, "imported")
	})
}

func (c *importCommand) open() (in *os.File, name string, err error) {
	if c.File == "-" {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return nil, "", errors.New("import needs a file, or a pipe: searchd export --scope A | searchd import --scope B")
		}
		return os.Stdin, "standard input", nil
	}
	if info, err := os.Stat(c.File); err == nil && info.IsDir() {
		return nil, "", fmt.Errorf("%s is a folder; import takes what searchd export printed, and searchd index takes folders", c.File)
	}
	in, err = os.Open(c.File)
	return in, c.File, err
}

// spool copies a stream to a file without a name, which no crash leaves behind.
func spool(ctx context.Context, stream io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "searchd-import-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		copied := make(chan error, 1)
		go func() { // A read of a pipe cannot be interrupted.
			_, err := io.Copy(file, stream)
			copied <- err
		}()
		select {
		case err = <-copied:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
