// Package wire owns the JSON form of core's types, for the server and for its
// clients.
//
// Requests are read strictly: a body is one object of valid UTF-8, with known,
// case-sensitive keys that appear once, and every refusal is a core.ErrInvalid
// that names the JSON path. This package checks only what decoding alone can
// see, and leaves the limits on values to core. Answers are read leniently, so
// that a client works with a newer server. Nothing decoded shares memory with
// its input.
package wire

import (
	"fmt"

	"searchd/core"
	"searchd/internal/limits"
)

// Limits on a request as a whole.
const (
	// MaxBody is the size of the largest request body, in bytes.
	MaxBody = limits.Body
	// MinToken is the length of the shortest bearer token, in bytes.
	MinToken = 32

	maxNesting = limits.Nesting
	// maxItems is the largest of core's limits on a list. Stopping there keeps
	// a body of tiny items from swelling in memory before core sees it.
	maxItems = limits.ListItems
)

// LinesType is the content type of an export: one JSON object to a line.
const LinesType = "application/x-ndjson"

// Timeline holds a scope's recent commits.
type Timeline struct {
	Commits []core.Commit `json:"commits"`
}

// Health answers /healthz.
type Health struct {
	OK   bool `json:"ok"`
	Busy bool `json:"busy"`
}

// Hashes asks which hashes have a vector.
type Hashes struct {
	Hashes []string `json:"hashes" check:"required" schema:"maxItems=Hashes,items.pattern=^[0-9a-f]{64}$"`
}

// Known answers Hashes.
type Known struct {
	Known []string `json:"known" schema:"items.pattern=^[0-9a-f]{64}$"`
}

// Dropped answers a drop, and with Ended an end.
type Dropped struct {
	Ended   bool `json:"ended,omitzero"`
	Dropped bool `json:"dropped"`
}

// Status is a scope's status with what only the server knows about it.
type Status struct {
	core.Status
	Coverage *Coverage `json:"coverage,omitzero" doc:"Only for a followed scope. It need not exist yet."`
	Indexing *Progress `json:"indexing,omitzero" doc:"Only while the server is indexing files into it."`
}

// Coverage says how much of its journal a followed scope reflects.
type Coverage struct {
	// State is "current", "behind", "barrier_held" or "unavailable".
	State          string `json:"state"`
	IndexedThrough uint64 `json:"indexed_through"`
	// Lag counts the events after IndexedThrough.
	Lag    uint64  `json:"lag"`
	Reason *string `json:"reason"`
	// Degraded says that the feed may have lost notifications since its last sweep.
	Degraded bool `json:"degraded,omitzero"`
}

// Progress says how far the indexing of files has come.
type Progress struct {
	Files     int   `json:"files"`
	FilesDone int   `json:"files_done"`
	Bytes     int64 `json:"bytes"`
	BytesDone int64 `json:"bytes_done"`
}

// Errorf returns an error of the given kind.
func Errorf(code core.Code, format string, args ...any) *core.Error {
	return &core.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Quote makes a short, printable excerpt of a user's text for a message.
func Quote(text string) string {
	const most = 64
	if len(text) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return fmt.Sprintf("%q", text)
}
