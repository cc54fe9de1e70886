package main

import (
	"fmt"

	"searchd/plugins/sdk"
)

// notes keeps the first of each kind and counts the rest, since the user is shown only a few
// and a mailbox may have the same fault a thousand times.
type notes []note

type note struct {
	format, line string
	more         int
}

// add takes a remark on the message with the given id, which is empty for a whole file.
func (n *notes) add(id, format string, args ...any) {
	for i := range *n {
		if (*n)[i].format == format {
			(*n)[i].more++
			return
		}
	}
	line := fmt.Sprintf(format, args...)
	if id != "" {
		line = "message " + id + ": " + line
	}
	*n = append(*n, note{format: format, line: line})
}

func (n *notes) write(out *sdk.InputFile) {
	for _, note := range *n {
		if note.more > 0 {
			note.line += fmt.Sprintf(" (and %d more like it)", note.more)
		}
		out.Note(note.line)
	}
}
