// Package damage owns the cause that says which scope a "corrupt" error is about. A search
// of several scopes needs that inside the engine, to fetch a copy again, and outside it,
// to have a feed rebuild the scope.
package damage

import "errors"

type scopeError struct {
	error
	scope string
}

func (e scopeError) Unwrap() error { return e.error }

// In notes the scope that an error found damaged.
func In(scope string, err error) error { return scopeError{err, scope} }

// Scope returns the name that In gave to an error or its cause, or "".
func Scope(err error) string {
	e, _ := errors.AsType[scopeError](err)
	return e.scope
}
