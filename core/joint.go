package core

import (
	"context"
	"fmt"
	"time"

	"searchd/core/internal/search"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A JointQuery is one search of several scopes.
type JointQuery struct {
	// Scopes names each scope once. The first one's Settings give the parameters of BM25F, the
	// fusion, the weights, the synonyms and the reranker.
	Scopes []string `json:"scopes" check:"required" schema:"minItems=1,maxItems=JointScopes,items.is=ScopeName"`
	Query
}

// A JointAnswer is the result of a JointQuery. Its fields are those of an Answer,
// and each hit names its scope.
type JointAnswer struct {
	Results        []Hit                 `json:"results"`
	Total          *int                  `json:"total,omitzero" doc:"The number of sections that match."`
	Facets         map[string][]Facet    `json:"facets,omitzero"`
	Stats          map[string]FieldStats `json:"stats,omitzero"`
	Ranges         map[string][]int      `json:"ranges,omitzero" doc:"The number of matching sources in each range, from the lowest."`
	PendingVectors int                   `json:"pending_vectors,omitzero" doc:"How many of the scopes' chunks still wait for their vectors."`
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
// by meaning one space and, unless the query has a Vector, one embedder, or the same
// model in either precision.
func (e *Engine) Search(ctx context.Context, q JointQuery) (JointAnswer, error) {
	return e.searchJointly(&q, e.shared.Scopes.LoadedSettings, func(r *search.Request, use func(*search.Answer)) error {
		return searchLocally(ctx, (&Scope{engine: e}).handle(), r, use)
	})
}

// A Part is those scopes of a JointQuery that one engine is to search.
type Part struct {
	Scopes []string
	// Ask has an engine run SearchStep with these arguments, and returns its Reply. It is
	// called two or three times an attempt, and need not reach the same engine each time.
	// Note that JSON leaves out the query's Within.
	Ask func(ctx context.Context, q JointQuery, step []byte) (reply []byte, err error)
}

// SearchParts is Search for scopes that other engines hold. Each of the query's
// scopes must be in one part. It opens none itself, and fails if any part does.
//
// No engine keeps anything between steps. So a write that falls between them is
// searched, but by the statistics from before it.
func (e *Engine) SearchParts(ctx context.Context, q JointQuery, parts []Part) (JointAnswer, error) {
	remote := make([]search.Part, len(parts))
	for i, part := range parts {
		remote[i] = search.Part{Scopes: part.Scopes, Ask: func(ctx context.Context, scopes []string, step []byte) ([]byte, error) {
			reply, err := part.Ask(ctx, JointQuery{Scopes: scopes, Query: q.Query}, step)
			return reply, internalError(err)
		}}
	}
	return e.searchJointly(&q, e.remoteSettings.Last, func(r *search.Request, use func(*search.Answer)) error {
		err := search.Remote(ctx, remote, r, use)
		if found, ok := otherSettings(err); ok {
			e.remoteSettings.Remember(q.Scopes[0], found.Settings)
		}
		return err
	})
}

// A StepResult is one engine's work on a step of SearchParts.
type StepResult struct {
	// Reply is opaque, and goes back to the Part that asked.
	Reply []byte
	// Scopes has the state of each scope whose hits are in Reply.
	Scopes []Searched
}

// SearchStep does what a Part's Ask was given, on this engine's scopes. A step that an
// engine of another format made fails with ErrUnavailable, and the Reason "mixed_versions".
func (e *Engine) SearchStep(ctx context.Context, q JointQuery, step []byte) (StepResult, error) {
	request, err := e.planJoint(&q, storedSettings{}) // The step brings what the first scope's settings decide.
	if err != nil {
		return StepResult{}, err
	}
	var result StepResult
	err = e.shared.WithRefetch(ctx, len(q.Scopes), func() error {
		reply, states, err := search.Step(ctx, (&Scope{engine: e}).handle(), &request, step)
		result = StepResult{Reply: reply, Scopes: searchedScopes(q.Scopes, states)}
		return err
	})
	return result, publicError(err)
}

// A jointRun is search.Local or search.Remote, with its other arguments given.
type jointRun func(*search.Request, func(*search.Answer)) error

// searchJointly starts from the settings that the first scope was last seen to store.
func (e *Engine) searchJointly(q *JointQuery, lastSeen func(scope string) *writer.Settings, run jointRun) (JointAnswer, error) {
	start, asked := time.Now(), q.Query
	var stored storedSettings
	if len(q.Scopes) > 0 {
		stored.Settings = lastSeen(q.Scopes[0])
	}
	answer, err := e.runJoint(q, stored, run)
	if found, ok := otherSettings(err); ok {
		q.Query = asked
		answer, err = e.runJoint(q, found, run)
	}
	if err == nil {
		answer.TookUS = time.Since(start).Microseconds()
	}
	return answer, err
}

func (e *Engine) runJoint(q *JointQuery, stored storedSettings, run jointRun) (JointAnswer, error) {
	request, err := e.planJoint(q, stored)
	if err != nil {
		return JointAnswer{}, err
	}
	var answer JointAnswer
	err = run(&request, func(found *search.Answer) {
		answer.Results, answer.Scopes = q.hits(found, q.Scopes), searchedScopes(q.Scopes, found.States)
		answer.Total, answer.Facets = q.counts(found)
		answer.Stats, answer.Ranges = q.numbers(found)
		answer.PendingVectors = pendingVectors(found)
	})
	return answer, publicError(err)
}

// planJoint is plan for a JointQuery.
func (e *Engine) planJoint(q *JointQuery, stored storedSettings) (r search.Request, err error) {
	switch err := q.CheckScopes(); {
	case err != nil:
		return r, err
	case q.MinVersion > 0:
		return r, invalid("min_version", "is a version of one scope: leave it out, or search that scope alone")
	case q.MinPosition > 0:
		return r, invalid("min_position", "is a place in one scope's journal: leave it out, or search that scope alone")
	}
	r, err = e.planWith(&q.Query, q.Scopes[0], stored)
	r.Scopes, r.Joint = q.Scopes, true
	return r, err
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
