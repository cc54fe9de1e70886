package main

import (
	"cmp"
	"strconv"
	"strings"

	"searchd/plugins/internal/zipped"
)

const (
	// maxStyles bounds the styles, which all stay in memory, and maxStyleName the bytes of a name that is kept.
	maxStyles, maxStyleName = 200_000, 256
	// maxAncestors bounds a chain of parent styles, which may be a loop.
	maxAncestors = 32
)

// A styleName is unique only with its family, such as "paragraph".
type styleName struct{ family, name string }

// A style holds the properties that bear on the text. What it leaves empty is its parent's.
type style struct {
	parent string
	// level is that of a heading.
	level, display, position string
	title                    bool
}

func (s style) hidden() bool { return s.display == "none" || s.display == "false" }

// raised reads a position such as "super 58%" or "33% 58%".
func (s style) raised() bool {
	return strings.HasPrefix(s.position, "super") || s.position != "" && '1' <= s.position[0] && s.position[0] <= '9'
}

func (s style) headingLevel() int {
	level, _ := strconv.Atoi(s.level)
	return level
}

// walkStyles reads the named styles, and gives visit the master pages.
func (d *document) walkStyles(visit func(masters zipped.Node)) {
	if !d.archive.Has("styles.xml") {
		return
	}
	d.archive.Walk("styles.xml", func(root zipped.Node) {
		for n := range root.Children() {
			if n.Name == "styles" {
				d.readStyles(n)
			} else if n.Name == "master-styles" && visit != nil {
				visit(n)
			}
		}
	})
}

func (d *document) readStyles(list zipped.Node) {
	for n := range list.Children() {
		name := styleName{n.Attr("family"), n.Attr("name")}
		if n.Name != "style" || name.family != "paragraph" && name.family != "text" && name.family != "table" {
			continue
		}
		s := style{parent: n.Attr("parent-style-name"), level: n.Attr("default-outline-level")}
		for properties := range n.Children() {
			if properties.Name == "text-properties" || properties.Name == "table-properties" {
				s.display, s.position = properties.Attr("display"), properties.Attr("text-position")
			}
		}
		if max(len(name.name), len(s.parent), len(s.level)+len(s.display)+len(s.position)) <= maxStyleName {
			d.styles[name] = s
		}
		if len(d.styles) > maxStyles {
			d.archive.OverLimit("it has over %d styles", maxStyles)
		}
	}
}

// styleOf returns an element's style with what that inherits.
func (d *document) styleOf(n zipped.Node, family string) (s style) {
	name, subtitle := n.Attr("style-name"), false
	for i := 0; name != "" && i < maxAncestors; i++ {
		next := d.styles[styleName{family, name}]
		// Some templates derive Subtitle from Title.
		s.title = s.title || name == "Title" && !subtitle
		subtitle = subtitle || name == "Subtitle"
		s.level, s.display, s.position = cmp.Or(s.level, next.level), cmp.Or(s.display, next.display), cmp.Or(s.position, next.position)
		name = next.parent
	}
	return s
}
