package server

import (
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func (s *Server) backupScopes(r *request) error {
	b, err := wire.DecodeBackup(r.body)
	if err != nil {
		return err
	}
	return r.answer(r.service.Backup(s.work, b))
}

// backup makes its one scope's failure the answer.
func (s *Server) backup(r *request) error {
	b, err := wire.DecodeBackup(r.body)
	if err != nil {
		return err
	}
	if b.Scopes != nil {
		return wire.Errorf(core.ErrInvalid, "scopes: the path names the scope; for several, use POST /v1/_backup")
	}
	b.Scopes = []string{r.scope}
	report, err := r.service.Backup(s.work, b)
	switch {
	case err != nil:
		return err
	case len(report.Failed) > 0:
		return wire.Errorf(report.Failed[0].Code, "%s", report.Failed[0].Message)
	}
	return r.answer(report.Scopes[0], nil)
}
