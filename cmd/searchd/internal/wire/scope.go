package wire

import (
	"time"

	"searchd/core"
)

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

// Dropped answers a drop. With Ended, it answers the ending of a scope.
type Dropped struct {
	Ended   bool `json:"ended,omitzero"`
	Dropped bool `json:"dropped"`
}

// Status is a scope's status with what only the server knows about it.
type Status struct {
	core.Status
	Coverage *Coverage `json:"coverage,omitzero" doc:"Only for a followed scope. It need not exist yet."`
	Indexing *Progress `json:"indexing,omitzero" doc:"Only while the server is indexing files into it."`
	Skipped  *Skipped  `json:"skipped,omitzero" doc:"Only while files of a served folder cannot be read."`
	Served   []string  `json:"served,omitzero" doc:"What the server keeps in step with its disk: the id of each file, and the label and slash of each folder."`
	// RepairedAt is how a watch in another process learns that it must write its files again.
	RepairedAt time.Time `json:"repaired_at,omitzero" doc:"Only after a repair that lost sources, until the server restarts."`
}

// Coverage says how much of its journal a followed scope reflects.
type Coverage struct {
	// State is "current", "behind", "barrier_held" or "unavailable".
	State          string `json:"state"`
	IndexedThrough uint64 `json:"indexed_through"`
	// Lag counts the events after IndexedThrough.
	Lag    uint64  `json:"lag"`
	Reason *string `json:"reason"`
	// Degraded says that the feed may have lost notifications since it last reconciled with the journal.
	Degraded bool `json:"degraded,omitzero"`
}

// Progress says how far the indexing of files has come.
type Progress struct {
	Files     int   `json:"files"`
	FilesDone int   `json:"files_done"`
	Bytes     int64 `json:"bytes"`
	BytesDone int64 `json:"bytes_done"`
}

// MaxSkippedFiles is how many files a status names.
const MaxSkippedFiles = 100

// Skipped lists the files and folders that could not be read, or not whole.
type Skipped struct {
	Count int           `json:"count"`
	Files []SkippedFile `json:"files" doc:"The first 100, by source."`
}

// A SkippedFile says why one was.
type SkippedFile struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// Refs lists a scope's refs.
type Refs struct {
	Refs []core.Ref `json:"refs"`
}

// RefDeleted says whether there was a ref to delete.
type RefDeleted struct {
	Name    string `json:"name"`
	Deleted bool   `json:"deleted"`
}

// Cancelled answers the cancelling of a reindex.
type Cancelled struct {
	Cancelled bool `json:"cancelled"`
}
