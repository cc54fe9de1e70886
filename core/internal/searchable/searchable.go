// Package searchable owns the numbers under which the strings of a source's fields are indexed
// as words. Each is a field of BM25F, after title, heading, context and body.
//
// A file's name and folder have the first two in every scope. The others go by their place among
// the ref's pins, so a change of their names takes a reindex, and one of their weights does not.
package searchable

import (
	"maps"
	"slices"

	"searchd/core/internal/postings"
	"searchd/internal/limits"
)

// Others stands for every field that is not named, but for a file's type and time.
const Others = "*"

// A Field is one that a ref has pinned, with the weight that it has unless the settings give one.
type Field struct {
	Name   string
	Weight float64
}

// ofFiles need no pins.
var ofFiles = Fields{{limits.FileName, 3}, {limits.FileFolder, 1}}

// FirstPinned is the number of a ref's first Field.
const FirstPinned = postings.Fields - limits.Searchable

// Fields are in the order of their names, and never changed.
type Fields []Field

// Pin returns the Fields for some weights, of which there are at most limits.Searchable.
func Pin(weights map[string]float64) (fields Fields) {
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if ofFiles.index(name) < 0 {
			fields = append(fields, Field{name, weights[name]})
		}
	}
	return fields
}

func (fields Fields) index(name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// SameNames reports whether both give every field the same number.
func (fields Fields) SameNames(others Fields) bool {
	return slices.EqualFunc(fields, others, func(a, b Field) bool { return a.Name == b.Name })
}

// All yields the number of each field that has one of its own.
func (fields Fields) All(yield func(int, Field) bool) {
	for i, f := range ofFiles {
		if !yield(postings.BaseFields+i, f) {
			return
		}
	}
	for i, f := range fields {
		if !yield(FirstPinned+i, f) {
			return
		}
	}
}

// Own returns the number that a field has to itself, or -1.
func (fields Fields) Own(name string) int {
	for number, f := range fields.All {
		if f.Name == name {
			return number
		}
	}
	return -1
}

// Number returns that under which a field's strings are indexed, or -1 if they are not.
func (fields Fields) Number(name string) int {
	if number := fields.Own(name); number >= 0 || slices.Contains(limits.FileFields, name) {
		return number
	}
	return fields.Own(Others)
}

// Weigh sets the weights of all but the base fields. Those that named has win over the pinned ones.
func (fields Fields) Weigh(weights *[postings.Fields]float64, named map[string]float64) {
	for number, f := range fields.All {
		weights[number] = f.Weight
		if weight, ok := named[f.Name]; ok {
			weights[number] = weight
		}
	}
}

// Weights returns the pinned ones by name, or nil if there are none.
func (fields Fields) Weights() (weights map[string]float64) {
	for _, f := range fields {
		if weights == nil {
			weights = map[string]float64{}
		}
		weights[f.Name] = f.Weight
	}
	return weights
}
