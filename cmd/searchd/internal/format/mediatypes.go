package format

import (
	"cmp"
	"mime"

	"searchd/plugins/mediatype"
)

const (
	openDocument = "application/vnd.oasis.opendocument."
	openXML      = "application/vnd.openxmlformats-officedocument."
)

// documentTypes has the types of well-known documents, which a machine's own table may lack.
var documentTypes = map[string]string{
	".eml": "message/rfc822", ".mbox": "application/mbox",
	".epub": "application/epub+zip", ".ipynb": "application/x-ipynb+json", ".rtf": "application/rtf",
	".odt": openDocument + "text", ".ods": openDocument + "spreadsheet", ".odp": openDocument + "presentation",
	".xlsx": openXML + "spreadsheetml.sheet", ".pptx": openXML + "presentationml.presentation",
}

// MediaTypeOf returns the type of a file as it lies on disk, by its name.
func MediaTypeOf(name string) string {
	extension := extensionOf(name)
	switch own := Of(name).mediaType; {
	case extension == ".gz":
		return "application/gzip"
	case own != "text/plain" || namesFormat(extension):
		return own
	}
	return cmp.Or(documentTypes[extension], mediatype.Essence(mime.TypeByExtension(extension)), "application/octet-stream")
}
