package main

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxDepth = 32
	maxParts = 10_000

	plainType = "text/plain"
	htmlType  = "text/html"
)

// A message is one that is being read.
type message struct {
	*reader
	id string
	// envelope is the line before the header in a mailbox, which then has quoted ">From " lines.
	envelope string
	root     part

	parts       int
	texts       []text
	textBytes   int
	attachments []part
	// charset is the first that a text declares. It is the best guess for a header that has none.
	charset string
}

func (r *reader) openMessage(s span) *message {
	m := &message{reader: r}
	if r.file.startsMessage(s) {
		m.envelope, s = r.file.line(s), r.file.trimLineEnd(r.file.afterLine(s))
	}
	m.root = r.file.openPart(s, plainType)
	return m
}

func (m *message) isMail() bool { return m.root.header.Len() > 0 }

func (m *message) note(format string, args ...any) { m.notes.add(m.id, format, args...) }

// write hands over the message as a document.
func (m *message) write(id string) {
	m.id = id
	m.walk(m.root, 0, true)
	m.out.Document(id)
	summary := m.writeHeader()
	if !slices.ContainsFunc(m.texts, text.showsWords) {
		// Only chunks are found, so a message without words needs one.
		m.texts = slices.Insert(m.texts, 0, text{content: summary})
	}
	m.writeTexts()
	for _, p := range m.attachments {
		m.writeAttachment(p)
	}
}

// walk gathers the attachments under p, and its texts if they are wanted.
func (m *message) walk(p part, depth int, wantText bool) {
	if p.overlong {
		m.note("a header is over the limit of %d MiB, and the rest of it is left out", maxHeader>>20)
	}
	switch {
	case isSealed(p) && p.params.token("smime-type") == "signed-data":
		m.note("its text is wrapped in an S/MIME signature, so only its headers are indexed")
	case isSealed(p):
		m.noteEncrypted()
	case strings.HasPrefix(p.mediaType, "multipart/"):
		m.walkMultipart(p, depth+1, wantText)
	case isBody(p):
		m.charset = cmp.Or(m.charset, p.params.token("charset"))
		if wantText {
			m.addText(p)
		}
	case !isDecoration(p):
		m.attachments = append(m.attachments, p)
	}
}

func (m *message) noteEncrypted() {
	m.note("it is encrypted, so what is encrypted is not indexed; its headers are")
}

func (m *message) walkMultipart(p part, depth int, wantText bool) {
	if depth > maxDepth {
		m.note("its parts nest deeper than the limit of %d, and those are left out", maxDepth)
		return
	}
	spans := m.children(p)
	if spans == nil && wantText && m.file.trimEnd(p.body).size() > 0 {
		m.note("the boundary between its parts is missing, so they are read as one text")
		m.addText(p)
	}
	if len(spans) > maxParts-m.parts {
		m.note("it has more parts than the limit of %d, and the rest are left out", maxParts)
		spans = spans[:maxParts-m.parts]
	}
	m.parts += len(spans)

	defaultType := plainType
	if p.mediaType == "multipart/digest" {
		defaultType = messageType
	}
	children := make([]part, len(spans))
	for i, s := range spans {
		children[i] = m.file.openPart(s, defaultType)
	}
	alternative, before := p.mediaType == "multipart/alternative", len(m.texts)
	if alternative {
		slices.SortStableFunc(children, func(a, b part) int { return preference(a) - preference(b) })
	}
	// An alternative that is not wanted may still be the only one to have the attachments.
	for _, child := range children {
		m.walk(child, depth, wantText && (!alternative || len(m.texts) == before))
	}
}

// preference is lowest for the best of alternatives.
func preference(p part) int {
	switch {
	case p.mediaType == plainType:
		return 0
	case p.mediaType == htmlType, strings.HasPrefix(p.mediaType, "multipart/"):
		return 1
	}
	return 2
}

// isSealed recognises PGP/MIME and S/MIME.
func isSealed(p part) bool {
	return p.mediaType == "multipart/encrypted" || strings.HasSuffix(p.mediaType, "pkcs7-mime")
}

// isBody reports whether a mail program shows the part as the message's text.
func isBody(p part) bool {
	if disposition, _ := p.disposition(); disposition == "attachment" || p.isNamed() {
		return false
	}
	switch p.mediaType {
	case plainType, htmlType, "message/delivery-status", "message/disposition-notification":
		return true
	}
	return strings.HasPrefix(p.mediaType, "text/") && extensions[p.mediaType] == ""
}

// isDecoration recognises signatures, and the pictures and styles that are part of the layout.
func isDecoration(p part) bool {
	if strings.HasSuffix(p.mediaType, "-signature") || p.mediaType == "application/applefile" {
		return true
	}
	if !strings.HasPrefix(p.mediaType, "image/") && p.mediaType != "text/css" {
		return false
	}
	disposition, _ := p.disposition()
	return !p.isNamed() || disposition == "inline" || disposition == "" && p.header.Has("Content-Id")
}
