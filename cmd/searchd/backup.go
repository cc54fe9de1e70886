package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
)

type backupCommand struct {
	Dest   string   `arg:"" help:"A directory, s3://bucket/prefix or plugin://name/prefix."`
	Scopes []string `arg:"" optional:"" name:"scope" help:"The scopes to copy (default: --scope if given, else all)."`
	Verify bool     `help:"Also read what the destination has already, and replace what differs."`
	JSON   bool     `help:"Print the answer of the HTTP API."`
}

func (c *backupCommand) Run(s *session) error {
	to, err := config.ParseDestination(c.Dest)
	if err != nil {
		return usageError{err}
	}
	request := wire.Backup{To: to, Scopes: slices.Clone(c.Scopes), Verify: c.Verify}
	if s.Scope != "" {
		request.Scopes = append(request.Scopes, s.Scope)
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		if strings.HasPrefix(to, "s3://") {
			request.Bucket = s.config.Backup
		}
		report, err := ops.Backup.Call(s.ctx, b, "", request)
		switch {
		case err != nil:
			return err
		case len(report.Scopes)+len(report.Failed) == 0:
			// A job that points at the wrong storage must not seem to succeed.
			return errors.New("there are no scopes to back up; check --storage")
		case c.JSON:
			err = printJSON(report)
		default:
			for _, copied := range report.Scopes {
				if _, err := fmt.Println(terminal.Copied(copied)); err != nil {
					return err
				}
			}
		}
		for _, failure := range report.Failed {
			err = errors.Join(err, wire.Errorf(failure.Code, "%s", failure.Message))
		}
		return err
	})
}
