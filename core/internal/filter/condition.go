package filter

import (
	"slices"
	"sync/atomic"

	"searchd/core/internal/digest"
	"searchd/core/internal/segment"
)

// The subjects that are not fields.
const (
	Source = segment.SubjectSource
	At     = segment.SubjectAt
	Title  = segment.SubjectTitle
)

type kind uint8

const (
	within kind = iota
	all
	some
	not
)

// A Condition is an immutable tree. Every comparison is the same kind of leaf:
// spans of keys whose bytes sort as the values do, which a segment's sorted
// tables answer by binary search.
type Condition struct {
	kind     kind
	operands []*Condition
	// groups has the operands again, by subject, unless the kind is not.
	groups []group
	// subject is a field's name, Source, At or Title.
	subject string
	spans   []span
	// usesAt says that At occurs, so that a source's sections may differ.
	usesAt bool
	// digest is that of Hash, once a cache has needed it.
	digest atomic.Pointer[string]
}

// A span holds the keys in [from, to).
type span struct{ from, to string }

// afterText is above every string of UTF-8.
const afterText = "\xff"

// All holds where each of the operands does.
func All(operands ...*Condition) *Condition { return join(all, operands) }

// Any holds where one of the operands does.
func Any(operands ...*Condition) *Condition { return join(some, operands) }

// Not holds where c does not.
func Not(c *Condition) *Condition { return join(not, []*Condition{c}) }

func join(k kind, operands []*Condition) *Condition {
	if k != not && len(operands) == 1 {
		return operands[0]
	}
	c := &Condition{kind: k, operands: operands, usesAt: slices.ContainsFunc(operands, func(c *Condition) bool { return c.usesAt })}
	if k != not {
		c.groups = groupOperands(k, operands)
	}
	return c
}

// In holds where the subject has one of the values. Here and below, a value is
// a field's scalar, and a string for any other subject.
func In(subject string, values ...any) *Condition {
	spans := make([]span, len(values))
	for i, value := range values {
		key, _ := keyOf(subject, value)
		spans[i] = span{key, key + "\x00"}
	}
	return leaf(subject, spans...)
}

// Above holds where the subject has a greater value of the same kind.
func Above(subject string, value any, orEqual bool) *Condition {
	key, sameKind := keyOf(subject, value)
	if !orEqual {
		key += "\x00"
	}
	return leaf(subject, span{key, sameKind.to})
}

// Below holds where the subject has a lesser value of the same kind.
func Below(subject string, value any, orEqual bool) *Condition {
	key, sameKind := keyOf(subject, value)
	if orEqual {
		key += "\x00"
	}
	return leaf(subject, span{sameKind.from, key})
}

// Prefix holds where the subject has a string that starts so.
func Prefix(subject, prefix string) *Condition {
	key, _ := keyOf(subject, prefix)
	return leaf(subject, span{key, key + afterText})
}

// Exists holds where the subject has a value, be it an empty array.
func Exists(subject string) *Condition {
	if !segment.IsField(subject) {
		return Prefix(subject, "")
	}
	from, _, to := segment.FieldSpan(subject)
	return leaf(subject, span{from, to})
}

func leaf(subject string, spans ...span) *Condition {
	if subject == At || subject == Title { // An empty one is none.
		for i := range spans {
			spans[i].from = max(spans[i].from, "\x00")
		}
	}
	return &Condition{subject: subject, spans: spans, usesAt: subject == At}
}

// keyOf returns a value's key, and the span of all the values of its kind.
func keyOf(subject string, value any) (key string, sameKind span) {
	if !segment.IsField(subject) {
		return value.(string), span{"", afterText}
	}
	sameKind.from, sameKind.to = segment.KindSpan(subject, value)
	return segment.FieldKey(subject, value), sameKind
}

// UsesTitle reports whether Title occurs. A nil Condition has no subject.
func (c *Condition) UsesTitle() bool {
	return c != nil && c.mentions(func(subject string) bool { return subject == Title })
}

func (c *Condition) mentions(wanted func(subject string) bool) bool {
	if c.kind == within {
		return wanted(c.subject)
	}
	return slices.ContainsFunc(c.operands, func(operand *Condition) bool { return operand.mentions(wanted) })
}

// Hash adds all that the condition means.
func (c *Condition) Hash(h *digest.Hasher) {
	h.Number(uint64(c.kind))
	h.Strings(c.subject)
	h.Number(uint64(len(c.spans)))
	for _, s := range c.spans {
		h.Strings(s.from, s.to)
	}
	h.Number(uint64(len(c.operands)))
	for _, operand := range c.operands {
		operand.Hash(h)
	}
}

// Covers is Covered for a source that is in no segment yet.
func (c *Condition) Covers(source *segment.Source) bool {
	if !c.usesAt || len(source.Sections) == 0 {
		return c.holds(source, source.At)
	}
	for i := range source.Sections {
		at := source.Sections[i].At
		if at == "" {
			at = source.At
		}
		if !c.holds(source, at) {
			return false
		}
	}
	return true
}

func (c *Condition) holds(source *segment.Source, at string) bool {
	switch {
	case c.kind == all:
		return !slices.ContainsFunc(c.operands, func(p *Condition) bool { return !p.holds(source, at) })
	case c.kind == some:
		return slices.ContainsFunc(c.operands, func(p *Condition) bool { return p.holds(source, at) })
	case c.kind == not:
		return !c.operands[0].holds(source, at)
	case c.subject == Source:
		return c.spansHave(source.ID)
	case c.subject == At:
		return c.spansHave(at)
	case c.subject == Title:
		return c.spansHave(source.Title)
	}
	has := func(value any) bool { return c.spansHave(segment.FieldKey(c.subject, value)) }
	value, ok := source.Fields[c.subject]
	items, _ := value.([]any)
	return ok && (has(value) || slices.ContainsFunc(items, has))
}

func (c *Condition) spansHave(key string) bool {
	return slices.ContainsFunc(c.spans, func(s span) bool { return s.from <= key && key < s.to })
}
