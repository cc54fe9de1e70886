package main

import (
	"fmt"

	"searchd/cmd/searchd/internal/format"
	"searchd/core"
)

// lines returns the first of the file's that are not blank.
func (c *pluginRunCommand) lines() (texts []string, _ error) {
	content, done, err := openSample(c.File)
	if err != nil {
		return nil, err
	}
	defer done()
	for line, err := range format.Lines(content) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.File, err)
		}
		if texts = append(texts, line.Text); len(texts) == maxShown {
			break
		}
	}
	if len(texts) == 0 {
		return nil, usageError{fmt.Errorf("%s has no text; write one on each line", c.File)}
	}
	return texts, nil
}

func (c *pluginRunCommand) embed(s *session, t trial) error {
	texts, err := c.lines()
	if err != nil {
		return err
	}
	embedder, err := t.host.Embedder(c.Module)
	if err != nil {
		return err
	}
	model, err := embedder.Describe(s.ctx)
	if err != nil {
		return err
	}
	vectors, err := embedder.Embed(s.ctx, core.Texts{Items: texts, Precision: model.Precision})
	for i := 0; i < len(vectors) && err == nil; i++ {
		result := struct {
			Text   string      `json:"text"`
			Tokens int         `json:"tokens"`
			Vector core.Vector `json:"vector"`
		}{Text: texts[i], Vector: vectors[i]}
		if result.Tokens, err = embedder.CountTokens(s.ctx, "", texts[i]); err == nil {
			err = c.showLine(s, result, "% .4f…  %4d tokens  %.60s", vectors[i][:min(len(vectors[i]), 4)], result.Tokens, texts[i])
		}
	}
	if err == nil {
		s.console.Note(fmt.Sprintf("%s: %d dimensions, a window of %d tokens", model.Space.Model, model.Space.Dimensions, model.Window))
	}
	return err
}

func (c *pluginRunCommand) rerank(s *session, t trial) error {
	if c.Query == "" {
		return usageError{fmt.Errorf("%s is a reranker, and scores each line against a query; add --query", c.Module)}
	}
	texts, err := c.lines()
	if err != nil {
		return err
	}
	reranker, err := t.host.Reranker(c.Module)
	if err != nil {
		return err
	}
	scores, err := reranker.Rerank(s.ctx, core.Candidates{Query: c.Query, Texts: texts})
	for i := 0; i < len(scores) && err == nil; i++ {
		err = c.showLine(s, struct {
			Text  string  `json:"text"`
			Score float32 `json:"score"`
		}{texts[i], scores[i]}, "%9.4f  %.100s", scores[i], texts[i])
	}
	return err
}
