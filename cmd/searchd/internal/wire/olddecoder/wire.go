// Package olddecoder is the hand-written decoder of release 1. Only the fuzzer that
// compares it with package wire imports it.
package olddecoder

import (
	"fmt"

	"searchd/core"
)

// Limits on a request as a whole.
const (
	// MaxBody is the size of the largest request body, in bytes.
	MaxBody = 64 << 20
	// MinToken is the length of the shortest bearer token, in bytes.
	MinToken = 32

	maxNesting = 32
	// maxItems is the largest of core's limits on a list. Stopping there keeps
	// a body of tiny items from swelling in memory before core sees it.
	maxItems = 100_000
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
	Hashes []string `json:"hashes"`
}

// Known answers Hashes.
type Known struct {
	Known []string `json:"known"`
}

// Dropped answers a drop, and with Ended an end.
type Dropped struct {
	Ended   bool `json:"ended,omitzero"`
	Dropped bool `json:"dropped"`
}

// Status is a scope's status with what only the server knows about it.
type Status struct {
	core.Status
	// Coverage is set for a followed scope, even before it exists.
	Coverage *Coverage `json:"coverage,omitzero"`
	// Indexing is set while the server indexes files into the scope.
	Indexing *Progress `json:"indexing,omitzero"`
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
