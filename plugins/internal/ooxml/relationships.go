// Package ooxml reads what xlsx and pptx share: the relationships between parts, and the text of drawings.
package ooxml

import (
	"path"

	"searchd/plugins/internal/zipped"
)

// Relationships are the links from one part to others.
type Relationships struct {
	byID   map[string]string
	byType map[string][]string
}

// RelationshipsOf reads those of a part, or for "" those of the whole file.
func RelationshipsOf(a *zipped.Archive, part string) Relationships {
	r := Relationships{map[string]string{}, map[string][]string{}}
	folder, name := path.Split(part)
	list := folder + "_rels/" + name + ".rels"
	if !a.Has(list) {
		return r
	}
	a.Walk(list, func(root zipped.Node) {
		for link := range root.Children() {
			if link.Attr("TargetMode") == "External" {
				continue
			}
			// Only the last word of a type is the same in strict and transitional files.
			kind, target := path.Base(link.Attr("Type")), zipped.Resolve(part, link.Attr("Target"))
			r.byID[link.Attr("Id")] = target
			if a.Has(target) {
				r.byType[kind] = append(r.byType[kind], target)
			}
		}
	})
	return r
}

// ByID returns the part that an r:id names, or "".
func (r Relationships) ByID(id string) string { return r.byID[id] }

// OfType returns the parts that are there and whose type ends in a word such as "styles".
func (r Relationships) OfType(kind string) []string { return r.byType[kind] }

// First returns the first of OfType, or "".
func (r Relationships) First(kind string) string {
	if parts := r.byType[kind]; len(parts) > 0 {
		return parts[0]
	}
	return ""
}
