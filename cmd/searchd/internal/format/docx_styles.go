package format

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"
)

// maxStyleChain is the most styles that one inherits from. It also ends a cycle.
const maxStyleChain = 32

// A setting is a property that a style or a run may leave to those before it.
type setting int8

const (
	unset setting = iota
	off
	on
)

func settingOf(isOn bool) setting {
	if isOn {
		return on
	}
	return off
}

// A look is what matters of the formatting of a run.
type look struct{ hidden, raised setting }

// read takes a property of a run.
func (l *look) read(e xml.StartElement) {
	switch value := attribute(e, "val"); e.Name.Local {
	case "vanish":
		l.hidden = settingOf(value != "0" && value != "false" && value != "off")
	case "vertAlign":
		l.raised = settingOf(value == "superscript")
	}
}

type style struct {
	look
	basedOn string
	// level is that of a heading, or titleLevel. It counts only with hasLevel.
	level    int
	hasLevel bool
}

// styles are those of one docx.
type styles struct {
	byID map[string]*style
	// defaults hold for every run, and normal is the id of the style of a paragraph that names none.
	defaults style
	normal   string
}

// visitor finds the heading styles by their names, which stay English where Word translates
// the ids.
func (s *styles) visitor() visitor {
	s.byID = map[string]*style{}
	current := &s.defaults
	return func(token xml.Token) bool {
		switch e, _ := token.(xml.StartElement); e.Name.Local {
		case "rPrChange", "pPrChange":
			return true
		case "style":
			id := attribute(e, "styleId")
			if id == "" || len(id) > maxStyleID || len(s.byID) >= maxDocxItems {
				return true
			}
			current = &style{}
			s.byID[id] = current
			if isDefault := attribute(e, "default"); attribute(e, "type") == "paragraph" && (isDefault == "1" || isDefault == "true") {
				s.normal = id
			}
		default:
			current.read(e)
		}
		return false
	}
}

func (s *style) read(e xml.StartElement) {
	switch value := attribute(e, "val"); e.Name.Local {
	case "name":
		name := strings.ToLower(value)
		if n, ok := strings.CutPrefix(name, "heading "); ok && len(n) == 1 && n >= "1" && n <= "9" {
			s.level, s.hasLevel = int(n[0]-'0'), true
		} else if name == "title" {
			s.level, s.hasLevel = titleLevel, true
		}
	case "basedOn":
		if len(value) <= maxStyleID {
			s.basedOn = value
		}
	case "outlineLvl":
		if s.level != titleLevel {
			s.level, s.hasLevel = outlineLevel(e), true
		}
	default:
		s.look.read(e)
	}
}

// outlineLevel counts from 1, where the file counts from 0 and has 9 for none.
func outlineLevel(e xml.StartElement) int {
	if n, err := strconv.Atoi(attribute(e, "val")); err == nil && n >= 0 && n < 9 {
		return n + 1
	}
	return 0
}

// resolve returns a style with what it inherits. One that is based on the title's, such as a
// subtitle's, is no title.
func (s *styles) resolve(id string) (resolved style) {
	for n := 0; n < maxStyleChain && s.byID[id] != nil; n++ {
		next := s.byID[id]
		resolved.look = look{cmp.Or(resolved.hidden, next.hidden), cmp.Or(resolved.raised, next.raised)}
		if !resolved.hasLevel && (n == 0 || next.level != titleLevel) {
			resolved.level, resolved.hasLevel = next.level, next.hasLevel
		}
		id = next.basedOn
	}
	return resolved
}

// isHidden follows the standard, by which a paragraph's style and a run's each turn hiding over.
func (s *styles) isHidden(paragraph, run, direct look) bool {
	byStyles := (paragraph.hidden == on) != (run.hidden == on)
	if paragraph.hidden == unset && run.hidden == unset {
		byStyles = s.defaults.hidden == on
	}
	return cmp.Or(direct.hidden, settingOf(byStyles)) == on
}
