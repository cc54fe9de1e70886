package ooxml

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"searchd/plugins/internal/zipped"
)

// Paragraphs returns those of DrawingML that lie anywhere within n and are not blank.
func Paragraphs(a *zipped.Archive, n zipped.Node) (paragraphs []string) {
	for inner := range n.Descendants() {
		switch inner.Name {
		case "Fallback":
			inner.Skip()
		case "p":
			if text := paragraph(a, inner); text != "" {
				paragraphs = append(paragraphs, text)
			}
		}
	}
	return paragraphs
}

func paragraph(a *zipped.Archive, p zipped.Node) string {
	text, raised := a.NewText(), false
	for n := range p.Descendants() {
		switch n.Name {
		case "Fallback", "pPr":
			n.Skip()
		case "fld":
			if raised = false; n.Attr("type") == "slidenum" {
				n.Skip()
			}
		case "r":
			raised = false
		case "rPr":
			baseline := n.Attr("baseline")
			raised = baseline != "" && baseline[0] != '0' && baseline[0] != '-'
		case "t":
			if raised {
				text.WriteRaised(Unescape(n.Text()))
			} else {
				text.Write(Unescape(n.Text()))
			}
		case "br":
			text.Write("\n")
		case "oMath", "e", "num", "den", "sub", "sup", "deg":
			// The terms of an equation are separate words.
			text.Write(" ")
		}
	}
	return strings.TrimSpace(text.String())
}

// escapeSize is that of "_x000D_".
const escapeSize = 7

// Unescape decodes the _xHHHH_ with which Office writes what XML cannot hold. A control character
// that is no line end or tab becomes a space.
func Unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var plain strings.Builder
	for text != "" {
		r, ok := escapeAt(text)
		if !ok {
			plain.WriteByte(text[0])
			text = text[1:]
			continue
		}
		text = text[escapeSize:]
		if low, ok := escapeAt(text); ok && utf16.IsSurrogate(r) {
			r, text = utf16.DecodeRune(r, low), text[escapeSize:]
		}
		if unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' {
			r = ' '
		}
		plain.WriteRune(r)
	}
	return plain.String()
}

func escapeAt(text string) (rune, bool) {
	if len(text) < escapeSize || text[:2] != "_x" || text[escapeSize-1] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(text[2:escapeSize-1], 16, 16)
	return rune(code), err == nil
}
