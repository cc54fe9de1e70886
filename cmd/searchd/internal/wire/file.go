package wire

import "searchd/core"

// A File is sent as it lies on disk. The extension of Source says its format.
type File struct {
	Source string
	Body   []byte
	// These name the parts of a record. Left empty, each is found by its usual names.
	IDColumn, TitleColumn, TextColumn string
	// Room, if set, is told how much text has been read so far, and may refuse it.
	Room func(text int) error
}

// FileResult answers a File. For a file of records it sums theirs: Written says
// that any was written or deleted, and Revision covers them all.
type FileResult struct {
	core.UpsertResult
	// Records is how many the file holds, and Deleted how many sources it has lost.
	Records int `json:"records,omitzero"`
	Deleted int `json:"deleted,omitzero"`
	// Notes say how the file was read.
	Notes []string `json:"notes,omitzero"`
}
