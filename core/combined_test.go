package core

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/internal/limits"
)

// randomCombination draws every key of a search.
func randomCombination(r *rand.Rand) Query {
	q := randomRanking(r)
	q.Q += oneOf(r, "", "", " kernal", " memorie pag", " qua")
	q.Typos, q.Prefix = r.IntN(3) == 0, r.IntN(3) == 0
	if r.IntN(2) == 0 {
		q.Syntax, q.Q = Web, oneOf(r, "", "+running ", "-cafe ", `"the of" `, `-"of the" `, "mem* ", "title:the ", "+ker* ")+q.Q
	}
	if r.IntN(2) == 0 {
		q.Filter = someFilter(r, 1)
	}
	if r.IntN(3) == 0 {
		q.Sort = &Sort{Field: oneOf(r, "n", "tag", "$at"), Order: oneOf(r, Ascending, Descending)}
	}
	if (q.Filter != nil || q.Sort != nil) && r.IntN(6) == 0 {
		q.Q, q.Vector, q.Space = "", nil, nil
	}
	q.After, q.Before = oneOf(r, nil, nil, nil, new("2025")), oneOf(r, nil, nil, nil, new("2026"))
	q.Fields = oneOf(r, nil, nil, nil, Fields{"kept": true})
	q.Count, q.Facets = r.IntN(2) == 0, oneOf(r, nil, []string{"tag"}, []string{"n", "n2"})
	q.Bare = r.IntN(4) == 0
	if q.Bare {
		q.Include = []Include{IncludeScores, IncludeExplain}
	}
	return q
}

// wholeLeg returns all that one leg finds for a query's words, vector and field
// weights, with no other key. Those keys have oracles of their own.
func (r *fixture) wholeLeg(q Query, mode Mode) (all []scoredChunk) {
	if q.Q == "" {
		return nil
	}
	q.Weights.Lexical, q.Weights.Semantic = nil, nil
	for _, hit := range r.search(Query{
		Q: q.Q, Syntax: q.Syntax, Typos: q.Typos, Prefix: q.Prefix, Vector: q.Vector, Space: q.Space, Weights: q.Weights,
		Mode: mode, Exact: true, Limit: limits.Results, Bare: true, Include: []Include{IncludeScores},
	}) {
		all = append(all, scoredChunk{source: hit.Source, section: hit.Section, score: *cmp.Or(hit.Scores.Lexical, hit.Scores.Semantic)})
	}
	return all
}

func sectionAt(u Upsert, id string) string {
	return cmp.Or(u.Sections[slices.IndexFunc(u.Sections, func(s Section) bool { return s.ID == id })].At, u.At)
}

// sort orders matches by a value, with those that lack it last.
func (n *naiveRanker) sort(sources map[string]Upsert, matches []scoredChunk) []scoredChunk {
	by := cmp.Or(n.Sort, &Sort{Field: "$source"})
	order := func(a, b any) int {
		switch {
		case a == nil || b == nil:
			return map[bool]int{true: 1}[a == nil] - map[bool]int{true: 1}[b == nil]
		case by.Order == Descending:
			return compareValues(b, a)
		}
		return compareValues(a, b)
	}
	value := func(c scoredChunk) any {
		if values, _ := valuesOf(sources[c.source], sectionAt(sources[c.source], c.section), by.Field); len(values) > 0 {
			return slices.MinFunc(values, order)
		}
		return nil
	}
	slices.SortFunc(matches, func(a, b scoredChunk) int {
		c := cmp.Or(order(value(a), value(b)), cmp.Compare(a.source, b.source))
		if c == 0 && n.Group == GroupSource {
			return n.order(a, b)
		}
		return cmp.Or(c, cmp.Compare(a.section, b.section))
	})
	return n.firstOfGroups(matches)
}

func TestAnyCombinationOfKeysEqualsTheirOraclesInTurn(t *testing.T) {
	random, r, live := rand.New(rand.NewPCG(7, 4)), newFixture(t, tempStore(t), Options{}), map[string]Upsert{}
	var q Query
	defer func() {
		if t.Failed() {
			t.Logf("the query: %+v, sort %+v, legs %v", q, q.Sort, q.Weights.legs())
		}
	}()
	ranked, sorted := 0, 0
	for step := range 1500 {
		if step%150 == 0 {
			r.churn(random, live, func(u *Upsert) {
				tagged := taggedUpsert(random)
				u.At, u.Fields = tagged.At, tagged.Fields
				u.Fields["kept"] = random.IntN(4) > 0
				for i := range u.Sections {
					u.Sections[i].At = someTime(random)
				}
			})
		}
		q = randomCombination(random)
		n, legs := naiveRanker{Query: q}, [2][]scoredChunk{r.wholeLeg(q, Lexical), r.wholeLeg(q, Semantic)}
		if q.Q == "" { // every section that has a chunk
			eachChunk(live, func(u Upsert, s Section, _ Chunk) {
				legs[1] = append(legs[1], scoredChunk{source: u.Source, section: s.ID})
			})
			legs[1] = slices.CompactFunc(legs[1], func(a, b scoredChunk) bool { return a.source == b.source && a.section == b.section })
		}
		for i := range legs {
			legs[i] = slices.DeleteFunc(legs[i], func(c scoredChunk) bool {
				u := live[c.source]
				at := sectionAt(u, c.section)
				return !naivePasses(q.Filter, u, at) || q.Fields != nil && u.Fields["kept"] != true ||
					q.After != nil && at < *q.After || q.Before != nil && at >= *q.Before
			})
		}
		runs, matches := n.runs(), slices.Clone(legs[1])
		if runs[0] {
			matches = slices.Clone(legs[0])
		} else if !runs[1] && q.Q != "" {
			matches = nil
		}
		answer, err := r.Search(r.ctx, q)
		r.must(err)

		r.equal(answer.Total != nil, q.Count)
		if q.Count {
			r.equal(*answer.Total, len(matches))
		}
		var counted []naiveMatch
		for _, m := range matches {
			counted = append(counted, naiveMatch{source: m.source})
		}
		r.equal(len(answer.Facets), len(q.Facets))
		for _, name := range q.Facets {
			r.equal(answer.Facets[name], naiveFacet(live, counted, name))
		}

		if q.Sort == nil && q.Q != "" {
			if want := pageOf(n.fuse(legs), q); !n.unsure {
				r.sameRanking(q, answer.Results, want)
				ranked += len(want)
			}
			continue
		}
		if runs[1] && !runs[0] { // the nearest, whatever the offset
			matches = n.firstOfGroups(matches)
			matches = matches[:min(len(matches), cmp.Or(q.Depth, max(100, q.Limit)))]
		}
		var got, want []string
		for _, m := range pageOf(n.sort(live, matches), q) {
			want = append(want, m.source+"#"+m.section)
		}
		for i, hit := range answer.Results {
			got = append(got, hit.Source+"#"+hit.Section)
			r.equal([]any{hit.Rank, hit.Score, hit.Explain.Fusion, hit.Explain.Lexical != nil}, []any{q.Offset + i + 1, 0.0, Fusion(""), runs[0]})
		}
		r.equal(strings.Join(got, " "), strings.Join(want, " "))
		sorted += len(want)
	}
	if ranked < 2000 || sorted < 1000 {
		t.Errorf("only %d ranked and %d sorted hits were compared, which tests little", ranked, sorted)
	}
}
