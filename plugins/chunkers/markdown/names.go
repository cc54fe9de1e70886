package main

import "strings"

// maxNames bounds the memory for each sort of name.
const maxNames = 50_000

// isDefined reports whether the document defines a link or a footnote. The labels are
// found on first use, since most documents need none.
func (r *inliner) isDefined(label string) bool {
	if r.labels == nil {
		r.labels = definedLabels(r.source, r.bodyFrom)
	}
	return len(r.labels) > 0 && r.labels[foldLabel(label)]
}

// isClosed reports whether the document has an end tag for an element.
func (r *inliner) isClosed(name string) bool {
	if r.closed == nil {
		r.closed = closedElements(r.source)
	}
	return r.closed[name]
}

// definedLabels takes a pass of its own, since a definition usually follows its use.
func definedLabels(source string, from int) map[string]bool {
	s := &scanner{inliner: inliner{source: source, labels: map[string]bool{}}}
	if strings.Contains(source, "]:") {
		s.skimming = true
		s.scanFrom(from)
	}
	return s.labels
}

// define records a label while skimming.
func (s *scanner) define(label string) {
	if s.skimming && label != "" && len(s.labels) < maxNames {
		s.labels[foldLabel(label)] = true
	}
}

func closedElements(source string) map[string]bool {
	closed := map[string]bool{}
	for found := true; found && len(closed) < maxNames; {
		if _, source, found = strings.Cut(source, "</"); found {
			closed[strings.ToLower(source[:nameLength(source)])] = true
		}
	}
	return closed
}
