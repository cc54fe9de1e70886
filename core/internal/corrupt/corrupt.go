// Package corrupt turns damage that is found while reading a mapped file into an error.
//
// Any load from a mapping can fault, because the file can be truncated under
// it, so readers cannot return an error at each step. They call Fail, which
// unwinds like a fault does, and Guard turns both into an ordinary error.
package corrupt

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Err marks every error that comes from damaged bytes.
var Err = errors.New("damaged data")

type failure struct{ what string }

// Fail unwinds to the nearest Guard. What names the structure, never its content.
func Fail(what string) { panic(failure{what}) }

type abort struct{ err error }

// AbortOn unwinds to the nearest Guard, which returns err as it is, unless that is nil. It is for a
// read that could not fetch its bytes.
func AbortOn(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Guard runs f and returns Err if f calls Fail or touches a page that its file
// no longer has. Any other panic is a bug, and goes on.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case abort:
			err = p.err
		case failure:
			err = fmt.Errorf("%w: %s", Err, p.what)
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%w: a mapped file is truncated or unreadable", Err)
		default:
			panic(p)
		}
	}()
	return f()
}
