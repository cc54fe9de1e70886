// Package wire owns the JSON form of core's types, and the types that only HTTP has,
// for the server and for its clients.
//
// Requests are read strictly, by the tags of their fields: see [Key]. A body is one
// object of valid UTF-8, with known, case-sensitive keys that appear once, and every
// refusal is a core.ErrInvalid that names the JSON path. This package checks what core
// cannot see, such as a zero that was really sent, and leaves the other limits to core.
// Answers are read leniently, so that a client works with a newer server. Nothing
// decoded shares memory with its input.
//
// Vectors, fields, filters and locations are read by hand, since they are not structs.
// A search's answer is written by hand, which is four times as fast as the library.
package wire

import (
	"fmt"

	"searchd/core"
)

// MinToken is the length of the shortest bearer token, in bytes.
const MinToken = 32

// LinesType is the content type of an export: one JSON object to a line.
const LinesType = "application/x-ndjson"

// Errorf returns an error of the given kind.
func Errorf(code core.Code, format string, args ...any) *core.Error {
	return &core.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unavailable returns a core.ErrUnavailable with a reason.
func Unavailable(reason, format string, args ...any) *core.Error {
	return &core.Error{Code: core.ErrUnavailable, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Quote makes a short, printable excerpt of a user's text for a message.
func Quote(text string) string {
	const most = 64
	if len(text) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return fmt.Sprintf("%q", text)
}
