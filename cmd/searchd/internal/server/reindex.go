package server

import "searchd/cmd/searchd/internal/wire"

func (s *Server) reindexStatus(r *request) error {
	return r.answer(r.service.ReindexStatus(s.work, r.scope))
}

func (s *Server) cancelReindex(r *request) error {
	cancelled, err := r.service.CancelReindex(s.work, r.scope)
	return r.answer(wire.Cancelled{Cancelled: cancelled}, err)
}
