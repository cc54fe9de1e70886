package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

type settingsCommand struct {
	Searchable map[string]float64 `mapsep:"," placeholder:"FIELD=N" help:"Search these fields as words, with these weights; \"*\" is every other field."`
	Synonyms   []string           `sep:"none" placeholder:"A,B" help:"A group of equals, such as \"tv,flat screen\". Repeat it for each group: they replace all that are stored."`
	Fusion     core.Fusion        `enum:",rrf,score" default:"" placeholder:"rrf|score" help:"Join the legs by their ranks (rrf) or by their scores (score)."`
	Weight     map[string]float64 `mapsep:"," placeholder:"NAME=N" help:"Weigh a leg or a field, as in a search. They replace all that are stored."`
	Language   string             `placeholder:"NAME" help:"The language that the scope's first write is to pin."`
	Unset      []string           `enum:"searchable,synonyms,fusion,weights,language" placeholder:"KEY" help:"Go back to the configuration for searchable, synonyms, fusion, weights or language."`
	File       string             `placeholder:"PATH" help:"Take the change from a file of JSON, as PUT does; - is standard input."`
	JSON       bool               `help:"Print the answer of the HTTP API."`
}

func (c *settingsCommand) Run(s *session) error {
	if c.File == "" && c.Fusion == "" && c.Language == "" && len(c.Searchable)+len(c.Synonyms)+len(c.Weight)+len(c.Unset) == 0 {
		return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
			all, err := ops.Settings.Call(s.ctx, b, s.scope(), ops.None{})
			if err != nil {
				return err
			}
			return c.print(all)
		})
	}
	change, err := c.change()
	if err != nil {
		return err
	}
	return s.withBackend(node.Open, func(b *node.Backend) error {
		all, err := ops.ChangeSettings.Call(s.ctx, b, s.scope(), change)
		if err != nil {
			return err
		}
		defer s.erase(b)
		if err := followSearchable(s, b, all.Searchable); err != nil {
			return err
		}
		return c.print(all)
	})
}

func (c *settingsCommand) print(all core.ScopeSettings) error {
	return printFigures(c.JSON, all, terminal.Settings)
}

// change lays the flags over the file.
func (c *settingsCommand) change() (change core.SettingsChange, err error) {
	if c.File != "" {
		if change, err = readSettingsChange(c.File); err != nil {
			return change, usageError{fmt.Errorf("--file: %w", err)}
		}
	}
	if len(c.Searchable) > 0 {
		change.Searchable = c.Searchable
	}
	if len(c.Synonyms) > 0 {
		change.Synonyms = synonymGroups(c.Synonyms)
	}
	if c.Fusion != "" {
		change.Fusion = c.Fusion
	}
	if c.Language != "" {
		change.Language = c.Language
	}
	unset := map[string]*bool{
		"searchable": &change.UnsetSearchable, "synonyms": &change.UnsetSynonyms, "fusion": &change.UnsetFusion,
		"weights": &change.UnsetWeights, "language": &change.UnsetLanguage,
	}
	for _, key := range c.Unset {
		*unset[key] = true
	}
	if len(c.Weight) > 0 {
		change.Weights = new(core.Weights)
		err = setWeights(change.Weights, c.Weight)
	}
	return change, err
}

func synonymGroups(lists []string) core.Synonyms {
	groups := make(core.Synonyms, len(lists))
	for i, list := range lists {
		for phrase := range strings.SplitSeq(list, ",") {
			groups[i] = append(groups[i], strings.TrimSpace(phrase))
		}
	}
	return groups
}

func readSettingsChange(path string) (none core.SettingsChange, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return none, err
		}
		defer file.Close()
	}
	body, err := io.ReadAll(io.LimitReader(file, limits.Body+1))
	switch {
	case err != nil:
		return none, err
	case len(body) > limits.Body:
		return none, wire.TooLarge()
	}
	return wire.Decode[core.SettingsChange](body)
}

// followSearchable sees to it that a scope gets the fields that its settings name. Without a server,
// nothing would finish their reindex once the command has ended.
func followSearchable(s *session, b *node.Backend, named core.NamedWeights) error {
	status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
	switch {
	case err != nil || sameFields(status.Searchable, named):
		return err
	case status.Reindex != nil && !status.Reindex.Promote:
		s.console.Note(fmt.Sprintf("The words are indexed again once the present reindex is switched to: searchd reindex%s", s.flags()))
		return nil
	case !b.HoldsStorage():
		s.console.Note(fmt.Sprintf("The server indexes the words again. To follow that: searchd status%s", s.flags()))
		return nil
	}
	progress, err := ops.Reindex.Call(s.ctx, b, s.scope(), core.Reindex{})
	if err == nil {
		_, err = awaitReindex(s, b, progress)
	}
	s.console.Done()
	return err
}

// sameFields leaves out a file's name and folder, which every scope has indexed.
func sameFields(indexed *core.NamedWeights, named core.NamedWeights) bool {
	named = maps.Clone(named)
	delete(named, limits.FileName)
	delete(named, limits.FileFolder)
	if indexed == nil {
		return len(named) == 0
	}
	return maps.EqualFunc(*indexed, named, func(_, _ float64) bool { return true })
}
