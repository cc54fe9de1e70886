// Package reserve owns the claim that a commit may have on the room that a directory
// keeps for removals. The claim travels in the context of storage.Store's Create, so it
// passes through whatever wraps the store, and a store with no reserve ignores it.
package reserve

import "context"

// A Claim says how much of the reserve a commit may use.
type Claim int

const (
	// None is for a commit that adds to a scope.
	None Claim = iota
	// Most is for a removal whose record stays until its erasure, such as a delete.
	Most
	// All is for a commit that leaves the scope no larger, such as a drop. It has a
	// part of the reserve to itself, so that it works after deletes have used theirs up.
	All
)

type key struct{}

// With returns a context whose calls of Create have a claim.
func With(ctx context.Context, claim Claim) context.Context {
	return context.WithValue(ctx, key{}, claim)
}

// ClaimOf returns the claim that With gave a context, or None.
func ClaimOf(ctx context.Context) Claim {
	claim, _ := ctx.Value(key{}).(Claim)
	return claim
}
