package main

import (
	"errors"
	"fmt"
	"os"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
	"searchd/internal/limits"
)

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
	samples, err := readSamples(c.File)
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
