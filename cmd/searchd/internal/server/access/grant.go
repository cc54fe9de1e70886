// Package access decides what a caller may do.
//
// A key or a token stands for a Grant, and Limit gives the service that a Grant
// may use. Whatever serves a caller goes through that service, so that each rule
// is written once. A refusal never depends on what the storage holds.
package access

import (
	"path"
	"slices"

	"golang.org/x/time/rate"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Right is what a key gives on its scopes. Each includes those before it.
type Right string

// The rights, from least to most.
const (
	Read  Right = "read"
	Write Right = "write"
	Admin Right = "admin"
)

// A Grant says what one caller may do. Its exported fields are all that Limit
// needs, and are never changed.
type Grant struct {
	// Key names the key that was sent, or that signed the token.
	Key   string `json:"key"`
	Right Right  `json:"right"`
	// Scopes are the key's patterns.
	Scopes []string `json:"scopes"`
	// Token is nil for the key itself.
	Token *Bounds `json:"token,omitzero"`

	// These stay with the process that identified the caller. A token has no secret.
	secret  []byte
	limiter *rate.Limiter
	node    bool
}

// Bounds are what a token adds to its key's limits.
type Bounds struct {
	// Scopes are patterns. A scope must match one of these and one of the key's.
	Scopes []string    `json:"scopes"`
	Filter core.Filter `json:"filter,omitzero"`
}

// Sees reports whether a scope is among the grant's.
func (g *Grant) Sees(scope string) bool {
	return matches(g.Scopes, scope) && (g.Token == nil || matches(g.Token.Scopes, scope))
}

func matches(patterns []string, scope string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, scope) // A malformed pattern matches nothing.
		return ok || pattern == "*"
	})
}

// coversAllScopes reports whether the grant is a key to all scopes, present and future.
func (g *Grant) coversAllScopes() bool { return g.Token == nil && slices.Contains(g.Scopes, "*") }

// operator reports whether the grant is an admin's key to all scopes.
func (g *Grant) operator() bool { return g.Right == Admin && g.coversAllScopes() }

// Filter returns the forced filter of a token, or nil.
func (g *Grant) Filter() core.Filter {
	if g.Token == nil {
		return nil
	}
	return g.Token.Filter
}

// Allow refuses with wire.ErrForbidden unless the grant meets a need. The scope is
// "" where there is none.
func (g *Grant) Allow(need ops.Need, scope string) error {
	if scope != "" && !g.Sees(scope) {
		return g.refuse("does not cover scope " + wire.Quote(scope) + "; use one that does")
	}
	var ok bool
	var wanted string
	switch need {
	case ops.Public, ops.ToSearch:
		return nil
	case ops.ToRead:
		ok, wanted = g.Filter() == nil, "a key, or a token with no filter"
	case ops.ToWrite:
		ok, wanted = g.Right == Write || g.Right == Admin, `a key with access = "write"`
	case ops.ToManage:
		ok, wanted = g.Right == Admin, `a key with access = "admin"`
	case ops.ToMint:
		ok, wanted = g.Token == nil, "a key"
	case ops.ToObserve:
		ok, wanted = g.coversAllScopes(), `a key with scopes = ["*"]`
	case ops.ToOperate:
		ok, wanted = g.operator(), `a key with access = "admin" and scopes = ["*"]`
	case ops.AsNode:
		ok, wanted = g.node, "the secret that the nodes of a cluster make for each other"
	default:
		wanted = "a right that nobody has"
	}
	if ok {
		return nil
	}
	return g.refuse("may not do this, which needs " + wanted)
}

func (g *Grant) refuse(why string) error {
	if g.Token != nil {
		return wire.Errorf(wire.ErrForbidden, "this token %s", why)
	}
	return wire.Errorf(wire.ErrForbidden, "key %q %s", g.Key, why)
}
