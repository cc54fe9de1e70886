package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// blockBytes is the most that the marks of a heading and the blank line after it take.
const blockBytes = len("###### \n\n")

// A group is the state that a brace saves and restores.
type group struct {
	destination destination
	// story takes the text. If it is nil, the text is dropped.
	story *story
	character
	paragraph
	// fallback is the number of characters that follow each \u.
	fallback int
}

// character is the formatting that \plain resets.
type character struct {
	font, doubleByteFont         int64
	doubleByte                   bool
	hidden, deleted, superscript bool
}

// paragraph is the formatting that \pard resets.
type paragraph struct {
	style int64
	// level is 1 for the outermost heading, bodyLevel for body text, and 0 to go by the style.
	level   int
	inTable bool
}

// A parser follows the groups and controls of one file.
type parser struct {
	scanner
	group
	outer []group
	fonts fontTable
	// styleLevels has the levels of the styles for headings.
	styleLevels map[int64]int
	body, title *story
	notes       []string

	// pending are bytes that wait to be decoded, since a character may take two.
	pending []byte
	// highSurrogate waits for its other half.
	highSurrogate rune
	// rawUTF8 is set if bytes beyond ASCII are UTF-8, as scripts write them.
	rawUTF8 bool
	// starred is set just after \*, which says to skip a destination that is not known.
	starred   bool
	textBytes int
}

func newParser(data []byte, emit func(block)) *parser {
	p := &parser{scanner: scanner{data: data}, fonts: newFontTable(), styleLevels: map[int64]int{}, title: &story{}, rawUTF8: utf8.Valid(data)}
	p.body = &story{emit: func(b block) {
		if p.textBytes += blockBytes; p.textBytes <= maxText {
			emit(b)
		}
	}}
	p.group = group{destination: shownText, story: p.body, fallback: 1, character: plainCharacter}
	return p
}

func (p *parser) parse() error {
	for p.scan(); p.kind != endOfFile; p.scan() {
		if err := p.take(); err != nil {
			return err
		}
		if p.textBytes > maxText {
			return errTooLong
		}
	}
	if len(p.outer) > 0 {
		return errCutShort
	}
	p.flush()
	if p.body.end(); p.textBytes > maxText {
		return errTooLong
	}
	return nil
}

func (p *parser) take() error {
	switch {
	case p.kind == literal && p.rawUTF8 && !isASCII(p.text):
		p.flush()
		p.write(string(p.text[:min(len(p.text), maxText+1)]))
	case p.kind == literal, p.kind == escaped:
		if p.pending = append(p.pending, p.text[:min(len(p.text), maxText+1)]...); len(p.pending) > maxText {
			p.flush()
		}
	case p.kind == control:
		p.flush()
		p.takeControl()
	case p.kind == groupEnd:
		p.flush()
		p.endGroup()
	case len(p.outer) == maxDepth:
		return errTooDeep
	default:
		p.flush()
		p.outer = append(p.outer, p.group)
	}
	return nil
}

func (p *parser) endGroup() {
	if len(p.outer) == 0 {
		return
	}
	ended := p.group
	p.group, p.outer = p.outer[len(p.outer)-1], p.outer[:len(p.outer)-1]
	p.leave(ended)
	if len(p.outer) > 0 {
		return
	}
	// A brace too many ends the document early, and files are sometimes joined end to end.
	rest := bytes.TrimLeft(p.data[p.at:], "\x00\x1a \t\r\n}")
	p.at = len(p.data) - len(rest)
	if len(rest) > 0 && rest[0] != '{' && rest[0] != '\\' {
		p.note("it has text after the brace that ends it, so it may be damaged; that text is left out")
		p.at = len(p.data)
	}
}

func (p *parser) takeControl() {
	starred := p.starred
	p.starred = string(p.text) == "*"
	if p.starred || p.enter() {
		return
	}
	if starred {
		p.skipGroup()
		return
	}
	if !p.format() && !p.fonts.takeControl(&p.token, p.destination == fontDefinitions) {
		p.insert()
	}
}

// format takes a control that changes the group's formatting, and reports whether it was one.
func (p *parser) format() bool {
	switch string(p.text) {
	case "plain":
		p.character = plainCharacter
	case "f":
		p.font = p.number
		fallthrough
	case "af":
		if p.doubleByte {
			p.doubleByteFont = p.number
		}
		return p.destination != fontDefinitions
	case "dbch", "loch", "hich":
		p.doubleByte = p.text[0] == 'd'
	case "v":
		p.hidden = p.isOn()
	case "deleted", "mvfrom":
		p.deleted = p.isOn()
	case "super", "up":
		p.superscript = p.isOn()
	case "nosupersub", "sub":
		p.superscript = false
	case "uc":
		p.fallback = int(max(p.number, 0))
	case "pard":
		p.paragraph = paragraph{}
	case "s":
		p.style = p.number
	case "outlinelevel":
		p.level = int(min(max(p.number, 0)+1, bodyLevel))
	case "intbl":
		p.inTable = true
	default:
		return false
	}
	return true
}

var specialCharacters = map[string]string{
	"tab": "\t", "ptablnone": "\t", "line": "\n", "lbr": "\n", "~": " ", "_": "-", "emspace": " ", "enspace": " ", "qmspace": " ",
	"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
	"zwj": "\u200d", "zwnj": "\u200c",
}

// insert takes a control that stands for a character or a break, and ignores any other.
func (p *parser) insert() {
	if p.story == nil {
		return
	}
	switch string(p.text) {
	case "u":
		p.writeCodeUnit(p.number)
		p.skipFallback(p.fallback)
	case "par", "\n", "\r", "sect", "page", "column":
		p.story.endParagraph(p.inTable)
	case "cell", "nestcell":
		p.story.endCell()
	case "row", "nestrow":
		p.story.endRow()
	case "chftn":
		p.story.keepMark()
	default:
		if text, ok := specialCharacters[string(p.text)]; ok {
			p.write(text)
		}
	}
}

func (p *parser) writeCodeUnit(number int64) {
	if number < 0 {
		number += 1 << 16
	}
	r, high := rune(min(number, utf8.MaxRune+1)), p.highSurrogate
	p.highSurrogate = 0
	switch {
	case r >= 0xd800 && r < 0xdc00:
		p.highSurrogate = r
	case utf16.IsSurrogate(r):
		p.write(string(utf16.DecodeRune(high, r)))
	case r >= symbolArea && r < symbolArea+256:
		p.write(p.currentFont().symbols([]byte{byte(r)}))
	default:
		p.write(string(r))
	}
}

// flush decodes the pending bytes, before anything can change their font.
func (p *parser) flush() {
	if len(p.pending) == 0 {
		return
	}
	switch f := p.currentFont(); {
	case p.destination == fontDefinitions:
		p.fonts.name(p.pending)
	case p.story == nil:
	case f.codePage == symbolCodePage:
		p.write(f.symbols(p.pending))
	case isASCII(p.pending):
		p.write(string(p.pending))
	default:
		text, known := decode(p.pending, f.codePage)
		if !known {
			p.note(fmt.Sprintf("its code page %d is unknown, so some letters may be wrong; save it again, or as .docx", f.codePage))
		} else if strings.ContainsRune(text, utf8.RuneError) {
			p.note(fmt.Sprintf("some of its text is not in its code page %d, so some letters are lost", f.codePage))
		}
		p.write(text)
	}
	p.pending = p.pending[:0]
}

func (p *parser) currentFont() font {
	if p.doubleByte && p.doubleByteFont != defaultFont {
		return p.fonts.find(p.doubleByteFont)
	}
	return p.fonts.find(p.font)
}

func (p *parser) write(text string) {
	if p.story == nil || p.hidden && p.destination != styleDefinition || p.deleted {
		return
	}
	level := p.level
	if level == 0 {
		level = p.styleLevels[p.style]
	}
	p.textBytes += p.story.write(text, format{level % bodyLevel, p.inTable, p.superscript})
}

func (p *parser) note(line string) {
	const maxNotes = 8
	if len(p.notes) < maxNotes && !slices.Contains(p.notes, line) {
		p.notes = append(p.notes, line)
	}
}

func isASCII(data []byte) bool {
	for _, c := range data {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
