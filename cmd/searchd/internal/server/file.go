package server

import "searchd/cmd/searchd/internal/wire"

func (s *Server) putFile(r *request) error {
	return r.answer(r.service.PutFile(s.work, r.scope, wire.File{
		Source: r.params.Get("source"), Body: r.body, Room: func(text int) error { return s.extend(r, text) },
		IDColumn: r.params.Get("id_column"), TitleColumn: r.params.Get("title_column"), TextColumn: r.params.Get("text_column"),
	}))
}
