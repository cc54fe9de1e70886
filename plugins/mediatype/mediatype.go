// Package mediatype names the media types on which the readers of files, the
// choice of a chunker and the built-in chunkers agree.
package mediatype

import "strings"

// The types of documents.
const (
	Markdown = "text/markdown"
	HTML     = "text/html"
	RST      = "text/x-rst"
	PDF      = "application/pdf"
	Docx     = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
)

// The types in which readers give text. They belong to no format, so that a new reader
// changes no chunker.
const (
	// Outline is plain text whose only markup is a heading: one to six "#" and a space, at the
	// very start of a line.
	Outline = "text/vnd.searchd.outline"
	// Pages is an Outline with a form feed between pages or slides.
	Pages = "text/vnd.searchd.pages"
	// CSV is a table with commas between its cells, whose rows become records.
	CSV = "text/csv"
)

// codePrefix and a language's name make the type of its source code.
const codePrefix = "text/x-"

// languages lists each one's extensions, with a space on either side.
var languages = [...]struct{ name, extensions string }{
	{"c", " c h "},
	{"cpp", " cc cpp cxx hh hpp hxx "},
	{"csharp", " cs "},
	{"go", " go "},
	{"java", " java "},
	{"javascript", " js jsx mjs cjs "},
	{"kotlin", " kt kts "},
	{"php", " php "},
	{"python", " py pyi "},
	{"ruby", " rb rake "},
	{"rust", " rs "},
	{"scala", " scala "},
	{"shell", " sh bash zsh "},
	{"swift", " swift "},
	{"typescript", " ts tsx mts cts "},
}

// Essence returns a type in lower case, without its parameters.
func Essence(mediaType string) string {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

// OfCode returns the type of source code in a file of this name, gzipped or
// not, or "".
func OfCode(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || strings.Contains(name[dot:], " ") {
		return ""
	}
	extension := " " + name[dot+1:] + " "
	for _, l := range languages {
		if strings.Contains(l.extensions, extension) {
			return codePrefix + l.name
		}
	}
	return ""
}

// Language returns the programming language of a type, or "".
func Language(mediaType string) string {
	essence := Essence(mediaType)
	if essence == "text/javascript" {
		return "javascript"
	}
	if name, ok := strings.CutPrefix(essence, codePrefix); ok {
		for _, l := range languages {
			if l.name == name {
				return name
			}
		}
	}
	return ""
}
