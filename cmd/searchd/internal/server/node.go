package server

import (
	"context"
	"strings"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Node is what a server needs in order to answer the other nodes of its cluster.
type Node struct {
	// Secret is the bearer token of their requests.
	Secret string
	// Local serves those, and forwards none.
	Local service.Node
	State func() wire.NodeState
	// Cluster describes the nodes, and who holds some scopes.
	Cluster func(scopes []string) wire.Cluster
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

func (s *Server) nodeState(r *request) error { return r.answer(s.opts.Node.State(), nil) }

func (s *Server) searchStep(r *request) error {
	q, step, err := wire.DecodeStep(r.body)
	if err != nil {
		return err
	}
	q.Within = r.grant.Filter()
	ctx, cancel := context.WithTimeout(s.work, s.opts.SearchTimeout)
	defer cancel()
	reply, err := s.opts.Node.Local.SearchStep(ctx, q, step)
	return r.answer(wire.StepReply{Reply: reply}, s.searchFailure(ctx, err))
}

func (s *Server) cluster(r *request) error {
	scopes := strings.FieldsFunc(r.params.Get("scopes"), func(c rune) bool { return c == ',' })
	if len(scopes) > wire.MaxPlacements {
		return wire.Errorf(core.ErrInvalid, "scopes: has %d names; ask for at most %d at a time", len(scopes), wire.MaxPlacements)
	}
	for _, scope := range scopes {
		if err := core.CheckScopeName(scope); err != nil {
			return err
		}
	}
	if s.opts.Node == nil {
		return r.answer(wire.Cluster{}, nil)
	}
	return r.answer(s.opts.Node.Cluster(scopes), nil)
}
