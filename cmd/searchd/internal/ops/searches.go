package ops

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// searchesWithoutServer is reached only by a call that no server has taken apart.
func searchesWithoutServer(context.Context, target, wire.Searches) (wire.Answers, error) {
	return wire.Answers{}, wire.Errorf(core.ErrInvalid, "only a server takes several searches in one request; make each by itself")
}

// CallOf returns the call that one of several searches would be alone. Its answer goes to out. Even
// with an error, the call has its Op.
func CallOf(s *wire.Search, out *wire.Outcome) (Call, error) {
	var c Call
	if s.Scopes == nil {
		out.Answer = new(core.Answer)
		c = Call{Op: Search.Operation, Scope: s.Scope, In: &s.Query, Out: out.Answer}
	} else {
		out.Joint = new(core.JointAnswer)
		c = Call{Op: SearchScopes.Operation, In: &core.JointQuery{Scopes: s.Scopes, Query: s.Query}, Out: out.Joint}
	}
	switch {
	case s.Malformed != nil:
		return c, s.Malformed
	case s.Scope != "" && s.Scopes != nil:
		return c, wire.Errorf(core.ErrInvalid, "scopes: cannot be given with scope; leave one out")
	case s.Ref != "":
		if err := core.CheckRefName(s.Ref); err != nil {
			return c, err
		}
	}
	return c.At(s.Ref)
}
