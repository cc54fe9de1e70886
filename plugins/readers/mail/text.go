package main

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxText is the host's limit on a document.
const maxText = 32 << 20

// A text is that of one part.
type text struct {
	content string
	isHTML  bool
}

// showsWords is false for the empty page that some programs send with nothing but an attachment.
func (t text) showsWords() bool {
	if !t.isHTML {
		return true
	}
	for rest := t.content; ; {
		shown, tag, found := strings.Cut(rest, "<")
		if strings.TrimSpace(strings.ReplaceAll(shown, "&nbsp;", "")) != "" {
			return true
		}
		if !found {
			return false
		}
		switch start := strings.ToLower(tag[:min(len(tag), len("style"))]); {
		case strings.HasPrefix(start, "!--"):
			_, rest, _ = strings.Cut(tag, "-->")
			continue
		case start == "style", start == "title":
			_, tag, _ = strings.Cut(tag, "</")
		}
		_, rest, _ = strings.Cut(tag, ">")
	}
}

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "")
	escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;")
	// The chunker keeps nothing outside a page's main element, which would lose the other parts.
	withoutMain = strings.NewReplacer("<main", "<div", "</main", "</div", `role="main"`, "", "role='main'", "", "role=main", "")
)

// closeHTML ends whatever a part left open that would hide the parts after it.
const closeHTML = "<!-- --></style></script></title></textarea></body></html>\n"

// addText decodes a part of the body, and keeps it unless it is blank.
func (m *message) addText(p part) {
	if m.textBytes > maxText {
		return
	}
	data := m.content(p, maxText)
	if len(data) > maxText {
		data = data[:runeStart(data, maxText)]
		// Decoding may bring it under the limit, but it was cut all the same.
		m.textBytes += maxText + 1
	}
	t := text{m.decode(data, charsetOf(p, data)), p.mediaType == htmlType}
	if strings.Contains(t.content, "\r") || strings.Contains(t.content, "\x00") {
		t.content = lineEnds.Replace(t.content)
	}
	if !t.isHTML {
		t.content = m.withoutCiphertext(t.content)
	}
	if p.params.token("format") == "flowed" {
		t.content = unflow(t.content, p.params.token("delsp") == "yes")
	}
	if t.content = strings.TrimRight(t.content, " \t\n"); strings.TrimSpace(t.content) != "" {
		m.texts, m.textBytes = append(m.texts, t), m.textBytes+len(t.content)
	}
}

func charsetOf(p part, data []byte) string {
	charset := p.params.token("charset")
	if p.mediaType == htmlType && (charset == "" || charset == "us-ascii" || charset == "utf-8") && !utf8.Valid(data) {
		return metaCharset(data)
	}
	return charset
}

// withoutCiphertext removes the blocks of PGP that stand in a plain text.
func (m *message) withoutCiphertext(content string) string {
	const begin, end = "-----BEGIN PGP MESSAGE-----\n", "-----END PGP MESSAGE-----"
	if !strings.Contains(content, begin) {
		return content
	}
	var out strings.Builder
	for {
		before, block, _ := strings.Cut(content, begin)
		_, after, closed := strings.Cut(block, end)
		if !closed {
			return out.String() + content
		}
		m.noteEncrypted()
		out.WriteString(before)
		content = after
	}
}

// unflow joins the lines of format=flowed (RFC 3676), where a space at the end of a line means
// that the next goes on with it, if that is quoted as deeply.
func unflow(content string, deleteSpace bool) string {
	var out strings.Builder
	out.Grow(len(content))
	flowing, lastDepth := false, 0
	for line := range strings.SplitSeq(content, "\n") {
		words := strings.TrimLeft(line, ">")
		depth := len(line) - len(words)
		words = strings.TrimPrefix(words, " ")
		isSignature := words == "-- "
		if !flowing || depth != lastDepth || isSignature {
			if out.Len() > 0 {
				out.WriteByte('\n')
			}
			if depth > 0 {
				out.WriteString(line[:depth] + " ")
			}
		}
		flowing, lastDepth = strings.HasSuffix(words, " ") && !isSignature, depth
		if flowing && deleteSpace {
			words = words[:len(words)-1]
		}
		out.WriteString(words)
	}
	return out.String()
}

// writeTexts joins them as HTML if any is that, and as plain text otherwise.
func (m *message) writeTexts() {
	anyHTML := slices.ContainsFunc(m.texts, func(t text) bool { return t.isHTML })
	if anyHTML {
		m.out.SetMediaType(htmlType)
	}
	room := maxText
	for i, t := range m.texts {
		content := t.content
		switch {
		case t.isHTML && len(m.texts) > 1:
			content = withoutMain.Replace(content) + closeHTML
		case anyHTML && !t.isHTML:
			content = "<pre>" + escapeHTML.Replace(content) + "</pre>\n"
		case i > 0:
			content = "\n\n" + content
		}
		m.out.Text(cutTo(content, room))
		if room -= len(content); room < 0 {
			break
		}
	}
	if room < 0 || m.textBytes > maxText {
		m.note("its text is over the limit of %d MiB, and the rest of it is left out", maxText>>20)
	}
}

// cutTo returns at most limit bytes of s, in whole characters.
func cutTo(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:runeStart(s, limit)]
}

// runeStart returns the start of the UTF-8 character that s[at] is in.
func runeStart[Text string | []byte](s Text, at int) int {
	for back := 1; back < utf8.UTFMax && at > 0 && !utf8.RuneStart(s[at]); back++ {
		at--
	}
	return at
}
