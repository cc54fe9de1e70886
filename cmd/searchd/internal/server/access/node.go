package access

import (
	"crypto/sha256"

	"searchd/core"
)

// AdmitNodes makes the authenticator know the secret that a cluster's nodes share. It must
// come before any Identify.
func (a *Authenticator) AdmitNodes(secret string) {
	a.node = &Grant{Key: "node", Right: Admin, Scopes: []string{"*"}, node: true}
	a.nodeHash = sha256.Sum256([]byte(secret))
}

// FromNode reports whether the caller is another node, which has checked its own
// caller's rights and counted the request against that one's rate.
func (g *Grant) FromNode() bool { return g.node }

// Within returns a node's grant for a caller whose token has a filter.
func (g *Grant) Within(filter core.Filter) *Grant {
	return &Grant{Key: g.Key, Right: Read, Scopes: g.Scopes, Token: &Bounds{Scopes: g.Scopes, Filter: filter}, node: g.node}
}
