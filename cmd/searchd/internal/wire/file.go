package wire

import "searchd/core"

// A File is sent as it lies on disk. The extension of Source says its format.
type File struct {
	Source string `query:"source"`
	Body   []byte `body:"raw"`
	// These name the columns of a record. Left empty, each is found by its usual names.
	IDColumn    string `query:"id_column"`
	TitleColumn string `query:"title_column"`
	TextColumn  string `query:"text_column"`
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
