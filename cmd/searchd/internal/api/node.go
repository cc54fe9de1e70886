package api

import (
	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Node is what a server needs in order to answer the other nodes of its cluster.
type Node struct {
	// Secret is the bearer token of their requests.
	Secret string
	// Local serves those, and forwards none.
	Local service.Service
	State func() wire.NodeState
}

// serviceFor returns the service of an identified caller, before its limits. For a
// node it also narrows the grant to the filter that the request carries.
func (s *Server) serviceFor(r *request) (service.Service, error) {
	if !r.grant.FromNode() {
		return s.opts.Service, nil
	}
	if value := r.http.Request.Header.Peek(wire.WithinHeader); len(value) > 0 {
		filter, err := wire.DecodeWithin(value)
		if err != nil {
			return nil, err
		}
		r.grant = r.grant.Within(filter)
	}
	return s.opts.Node.Local, nil
}

func (s *Server) nodeState(r *request) error {
	if s.opts.Node == nil {
		return wire.Errorf(core.ErrNotFound, "this server is no node of a cluster; add [cluster] to its configuration")
	}
	return r.answer(s.opts.Node.State(), nil)
}
