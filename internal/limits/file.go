package limits

// The fields that describe a source's file. They do not count among its Fields.
const (
	FileName     = "file.name"
	FileFolder   = "file.folder"
	FileType     = "file.type"
	FileModified = "file.modified"
)

// Searchable is how many fields a scope can name as searchable, besides a file's name and folder.
const Searchable = 18

// FileFields has them all.
var FileFields = []string{FileName, FileFolder, FileType, FileModified}
