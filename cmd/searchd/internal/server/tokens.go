package server

import "searchd/cmd/searchd/internal/wire"

func (s *Server) mintToken(r *request) error {
	t, err := wire.DecodeNewToken(r.body)
	if err != nil {
		return err
	}
	return r.answer(r.grant.Mint(t))
}
