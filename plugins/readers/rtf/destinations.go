package main

import (
	"bytes"
	"strconv"
	"strings"
)

// A destination says what a group's text is for.
type destination int

const (
	shownText destination = iota
	// An aside is a footnote or a text box.
	aside
	fontDefinitions
	styleDefinition
	fieldInstruction
	// An equation's parts are groups, which would run together without a space after each.
	equation
)

const (
	// bodyLevel is the outline level of a paragraph that is no heading.
	bodyLevel = 10
	// maxDefinitions bounds the memory for fonts, and for styles.
	maxDefinitions = 1 << 16
)

// enter takes a control that starts a destination, and reports whether it was one.
func (p *parser) enter() bool {
	switch string(p.text) {
	case "colortbl", "listtable", "listoverridetable", "revtbl", "rsidtbl", "filetbl", "generator", "pn", "pnseclvl",
		"pict", "nonshppict", "mmathPict", "NeXTGraphic", "objdata", "objclass", "sp", "shprslt", "nonesttables",
		"header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf",
		"ftnsep", "ftnsepc", "ftncn", "aftnsep", "aftnsepc", "aftncn",
		"xe", "tc", "tcn", "bkmkstart", "bkmkend", "annotation", "template", "private", "txe", "rxe":
		p.skipGroup()
	case "fonttbl":
		p.destination, p.story = fontDefinitions, nil
	case "stylesheet":
		p.destination, p.story = styleDefinition, &story{}
	case "info":
		p.story = nil
	case "title":
		p.story = p.title
	case "footnote":
		if p.story != nil {
			p.story.dropMark()
		}
		p.enterAside()
	case "shptxt", "dptxbxtext":
		p.enterAside()
	case "fldinst":
		p.destination, p.story = fieldInstruction, &story{}
	case "upr":
		// The first group within is the same text for programs without Unicode.
		if p.scan(); p.kind == groupStart {
			p.skipGroup()
			p.scan()
		}
	case "moMath", "moMathPara":
		p.destination = equation
	case "ud", "shpinst", "do", "nesttableprops", "listtext", "pntext", "fldrslt":
	default:
		if p.destination != equation || !bytes.HasSuffix(p.text, []byte("Pr")) {
			return false
		}
		p.skipGroup()
	}
	return true
}

func (p *parser) enterAside() {
	if host := p.story; host != nil {
		p.destination, p.story, p.paragraph, p.superscript = aside, &story{emit: host.postpone}, paragraph{}, false
	}
}

// leave finishes what a group that has just ended began.
func (p *parser) leave(ended group) {
	switch {
	case ended.destination == styleDefinition && ended.story != nil:
		p.defineStyle(ended.paragraph, ended.story.String())
		*ended.story = story{}
	case ended.destination == equation:
		p.write(" ")
	case ended.story == p.story || ended.story == nil:
	case ended.destination == aside:
		ended.story.end()
	case ended.destination == fieldInstruction:
		p.write(rubyBase(ended.story.String()))
	}
}

// defineStyle goes by the English name, which files have in every language, if there is no level.
func (p *parser) defineStyle(style paragraph, name string) {
	name, _, _ = strings.Cut(strings.ToLower(name), ";")
	name, _, _ = strings.Cut(name, ",")
	if number, ok := strings.CutPrefix(name, "heading "); ok && style.level == 0 {
		style.level, _ = strconv.Atoi(number)
	}
	if style.level > 0 && style.level < bodyLevel && style.style != 0 && len(p.styleLevels) < maxDefinitions {
		p.styleLevels[style.style] = style.level
	}
}

// rubyBase returns the word that has a reading above it, which is saved only in a field's
// instruction, as `EQ \o\ad(\s\up 9(reading),word)`. For any other instruction it returns "".
func rubyBase(instruction string) string {
	_, rest, _ := strings.Cut(instruction, `\s\up`)
	_, base, _ := strings.Cut(rest, ")")
	if !strings.HasPrefix(instruction, "EQ") {
		return ""
	}
	return strings.TrimSuffix(strings.TrimLeft(base, ",;"), ")")
}
