package format

import (
	"path"
	"strings"

	"searchd/plugins/mediatype"
)

var (
	webPage      = Format{read: textReader(mediatype.HTML)}
	restructured = Format{read: textReader(mediatype.RST)}
)

var documentFormats = map[string]Format{
	".html": webPage, ".htm": webPage, ".xhtml": webPage,
	".rst": restructured, ".rest": restructured,
	".pdf": single(readPDF), ".docx": single(readDocx),
}

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

// documentFormat picks the format of a file that holds no records.
func documentFormat(name string) Format {
	name = withoutGz(name)
	if f, ok := documentFormats[extensionOf(name)]; ok {
		return f
	}
	// Sphinx publishes its sources under this name.
	if strings.HasSuffix(strings.ToLower(name), ".rst.txt") {
		return restructured
	}
	if code := mediatype.OfCode(name); code != "" {
		return Format{read: textReader(code)}
	}
	return plain
}

// namesFormat reports whether an extension only says how a file is read.
func namesFormat(extension string) bool {
	_, known := byExtension[extension]
	_, document := documentFormats[extension]
	return known || document || extension == ".txt" || extension == ".text"
}
