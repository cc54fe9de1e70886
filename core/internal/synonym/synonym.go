// Package synonym finds, among the words of a query, those that have equals in a scope's settings.
//
// Synonyms are analysed as any text is, so they are found in every form that has their stems. That
// is done once for each set of groups and each language, by the first search that needs it.
package synonym

import (
	"iter"
	"slices"
	"sync"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
	"searchd/internal/limits"
)

// A Set is groups of equals. It is safe for concurrent use.
type Set struct {
	groups [][]string
	tables sync.Map // from analysis.Rules to func() *table
}

// NewSet keeps the groups, which must not change. It returns nil for none.
func NewSet(groups [][]string) *Set {
	if len(groups) == 0 {
		return nil
	}
	return &Set{groups: groups}
}

// A table is the groups as one analyser reads them.
type table struct {
	groups [][]member
	// byFirst has the members that begin with each term, in the order of the groups.
	byFirst map[string][]place
}

type place struct{ group, member int32 }

// A member is one word or phrase of a group.
type member struct {
	// typed has the terms that a query gives for it, and phrase those that are enough to find it in a text.
	typed  []string
	phrase lexical.Phrase
}

func (s *Set) table(a *analysis.Analyser) *table {
	build, ok := s.tables.Load(a.Rules())
	if !ok {
		build, _ = s.tables.LoadOrStore(a.Rules(), sync.OnceValue(func() *table { return newTable(s.groups, a) }))
	}
	return build.(func() *table)()
}

func newTable(groups [][]string, a *analysis.Analyser) *table {
	t := &table{groups: make([][]member, len(groups)), byFirst: map[string][]place{}}
	var words []analysis.Word
	for g, group := range groups {
		for _, text := range group {
			words = wholeWords(words[:0], a, text)
			m := newMember(words)
			if len(words) > 0 && !slices.ContainsFunc(t.groups[g], func(other member) bool { return slices.Equal(other.typed, m.typed) }) {
				t.byFirst[m.typed[0]] = append(t.byFirst[m.typed[0]], place{int32(g), int32(len(t.groups[g]))})
				t.groups[g] = append(t.groups[g], m)
			}
		}
	}
	return t
}

// wholeWords leaves the subwords out, since another spelling of the same word has others.
func wholeWords(buffer []analysis.Word, a *analysis.Analyser, text string) []analysis.Word {
	return slices.DeleteFunc(a.Words(buffer, text), func(w analysis.Word) bool { return w.Kind == analysis.Subword })
}

func newMember(words []analysis.Word) (m member) {
	for i, word := range words {
		m.typed = append(m.typed, word.Term)
		// A character of a script without spaces need not be looked for beside a pair that holds it.
		holds := func(j int) bool {
			return j >= 0 && j < len(words) && words[j].From <= word.From && word.To <= words[j].To
		}
		if word.Kind != analysis.Gram || !holds(i-1) && !holds(i+1) {
			m.phrase = append(m.phrase, lexical.PhraseTerm{Term: word.Term, Offset: word.Position - words[0].Position})
		}
	}
	return m
}

// An Equal is a word or a phrase that means the same as the terms From up to To of a query.
type Equal struct {
	From, To int
	// Phrase is shared, and must not be changed.
	Phrase lexical.Phrase
	group  int32
}

// Equals yields those of a query's terms, which are all but its subwords. They come in the order of
// the terms and then of the groups, up to limits.SynonymsOfQuery.
func (s *Set) Equals(a *analysis.Analyser, terms []string) iter.Seq[Equal] {
	return func(yield func(Equal) bool) {
		t, left := s.table(a), limits.SynonymsOfQuery
		for from, term := range terms {
			for _, at := range t.byFirst[term] {
				group := t.groups[at.group]
				to := from + len(group[at.member].typed)
				if to > len(terms) || !slices.Equal(terms[from:to], group[at.member].typed) {
					continue
				}
				for i, other := range group {
					if i == int(at.member) {
						continue
					}
					if left--; !yield(Equal{from, to, other.phrase, at.group}) || left == 0 {
						return
					}
				}
			}
		}
	}
}

// Touched returns the few groups from which some analysers find Equals for a text.
func (s *Set) Touched(text string, analysers []*analysis.Analyser) (groups [][]string) {
	var numbers []int32
	for _, a := range analysers {
		for equal := range s.Equals(a, newMember(wholeWords(nil, a, text)).typed) {
			numbers = append(numbers, equal.group)
		}
	}
	slices.Sort(numbers)
	for _, g := range slices.Compact(numbers) {
		groups = append(groups, s.groups[g])
	}
	return groups
}
