package lexical

import "context"

// checkEvery is the work between two looks at the context. A unit is one word in a window,
// or one term of a phrase in a row.
const checkEvery = 128

// A pace looks at a search's context as often as its work calls for.
type pace struct {
	ctx       context.Context
	unchecked int
	err       error
}

// goesOn counts the work that is about to be done, and reports whether it is still wanted.
func (p *pace) goesOn(work int) bool {
	p.unchecked += work
	if p.unchecked >= checkEvery && p.err == nil {
		p.unchecked, p.err = 0, p.ctx.Err()
	}
	return p.err == nil
}
