package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type refCommand struct {
	List    refListCommand    `cmd:"" default:"1" help:"List a scope's branches and tags."`
	Branch  refCreateCommand  `cmd:"" help:"Make a writable copy, which costs no storage until it differs."`
	Tag     refCreateCommand  `cmd:"" help:"Freeze the present content under a name."`
	Delete  refDeleteCommand  `cmd:"" help:"Delete a branch or a tag."`
	Promote refPromoteCommand `cmd:"" help:"Give main the content of a branch or a tag, atomically."`

	JSON bool `help:"Print the answer of the HTTP API."`
}

// commandsWithoutRef lists the commands that do not work at one ref.
var commandsWithoutRef = []string{"scopes", "check", "repair", "backup", "reindex", "plugin", "version", "config", "completion", "ref list", "ref delete", "ref promote"}

// checkRefFlags refuses a --ref that would be ignored, and an empty name of a ref,
// which an unset variable in a script would otherwise turn into main.
func checkRefFlags(command *kong.Context) error {
	for _, step := range command.Path {
		if step.Flag == nil || !slices.Contains([]string{"ref", "from", "against"}, step.Flag.Name) {
			continue
		}
		if name, ok := command.FlagValue(step.Flag).(string); ok {
			if err := core.CheckRefName(name); err != nil {
				return fmt.Errorf("--%s%s", step.Flag.Name, strings.TrimPrefix(err.Error(), "ref"))
			}
		}
		for _, name := range commandsWithoutRef {
			if step.Flag.Name == "ref" && strings.HasPrefix(command.Command(), name) {
				return fmt.Errorf("%s does not work at one ref; leave out --ref", name)
			}
		}
	}
	return nil
}

// print writes an answer as JSON, or else a line about it.
func (c *refCommand) print(answer any, format string, args ...any) error {
	if c.JSON {
		return printJSON(answer)
	}
	_, err := fmt.Printf(format+"\n", args...)
	return err
}

type refListCommand struct{}

func (refListCommand) Run(s *session, parent *refCommand) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		list, err := ops.Refs.Call(s.ctx, b, s.scope(), ops.None{})
		switch {
		case err != nil:
			return err
		case parent.JSON:
			return printJSON(list)
		case len(list.Refs) == 0:
			s.noteMissingScope()
			return nil
		}
		return terminal.Refs(os.Stdout, list.Refs)
	})
}

// refCreateCommand is both branch and tag. The command's name is the kind of ref.
type refCreateCommand struct {
	Name string `arg:"" help:"The new ref's name."`
	From string `placeholder:"REF" help:"The ref to start from (default: --ref, or main)."`
}

func (c *refCreateCommand) Run(s *session, parent *refCommand, parsed *kong.Context) error {
	kind := core.RefKind(parsed.Selected().Name)
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		ref, err := ops.CreateRef.Call(s.ctx, b, s.scope(), ops.NewRef{Name: c.Name, Ref: core.NewRef{Kind: kind, From: c.From}})
		if err != nil {
			return err
		}
		return parent.print(ref, "Made %s %q from %q, with %s at version %d.", kind, ref.Name, ref.From, terminal.Count(int(ref.Sources), "source"), ref.Version)
	})
}

type refDeleteCommand struct {
	Name string `arg:"" help:"The branch or tag."`
}

func (c *refDeleteCommand) Run(s *session, parent *refCommand) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		defer s.erase(b)
		result, err := ops.DeleteRef.Call(s.ctx, b, s.scope(), ops.RefName{Name: c.Name})
		switch {
		case err != nil:
			return err
		case !result.Deleted && !parent.JSON:
			s.console.Note(fmt.Sprintf("There is no ref %q in scope %q.", c.Name, s.scope()))
			return nil
		}
		return parent.print(result, "Deleted ref %q from scope %q.", c.Name, s.scope())
	})
}

type refPromoteCommand struct {
	Name      string  `arg:"" help:"The branch or tag whose content main takes."`
	IfVersion *uint64 `placeholder:"N" help:"Main's present version: allows discarding the changes that only main has."`
}

func (c *refPromoteCommand) Run(s *session, parent *refCommand) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		defer s.erase(b)
		result, err := ops.Promote.Call(s.ctx, b, s.scope(), core.Promote{From: c.Name, IfVersion: c.IfVersion})
		if e, ok := errors.AsType[*core.Error](err); ok {
			e.Message = strings.Replace(strings.TrimPrefix(e.Message, "from: "), "if_version", "--if-version", 1)
		}
		switch {
		case err != nil:
			return err
		case !result.Promoted:
			return parent.print(result, "main already has the content of %q, at version %d.", c.Name, result.Version)
		}
		return parent.print(result, "Promoted %q: main is at version %d.", c.Name, result.Version)
	})
}
