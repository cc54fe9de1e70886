package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
	"searchd/host"
	"searchd/internal/limits"
)

// maxShown is how many documents or lines of a file a plugin is run on.
const maxShown = 100

type pluginRunCommand struct {
	moduleFlags
	File      string `arg:"" help:"The file to read, cut or store; for an embedder or a reranker, a text a line. The first 100 documents or lines are shown."`
	Embedder  string `placeholder:"NAME" help:"For a chunker: count tokens with this embedder, and fit its window (default: estimate)."`
	MaxTokens int    `placeholder:"N" help:"For a chunker: the room for a chunk (default: the embedder's window, or 512)."`
	Query     string `placeholder:"TEXT" help:"For a reranker: what the lines are to answer."`
	JSON      bool   `help:"Print JSON. A document is in the form that upsert takes."`
}

func (c *pluginRunCommand) Run(s *session) error {
	if c.MaxTokens < 0 || c.MaxTokens > limits.Tokens {
		return usageError{errors.New("--max-tokens must be from 1 to 1048576")}
	}
	err := c.try(s, func(t trial) error {
		switch t.Kind {
		case "reader":
			return c.read(s, t)
		case "embedder":
			return c.embed(s, t)
		case "reranker":
			return c.rerank(s, t)
		case "storage":
			return c.store(s, t)
		}
		// Loading a module of no kind as a chunker names what it lacks.
		return c.chunk(s, t)
	})
	if stack := host.Stack(err); len(stack) > 0 {
		return fmt.Errorf("%w\nits stack, innermost call first:\n  %s", err, strings.Join(stack, "\n  "))
	}
	return err
}

// show prints a result as JSON, or else by print.
func (c *pluginRunCommand) show(s *session, result any, print func(io.Writer) error) error {
	s.console.Done()
	if c.JSON {
		return printJSON(result)
	}
	return print(os.Stdout)
}

func (c *pluginRunCommand) showLine(s *session, result any, format string, args ...any) error {
	return c.show(s, result, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, terminal.Clean(fmt.Sprintf(format, args...)))
		return err
	})
}

func (c *pluginRunCommand) chunk(s *session, t trial) error {
	samples, err := t.readSamples(s.ctx, c.File)
	if err != nil {
		return err
	}
	chunker, err := t.host.Chunker(c.Module, "")
	if err != nil {
		return err
	}
	doc, err := files.TokenBudget(s.ctx, t.host, c.Embedder, c.MaxTokens)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		doc.Source, doc.MediaType, doc.Text = sample.Name, sample.MediaType, sample.Text
		out, err := chunker.Chunk(s.ctx, doc)
		if errors.Is(err, host.ErrDeclined) {
			s.console.Note(doc.Source + ": " + declinedNote)
			continue
		} else if err != nil {
			return err
		}
		if err := c.showChunks(s, doc, out); err != nil {
			return err
		}
	}
	return nil
}

const declinedNote = "declined, so it would go to the next in line"

// checkOutput does not wrap the cause, which would be taken for bad usage.
func checkOutput(out core.Chunked) error {
	if err := out.Check(); err != nil {
		return fmt.Errorf("an upsert would refuse this output: %s", err.Error())
	}
	return nil
}

func (c *pluginRunCommand) showChunks(s *session, doc core.Document, out core.Chunked) error {
	if err := checkOutput(out); err != nil {
		return err
	}
	upsert := core.Upsert{Source: doc.Source, Title: out.Title, At: out.At, Fields: out.Fields, Sections: append([]core.Section{}, out.Sections...)}
	err := c.show(s, upsert, func(w io.Writer) error { return terminal.Chunked(w, out, doc.CountTokens) })
	if err != nil || c.JSON {
		return err
	}
	chunks := 0
	for _, section := range out.Sections {
		chunks += len(section.Chunks)
	}
	s.console.Note(fmt.Sprintf("%s: %s, %s", doc.Source, terminal.Count(len(out.Sections), "section"), terminal.Count(chunks, "chunk")))
	return nil
}
