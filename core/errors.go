package core

import (
	"context"
	"errors"
	"fmt"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
)

// A Code is the kind of an Error, and its "error" key over HTTP. Test for one
// with errors.Is(err, core.ErrConflict).
type Code string

// The kinds of error.
const (
	// ErrInvalid is a broken limit or form.
	ErrInvalid Code = "invalid"
	// ErrNotFound is a source or a ref that does not exist.
	ErrNotFound Code = "not_found"
	// ErrConflict means that Replaces is not the current revision, or that a
	// promotion would discard a write.
	ErrConflict Code = "conflict"
	// ErrSpaceChanged means that the scope has pinned another space.
	ErrSpaceChanged Code = "space_changed"
	// ErrMissingVectors lists chunks with no vector and no way to get one.
	ErrMissingVectors Code = "missing_vectors"
	// ErrHashConflict means that a stream's sequence was used for other content.
	ErrHashConflict Code = "hash_conflict"
	// ErrRefExists means that a ref has that name already.
	ErrRefExists Code = "ref_exists"
	// ErrRefInUse refuses to delete a branch that tags were made from.
	ErrRefInUse Code = "ref_in_use"
	// ErrReadOnly is a write to a tag, or to a scope that only its feed writes.
	ErrReadOnly Code = "read_only"
	// ErrEnded is a write to a scope that was ended.
	ErrEnded Code = "ended"
	// ErrPluginFailed means that a plugin refused its input, or broke.
	ErrPluginFailed Code = "plugin_failed"
	// ErrBusy asks the caller to try again shortly. Nothing was written.
	ErrBusy Code = "busy"
	// ErrCorrupt means that the scope's stored bytes are damaged.
	ErrCorrupt Code = "corrupt"
	// ErrStorage is a failure of the store. Nothing was written.
	ErrStorage Code = "storage"
	// ErrFenced means that another writer holds the scope. Nothing was written.
	ErrFenced Code = "fenced"
	// ErrAmbiguous means that the write may have been committed: send it again.
	ErrAmbiguous Code = "ambiguous"
	// ErrEmbedderUnavailable means that the embedder's model cannot be had.
	ErrEmbedderUnavailable Code = "embedder_unavailable"
	// ErrUnavailable means that the scope cannot answer, for the Error's Reason.
	ErrUnavailable Code = "unavailable"
	// ErrFull means that there is no room. Nothing was written.
	ErrFull Code = "full"
)

func (c Code) Error() string { return string(c) }

// An Error is a failure that the caller can act on. Its Message may quote the
// request, so it belongs in an answer and not in a log.
type Error struct {
	Code Code
	// Message names the JSON path or the setting, the limit, and the fix.
	Message string

	// Revision is the source's current one, or nil, with ErrConflict.
	Revision *string
	// Space is the scope's, or nil, with ErrSpaceChanged.
	Space *Space
	// Hashes are sorted and distinct, with ErrMissingVectors.
	Hashes []string
	// Reason is one word for programs, with ErrUnavailable. With ErrSpaceChanged it is
	// "model_changed" if the scope's own embedder no longer makes the scope's vectors.
	// With ErrFull it is "over_quota" if MaxSources or MaxBytes stopped the write.
	Reason string
	// Scopes are those of a JointQuery that are unavailable.
	Scopes []string

	// Cause is the failure beneath, if any. It holds no text of the user's.
	Cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the Code and the Cause.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Code}
	}
	return []error{e.Code, e.Cause}
}

func errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// invalid makes an error whose message starts with a JSON path.
func invalid(path, format string, args ...any) error {
	return &Error{Code: ErrInvalid, Message: path + ": " + fmt.Sprintf(format, args...)}
}

// within puts the outer part of a path before an error's, so that no path is
// built for what is valid.
func within(outer string, err error) error {
	e, ok := err.(*Error)
	if !ok {
		return err
	}
	placed := *e
	placed.Message = outer + e.Message
	return &placed
}

// publicError turns the fault.Error of an internal package into an *Error, and returns
// any other error as it is.
func publicError(err error) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	return &Error{
		Code: Code(e.Code), Message: e.Message, Revision: e.Revision, Space: (*Space)(e.Space),
		Hashes: e.Hashes, Reason: e.Reason, Scopes: e.Scopes, Cause: e.Cause,
	}
}

// internalError undoes publicError, for an error that a caller's own code returned.
func internalError(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	return &fault.Error{
		Code: fault.Code(e.Code), Message: e.Message, Revision: e.Revision, Space: (*catalog.Space)(e.Space),
		Hashes: e.Hashes, Reason: e.Reason, Scopes: e.Scopes, Cause: e.Cause,
	}
}

// pluginFailure turns a plugin's error into a fault.Error, with ErrPluginFailed if it has no Code.
func pluginFailure(ctx context.Context, kind, name string, err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return internalError(err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code, ok := errors.AsType[Code](err)
	if !ok {
		code = ErrPluginFailed
	}
	return fault.Errorf(fault.Code(code), "%s %q failed: %v", kind, name, err)
}

// badOutput blames a plugin for what a check found in its output.
func badOutput(kind, name string, err error) error {
	return fault.Errorf(fault.ErrPluginFailed, "%s %q gave invalid output: %v", kind, name, err)
}
