package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/internal/limits"
)

const (
	// jointAttempts is how often a joint search starts before it gives way to writes.
	jointAttempts = 4
)

// A JointQuery is one search of several scopes.
type JointQuery struct {
	// Scopes names each scope once. The first one's Settings give the parameters of BM25F.
	Scopes []string `json:"scopes" check:"required" schema:"minItems=1,maxItems=JointScopes,items.is=ScopeName"`
	Query
}

// A JointAnswer is the result of a JointQuery. Its parts are those of an Answer,
// and each hit names its scope.
type JointAnswer struct {
	Results []Hit              `json:"results"`
	Total   *int               `json:"total,omitzero" doc:"The number of sections that match."`
	Facets  map[string][]Facet `json:"facets,omitzero"`
	// Scopes is in the order of the query's.
	Scopes []Searched `json:"scopes"`
	TookUS int64      `json:"took_us"`
}

// Searched names the state of one scope that a JointAnswer comes from.
type Searched struct {
	Scope string `json:"scope"`
	// Version is 0 for a scope that does not exist.
	Version uint64 `json:"version"`
	// IndexedThrough and Mark are as in an Answer.
	IndexedThrough *uint64 `json:"indexed_through,omitzero"`
	Mark           Mark    `json:"-"`
}

// Search returns the best sections of several scopes, ranked as one scope would
// rank them that held all their sources. Ties go by source, section and scope. It
// sees one committed state of each scope's main, and fails if any scope does.
//
// To be searched by words the scopes must have one language, and to be searched
// by meaning one space and, unless the query has a Vector, one embedder.
func (e *Engine) Search(ctx context.Context, q JointQuery) (JointAnswer, error) {
	where, err := q.checkJoint()
	if err != nil {
		return JointAnswer{}, err
	}
	return persevere(func() (JointAnswer, error) { return e.newJoint(q, where).search(ctx) })
}

// persevere makes the attempts of a joint search, and times them.
func persevere(search func() (JointAnswer, error)) (JointAnswer, error) {
	start := time.Now()
	for attempt := 1; ; attempt++ {
		answer, err := search()
		again, ok := errors.AsType[startAgain](err)
		switch {
		case err == nil:
			answer.TookUS = time.Since(start).Microseconds()
			return answer, nil
		case !ok:
			return JointAnswer{}, err
		case attempt == jointAttempts:
			return JointAnswer{}, again.error
		}
	}
}

// checkJoint finds every broken limit and form, and fills in the defaults.
func (q *JointQuery) checkJoint() (conditions, error) {
	if err := q.CheckScopes(); err != nil {
		return conditions{}, err
	}
	if q.MinVersion > 0 {
		return conditions{}, invalid("min_version", "is a version of one scope: leave it out, or search that scope alone")
	}
	if q.MinPosition > 0 {
		return conditions{}, invalid("min_position", "is a place in one scope's journal: leave it out, or search that scope alone")
	}
	if err := q.check(); err != nil {
		return conditions{}, err
	}
	return q.checkSelection()
}

// CheckScopes makes Engine.Search's check of the names in Scopes, for a caller that
// uses them first.
func (q *JointQuery) CheckScopes() error {
	if n := len(q.Scopes); n < 1 || n > limits.JointScopes {
		return invalid("scopes", "has %d names; it must have 1 to %d", n, limits.JointScopes)
	}
	seen := make(map[string]bool, len(q.Scopes))
	for i, name := range q.Scopes {
		if err := checkScopeName(fmt.Sprintf("scopes[%d]", i), name); err != nil {
			return err
		}
		if seen[name] {
			return invalid(fmt.Sprintf("scopes[%d]", i), "names %q again; give each scope once", name)
		}
		seen[name] = true
	}
	return nil
}

// A joint is one attempt at a JointQuery.
type joint struct {
	q        Query
	where    conditions
	settings Settings
	members  []*member

	// The steps set these for the later ones.
	// A semantic search can span languages, whose words do not add up.
	censuses   map[wording]*query.Census
	statistics *query.Statistics
	vector     Vector

	mu     sync.Mutex
	merger *query.Merger
}

func (j *joint) search(ctx context.Context) (JointAnswer, error) {
	defer j.release()
	if err := visitAll(ctx, j.members, j.survey); err != nil {
		return JointAnswer{}, err
	}
	embedder, err := j.settle()
	if err == nil && embedder != nil {
		err = embedder.visit(ctx, j.embed)
	}
	if err != nil {
		return JointAnswer{}, err
	}
	if err := visitAll(ctx, j.existing(), j.rank); err != nil {
		return JointAnswer{}, err
	}
	return j.answer(ctx)
}

// request is the search of one snapshot, as far as the steps so far have settled it.
func (j *joint) request(m *member, snap *snapshot) *query.Request {
	settings := j.settings
	settings.Effort = m.settings().Effort
	r := j.q.plan(snap, settings)
	j.q.planSelection(&r, j.where)
	r.Joint, r.Vector = j.statistics, j.vector
	r.Depth = j.q.depth(&r)
	return &r
}

// survey adds a scope's words to the census.
func (j *joint) survey(ctx context.Context, m *member, snap *snapshot) error {
	if err := m.admit(snap, &j.q); err != nil {
		return err
	}
	census, err := query.Survey(ctx, j.request(m, snap))
	if err != nil {
		return err
	}
	return j.count(m.pins.wording, census)
}

func (j *joint) count(w wording, census query.Census) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.censuses[w] = cmp.Or(j.censuses[w], new(query.Census))
	return foreign(j.censuses[w].Add(census))
}

// settle follows the survey. It finds the joint statistics, and returns the scope to
// ask for the semantic leg's vector, or nil if that leg does not run.
func (j *joint) settle() (*member, error) {
	members, q := j.existing(), &j.q
	switch {
	case len(members) == 0:
		return nil, nil
	case len(j.censuses) == 1:
		j.statistics = j.censuses[members[0].pins.wording].Statistics()
	case q.readsTerms():
		return nil, differInWording(members)
	}
	if q.Mode == Lexical || or(q.Weights.Semantic, 1) == 0 || !q.planSelection(&query.Request{Lexical: q.byWords()}, conditions{}) {
		return nil, nil
	}
	if err := differInSpace(members, q); err != nil || q.Mode == Hybrid && q.Vector == nil && members[0].pins.embedder == "" {
		return nil, err
	}
	return members[0], nil
}

// embed finds the semantic leg's vector, once for all the scopes.
func (j *joint) embed(ctx context.Context, m *member, snap *snapshot) (err error) {
	j.vector, err = m.queryVector(ctx, snap, &j.q)
	return err
}

// rank merges a scope's legs into the others'. If its snapshot is not kept, it
// reads now what the page may come to need.
func (j *joint) rank(ctx context.Context, m *member, snap *snapshot) error {
	if j.vector != nil && j.q.Vector == nil {
		if _, err := m.embedder(ctx, snap); err != nil {
			return err
		}
	}
	request := j.request(m, snap)
	ranking, err := query.Rank(ctx, request)
	if errors.Is(err, query.ErrOutdated) {
		return m.changed()
	} else if err != nil {
		return foreign(err)
	}
	m.searched = Searched{Scope: m.name, Version: snap.version}
	m.searched.Mark, m.searched.IndexedThrough = snap.mark()
	j.mu.Lock()
	if j.merger == nil {
		j.merger = query.NewMerger(*request)
	}
	picks := j.merger.Add(m.name, ranking)
	j.mu.Unlock()
	if m.keeps || len(picks) == 0 {
		return nil
	}
	return j.fetch(ctx, m, snap, picks)
}

func (j *joint) fetch(ctx context.Context, m *member, snap *snapshot, picks []*query.Pick) error {
	return query.Fetch(ctx, j.request(m, snap), picks, func(hits query.Hits) {
		fetched := j.q.fetch(hits)
		openHits(snap.key, fetched)
		for i, hit := range fetched {
			picks[i].Fetched = &hit
		}
	})
}

// fetchUnread reads those of the picks that rank left to a kept snapshot.
func (j *joint) fetchUnread(ctx context.Context, picks []*query.Pick) error {
	unread := map[string][]*query.Pick{}
	for _, pick := range picks {
		if pick.Fetched == nil {
			unread[pick.Scope] = append(unread[pick.Scope], pick)
		}
	}
	holders := slices.DeleteFunc(j.existing(), func(m *member) bool { return unread[m.name] == nil })
	return visitAll(ctx, holders, func(ctx context.Context, m *member, snap *snapshot) error {
		return j.fetch(ctx, m, snap, unread[m.name])
	})
}

func (j *joint) answer(ctx context.Context) (answer JointAnswer, err error) {
	var page []query.Merged
	var tally query.Tally
	if j.merger != nil {
		if tally, err = j.merger.Tally(); err != nil {
			return JointAnswer{}, errorf(ErrCorrupt, "the stored fields of one of the scopes are damaged: find it with searchd check")
		}
		page = j.merger.Page()
	}
	shown := make([]*query.Pick, len(page))
	for i := range page {
		shown[i] = page[i].Best()
	}
	if err := j.fetchUnread(ctx, shown); err != nil {
		return JointAnswer{}, err
	}
	var counts Answer
	j.q.tally(&counts, tally)
	answer = JointAnswer{Results: make([]Hit, len(page)), Total: counts.Total, Facets: counts.Facets}
	for i := range page {
		answer.Results[i] = j.q.fusedHit(&page[i], j.q.Offset+i+1)
	}
	for _, m := range j.members {
		answer.Scopes = append(answer.Scopes, m.searched)
	}
	return answer, nil
}

// fusedHit adds to a hit, as one leg of its scope gave it, what only fusion knows.
func (q *Query) fusedHit(from *query.Merged, place int) Hit {
	best := from.Best()
	hit := *best.Fetched.(*Hit)
	hit.Rank, hit.Scope, hit.Score = place, best.Scope, from.Score
	if also := from.Picks[rank.Semantic]; also != nil && also != best {
		cosine := query.Cosine(also.Entry)
		if hit.Signals = []Mode{Lexical, Semantic}; hit.Scores != nil {
			hit.Scores.Semantic = &cosine
		}
		if hit.Explain != nil {
			hit.Explain.Semantic = &LegShare{Section: also.Section, Score: cosine, Weight: q.Weights.legs()[rank.Semantic]}
		}
	}
	if e := hit.Explain; e != nil {
		for leg, share := range [...]*LegShare{rank.Lexical: e.Lexical, rank.Semantic: e.Semantic} {
			if share != nil {
				share.Rank, share.Share = from.Rank[leg], from.Share[leg]
			}
		}
	}
	return hit
}
