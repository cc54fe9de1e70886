package format

import (
	"golang.org/x/text/unicode/norm"

	"searchd/core"
)

// RecordMark stands between a file's id and a record's in a source id.
const RecordMark = "#"

// Upsert makes a source of a document in the file with this id. Where the id is
// "", a record keeps its own.
func (d Document) Upsert(file string) *core.Upsert {
	u := &core.Upsert{Source: file, Title: d.Title, Text: &d.Text, MediaType: d.MediaType}
	switch {
	case d.Line > 0 && file == "":
		u.Source = d.ID
	case d.Line > 0:
		u.Source += RecordMark + norm.NFC.String(d.ID)
	default:
		u.DefaultTitle = TitleFromPath(file)
	}
	if len(d.Fields) > 0 {
		u.Fields = d.Fields
	}
	return u
}

// Size is about how many bytes the document has.
func (d Document) Size() int {
	size := len(d.ID) + len(d.Title) + len(d.Text)
	for key, value := range d.Fields {
		size += len(key) + fieldSize(value)
	}
	return size
}

func fieldSize(value any) int {
	size := 8
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			size += fieldSize(item)
		}
	}
	return size
}
