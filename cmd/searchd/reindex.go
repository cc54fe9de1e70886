package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

// reindexPoll is how often the command asks how far a reindex has come.
const reindexPoll = 100 * time.Millisecond

type reindexCommand struct {
	Embedder  string `placeholder:"NAME|none" xor:"embedder" help:"The embedder to change to (default: the scope's own, as it is now configured)."`
	Language  string `placeholder:"NAME" xor:"language" help:"The language to change to (default: the scope's own)."`
	NoPromote bool   `xor:"promote" help:"Leave the result on the branch \"reindex\". Run again without this flag to catch up and switch."`
	Cancel    bool   `xor:"embedder,language,promote" help:"Stop a reindex, and delete its branch."`
	JSON      bool   `help:"Print the last answer of the HTTP API."`
}

func (c *reindexCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		if c.Cancel {
			return c.cancel(s, b)
		}
		status, err := ops.Reindex.Call(s.ctx, b, s.scope(), core.Reindex{Embedder: c.Embedder, Language: c.Language, Promote: new(!c.NoPromote)})
		if err != nil {
			return err
		}
		if status, err = awaitReindex(s, b, status); err != nil {
			if s.ctx.Err() != nil && !b.HoldsStorage() {
				s.console.Note(fmt.Sprintf("The server goes on with the reindex. To stop it: searchd reindex%s --cancel", s.flags()))
			}
			return err
		}
		s.console.Done()
		switch {
		case c.JSON:
			err = printJSON(status)
		case status.State == core.ReindexPromoted:
			_, err = fmt.Printf("Scope %s is reindexed: %s\n", s.scope(), terminal.Reindex(status))
		default:
			_, err = fmt.Printf("Branch %s of scope %s is ready: %s\n", status.Ref, s.scope(), terminal.Reindex(status))
			s.console.Note(fmt.Sprintf("To compare: searchd eval DIR%s --ref %s --against main", s.flags(), status.Ref))
			s.console.Note(fmt.Sprintf("To catch up and switch: searchd reindex%s", s.flags()))
		}
		s.erase(b)
		return err
	})
}

// awaitReindex shows a reindex's progress until it is ready or promoted.
func awaitReindex(s *session, b *node.Backend, status core.ReindexStatus) (_ core.ReindexStatus, err error) {
	for tick := time.Tick(reindexPoll); status.State == core.ReindexRunning; {
		if status.Error != "" {
			return status, fmt.Errorf("the reindex is held up: %s\nwhat is done is kept, and a server tries again by itself; to resume: searchd reindex%[2]s; to give up: searchd reindex%[2]s --cancel", status.Error, s.flags())
		}
		s.console.Reindexing(status)
		select {
		case <-tick:
		case <-s.ctx.Done():
			return status, context.Cause(s.ctx)
		}
		if status, err = ops.ReindexStatus.Call(s.ctx, b, s.scope(), ops.None{}); err != nil {
			return status, err
		}
	}
	if status.State == core.ReindexNone {
		return status, errors.New("the reindex was cancelled, or its scope dropped")
	}
	return status, nil
}

func (c *reindexCommand) cancel(s *session, b *node.Backend) error {
	result, err := ops.CancelReindex.Call(s.ctx, b, s.scope(), ops.None{})
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = printJSON(result)
	case result.Cancelled:
		_, err = fmt.Printf("The reindex of scope %s is cancelled\n", s.scope())
	default:
		_, err = fmt.Printf("Scope %s has no reindex to cancel\n", s.scope())
	}
	s.erase(b)
	return err
}
