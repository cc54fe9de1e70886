package core

import "searchd/core/internal/query"

// HitMarks are the [from, to) byte ranges of the query's words in a Hit's title, heading and searchable
// fields, as Highlights are in its snippet. They are in order, and never overlap.
type HitMarks struct {
	Title   [][2]int   `json:"title"`
	Heading [][2]int   `json:"heading"`
	Fields  FieldMarks `json:"fields"`
}

// FieldMarks has the searchable fields that hold any of the query's words, by their own names.
type FieldMarks map[string]ValueMarks

// ValueMarks has one of its members set, and in JSON is that member.
type ValueMarks struct {
	// Ranges are those in a string.
	Ranges [][2]int
	// Items has the ranges in each item of an array.
	Items [][][2]int
}

func marksOf(found *query.Marks) *HitMarks {
	if found == nil {
		return nil
	}
	marks := &HitMarks{Title: found.Title, Heading: found.Heading, Fields: make(FieldMarks, len(found.Fields))}
	for name, value := range found.Fields {
		marks.Fields[name] = ValueMarks(value)
	}
	return marks
}
