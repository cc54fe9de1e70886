package main

import (
	"cmp"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"searchd/plugins/mediatype"
)

// maxAttachment is the host's limit.
const maxAttachment = 128 << 20

const (
	officeType       = "application/vnd.openxmlformats-officedocument."
	openDocumentType = "application/vnd.oasis.opendocument."
)

// extensions are for attachments whose names have none, since the host goes by them. The
// package mime has few without the system's tables, which a guest cannot read.
var extensions = map[string]string{
	plainType: ".txt", htmlType: ".html", mediatype.Markdown: ".md", mediatype.CSV: ".csv",
	"text/tab-separated-values": ".tsv", "text/calendar": ".ics", "text/vcard": ".vcf", "text/x-vcard": ".vcf",
	"text/css": ".css", "text/xml": ".xml", "application/xml": ".xml", "application/json": ".json",
	"text/rtf": ".rtf", "application/rtf": ".rtf", mediatype.PDF: ".pdf", mediatype.Docx: ".docx",
	officeType + "spreadsheetml.sheet": ".xlsx", officeType + "presentationml.presentation": ".pptx",
	openDocumentType + "text": ".odt", openDocumentType + "spreadsheet": ".ods", openDocumentType + "presentation": ".odp",
	"application/epub+zip": ".epub", "application/x-ipynb+json": ".ipynb", "application/mbox": ".mbox",
	"application/msword": ".doc", "application/vnd.ms-excel": ".xls", "application/zip": ".zip",
	messageType: ".eml", "message/global": ".eml",
}

func (p part) disposition() (string, parameters) {
	return parseParameters(p.header.Get("Content-Disposition"))
}

// rawName returns the part's file name, and its charset if it is in the form of RFC 2231.
func (p part) rawName() (name, charset string) {
	_, params := p.disposition()
	if value, charset := params.extended("filename"); len(value) > 0 {
		return string(value), charset
	}
	if value, charset := p.params.extended("name"); len(value) > 0 && params["filename"] == "" {
		return string(value), charset
	}
	return cmp.Or(params["filename"], p.params["name"]), ""
}

func (p part) isNamed() bool {
	name, _ := p.rawName()
	return name != ""
}

func (m *message) attachmentName(p part) string {
	name, charset := p.rawName()
	if charset != "" {
		name = m.decode([]byte(name), charset)
	}
	name, extension := strings.TrimSpace(m.decodeField(name)), extensions[p.mediaType]
	if len(name) > maxName {
		// The end is kept, since it has the extension.
		name = name[runeStart(name, len(name)-maxName):]
	}
	if extension == ".eml" {
		// Such a name is often the subject, whose slashes and dots mean nothing.
		name = strings.NewReplacer("/", "-", `\`, "-").Replace(name)
		if strings.EqualFold(path.Ext(name), extension) {
			return name
		}
		return cmp.Or(name, "message") + extension
	}
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if own := path.Ext(name); own != "" && !strings.Contains(own, " ") && strings.Trim(own, ".0123456789") != "" {
		return name
	}
	return cmp.Or(name, "attachment") + extension
}

func (m *message) writeAttachment(p part) {
	name, content := m.attachmentName(p), m.content(p, maxAttachment)
	if charset := p.params.token("charset"); needsConversion(name, charset, content) {
		content = m.converted(name, charset, content)
	}
	if len(content) > maxAttachment {
		m.note("its attachment %.100q is over the limit of %d MiB, and is left out", name, maxAttachment>>20)
	} else if len(content) > 0 {
		m.out.Attachment(name, content)
	}
}

// needsConversion is false for files that name their own charsets, and for those that are not
// text, which some programs give a charset all the same.
func needsConversion(name, charset string, content []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".eml", ".mbox", ".rtf":
		return false
	}
	return findEncoding(charset) != unicode.UTF8 && (strings.HasPrefix(charset, "utf-16") || !isBinary(content))
}

// converted returns a text attachment as UTF-8, since the host is not told its charset.
func (m *message) converted(name, charset string, content []byte) []byte {
	if len(content) > maxRewritten {
		m.note("its attachment %.100q is over the limit of %d MiB for converting from %.40s, so some letters may be wrong", name, maxRewritten>>20, charset)
		return content
	}
	text := m.decode(content, charset)
	if text != string(content) && strings.HasPrefix(strings.TrimSpace(text), "<") {
		// The mark overrules the charset that HTML or XML declares, which is no longer true.
		text = byteOrderMark + text
	}
	return []byte(text)
}
