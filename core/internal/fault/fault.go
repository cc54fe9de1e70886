// Package fault owns the errors that a caller can act on, as the packages below core
// return them. They cannot import core, so core turns each into the core.Error with
// the same fields before it leaves the library.
package fault

import (
	"errors"
	"fmt"

	"searchd/core/internal/catalog"
)

// A Code has the value of the core.Code of the same name, which documents it. Test
// for one with errors.Is.
type Code string

// The kinds of error.
const (
	ErrInvalid             Code = "invalid"
	ErrNotFound            Code = "not_found"
	ErrConflict            Code = "conflict"
	ErrSpaceChanged        Code = "space_changed"
	ErrMissingVectors      Code = "missing_vectors"
	ErrHashConflict        Code = "hash_conflict"
	ErrRefExists           Code = "ref_exists"
	ErrRefInUse            Code = "ref_in_use"
	ErrReadOnly            Code = "read_only"
	ErrEnded               Code = "ended"
	ErrPluginFailed        Code = "plugin_failed"
	ErrBusy                Code = "busy"
	ErrCorrupt             Code = "corrupt"
	ErrFenced              Code = "fenced"
	ErrAmbiguous           Code = "ambiguous"
	ErrStorage             Code = "storage"
	ErrEmbedderUnavailable Code = "embedder_unavailable"
	ErrUnavailable         Code = "unavailable"
	ErrFull                Code = "full"
)

func (c Code) Error() string { return string(c) }

// An Error has the fields of core.Error, which documents them.
type Error struct {
	Code     Code
	Message  string
	Revision *string
	Space    *catalog.Space
	Hashes   []string
	Reason   string
	Scopes   []string
	Cause    error
}

func (e *Error) Error() string { return e.Message }

// Is makes errors.Is find the Code.
func (e *Error) Is(target error) bool { return target == e.Code }

func (e *Error) Unwrap() error { return e.Cause }

// Errorf makes an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid makes an ErrInvalid whose message starts with a JSON path.
func Invalid(path, format string, args ...any) error {
	return &Error{Code: ErrInvalid, Message: path + ": " + fmt.Sprintf(format, args...)}
}

// Unavailable makes an ErrUnavailable with a reason, which is one word for programs.
func Unavailable(reason, format string, args ...any) error {
	return &Error{Code: ErrUnavailable, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Within puts the outer part of a JSON path before an Error's message, so that no path
// is built for what is valid. It returns any other error as it is.
func Within(outer string, err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	placed := *e
	placed.Message = outer + e.Message
	return &placed
}
