package server

import (
	"strconv"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func (s *Server) cut(r *request) (err error) {
	c := wire.Cut{Source: r.params.Get("source"), Body: r.body, Chunker: r.params.Get("chunker"), Embedder: r.params.Get("embedder")}
	if r.params.Has("max_tokens") {
		if c.MaxTokens, err = strconv.Atoi(r.params.Get("max_tokens")); err != nil || c.MaxTokens < 1 {
			return wire.Errorf(core.ErrInvalid, "max_tokens: must be a whole number from 1 to %d", service.MaxCutTokens)
		}
	}
	return r.answer(r.service.Cut(s.work, c))
}
