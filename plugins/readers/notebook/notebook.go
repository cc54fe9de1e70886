package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A notebook has what is used of both versions of the format.
type notebook struct {
	Cells    []cell
	Metadata struct {
		Title        text
		Kernelspec   struct{ Language text }
		LanguageInfo struct{ Name text } `json:"language_info"`
	}
	// Worksheets hold the cells in version 3.
	Worksheets []struct{ Cells []cell }
}

type cell struct {
	Type    string `json:"cell_type"`
	Source  text
	Outputs []output
	// These are of version 3.
	Input, Language text
	Level           int
}

type output struct {
	Type       string `json:"output_type"`
	Text       text
	ErrorName  text `json:"ename"`
	ErrorValue text `json:"evalue"`
	Data       struct {
		Markdown text `json:"text/markdown"`
		Plain    text `json:"text/plain"`
	}
}

// A text is saved as a string or as a list of lines. Anything else counts as empty.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if len(data) > maxSavedText {
		return errTooLong
	}
	lines := []string{""}
	var target any = &lines
	if data[0] == '"' {
		target = &lines[0]
	}
	if json.Unmarshal(data, target) == nil {
		*t = text(strings.Join(lines, ""))
	}
	return nil
}

// parse leaves the limit on depth, 10,000, to encoding/json.
func parse(data []byte) (*notebook, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errEmpty
	}
	if !utf8.Valid(data) {
		return nil, damaged(data, len(data)-len(fromInvalid(data)), "it is not UTF-8")
	}
	var n notebook
	err := json.Unmarshal(data, &n)
	if errors.Is(err, errTooLong) {
		return nil, err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, damaged(data, int(syntax.Offset)-1, syntax.Error())
	}
	// Metadata of another shape costs nothing, since the decoder goes on after it.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.Contains(mismatch.Field, "Cells") {
		return nil, damaged(data, int(mismatch.Offset)-1, "the format allows no "+mismatch.Value+" there")
	}
	if n.Cells == nil && n.Worksheets == nil {
		return nil, errNotNotebook
	}
	for _, sheet := range n.Worksheets {
		n.Cells = append(n.Cells, sheet.Cells...)
	}
	return &n, nil
}

// fromInvalid returns the data from its first byte that is not UTF-8.
func fromInvalid(data []byte) []byte {
	for {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size <= 1 {
			return data
		}
		data = data[size:]
	}
}

func damaged(data []byte, offset int, cause string) error {
	before := data[:min(max(offset, 0), len(data))]
	fix := "restore it, or save it again from Jupyter"
	if bytes.HasPrefix(data[bytes.LastIndexByte(before, '\n')+1:], []byte("<<<<<<<")) {
		fix = "resolve its merge conflict"
	}
	return fmt.Errorf("it is damaged at line %d, or is not a notebook (%s); %s", bytes.Count(before, []byte("\n"))+1, cause, fix)
}

// language returns that of the code, in lower case, or "".
func (n *notebook) language() string {
	language := cmp.Or(n.Metadata.Kernelspec.Language, n.Metadata.LanguageInfo.Name)
	for _, c := range n.Cells {
		language = cmp.Or(language, c.Language)
	}
	return strings.ToLower(strings.TrimSpace(string(language)))
}
