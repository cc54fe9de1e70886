package server

import "searchd/cmd/searchd/internal/wire"

func (s *Server) refs(r *request) error {
	refs, err := r.service.Refs(s.work, r.scope)
	return r.answer(wire.Refs{Refs: refs}, err)
}

func (s *Server) ref(r *request) error { return r.answer(r.service.Ref(s.work, r.scope, r.name)) }

func (s *Server) createRef(r *request) error {
	n, err := wire.DecodeNewRef(r.body)
	if err != nil {
		return err
	}
	return r.answer(r.service.CreateRef(s.work, r.scope, r.name, n))
}

func (s *Server) deleteRef(r *request) error {
	deleted, err := r.service.DeleteRef(s.work, r.scope, r.name)
	return r.answer(wire.RefDeleted{Name: r.name, Deleted: deleted}, err)
}
