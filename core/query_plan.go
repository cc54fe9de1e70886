package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/postings"
	"searchd/core/internal/query"
	"searchd/core/internal/search"
	"searchd/internal/limits"
)

const defaultLimit = 10

var matchModes = map[Match]query.Match{MatchAll: query.MatchAll, MatchMost: query.MatchMost}

// plan checks a query, and turns it into a request with every default filled in.
func (e *Engine) plan(q *Query, settings Settings) (search.Request, error) {
	q.fillDefaults(&settings)
	if err := q.check(); err != nil {
		return search.Request{}, err
	}
	w, usual := &q.Weights, &settings.Weights
	r := search.Request{
		Request: query.Request{
			Text: q.Q, Web: q.Syntax == Web, Typos: q.Typos, Prefix: q.Prefix, Match: matchModes[q.Match], Vector: q.Vector,
			MinSimilarity: q.MinSimilarity, Like: (*query.Example)(q.Like), Dedupe: q.Dedupe,
			Lexical: q.Mode != Semantic && q.hasWords() && or(w.Lexical, 1) > 0,
			Params: lexical.Params{
				Weights: [postings.Fields]float64{or(w.Title, usual.Title), or(w.Heading, usual.Heading), or(w.Context, usual.Context), or(w.Body, usual.Body)},
				K1:      settings.K1, B: settings.B,
			},
			Filter: filter.Filter{After: q.After, Before: q.Before}, MayList: q.mayList(),
			Depth: q.Depth, Count: q.Count, Facets: q.Facets, Stats: q.Stats,
			Read: query.Reads{
				Stored: !q.Bare, Text: q.includes(IncludeText), Fields: q.includes(IncludeFields),
				Highlights: q.includes(IncludeHighlights), Marks: q.includes(IncludeMarks), Explain: q.includes(IncludeExplain),
				Around: q.Around,
			},
		},
		NeedsSemantic: q.Mode == Semantic, Space: (*catalog.Space)(q.Space), Effort: q.Effort, Exact: q.Exact,
		Fusion: search.Fusion{Weights: w.legs(), ByScore: q.Fusion == FuseScores},
		Offset: q.Offset, Limit: q.Limit,
	}
	r.Synonyms = settings.Synonyms.set()
	r.FieldWeights, r.Weighed = w.fieldWeights(&settings)
	if err := q.planOrder(&r.Request); err != nil {
		return r, err
	}
	if q.Like != nil { // Its words are as some text has them, and not as someone types.
		r.Text, r.Web, r.Typos, r.Prefix, r.MayList = "", false, false, false, false
	}
	// A sort orders the words' matches if there are words, and then needs no semantic leg unless that adds matches.
	r.Semantic = q.Mode != Lexical && or(w.Semantic, 1) > 0 && (q.Vector != nil || q.hasWords()) && (q.Sort == nil || !r.Lexical || q.MinSimilarity != nil)
	if r.SectionWeight = *w.Section; r.SectionWeight > 0 && r.Lexical && q.Sort == nil {
		r.WholeSections = cmp.Or(q.Depth, search.HybridDepth)
	}
	if q.Rerank != 0 {
		e.planRerank(q, &settings, &r)
	}
	return r, q.planFilters(&r.Request)
}

// fillDefaults sets those that decide which legs run and how they are joined. Afterwards any
// scope's settings make the same of them.
func (q *Query) fillDefaults(settings *Settings) {
	q.Mode, q.Limit, q.Fusion = cmp.Or(q.Mode, Hybrid), cmp.Or(q.Limit, defaultLimit), cmp.Or(q.Fusion, settings.Fusion, FuseRanks)
	w := &q.Weights
	if w.Section == nil {
		if w.Section = &noWeight; settings.SectionWeight != 0 {
			w.Section = new(settings.SectionWeight)
		}
	}
	if q.Mode == Hybrid {
		w.Lexical, w.Semantic = cmp.Or(w.Lexical, settings.Legs.Lexical, &usualWeight), cmp.Or(w.Semantic, settings.Legs.Semantic, &usualWeight)
	}
}

// These are variables only to have addresses, which spares each search an allocation.
var usualWeight, noWeight = 1.0, 0.0

// planOrder checks what orders, groups and divides the matches as it plans them.
func (q *Query) planOrder(r *query.Request) (err error) {
	r.Sort, err = q.Sort.keys()
	return cmp.Or(err, q.Group.plan(r), q.planBoost(r), q.planRanges(r))
}

// planFilters checks the filters as it parses them.
func (q *Query) planFilters(r *query.Request) (err error) {
	if r.Filter.Fields, err = cleanFields("fields", q.Fields); err != nil {
		return err
	}
	if r.Within, err = new(filterParser).parse(q.Within); err != nil {
		return err
	}
	r.Filter.Where, err = new(filterParser).parse(q.Filter)
	return err
}

// check finds the first broken limit or form, other than in what is checked as it is planned.
func (q *Query) check() error {
	switch {
	case q.Mode != Hybrid && q.Mode != Lexical && q.Mode != Semantic:
		return invalid("mode", `must be "hybrid", "lexical" or "semantic"`)
	case q.Syntax != "" && q.Syntax != Plain && q.Syntax != Web:
		return invalid("syntax", `must be "plain" or "web"`)
	case q.Match != "" && q.Match != MatchAny && q.Match != MatchAll && q.Match != MatchMost:
		return invalid("match", `must be "any", "all" or "most"`)
	case q.Fusion != FuseRanks && q.Fusion != FuseScores:
		return invalid("fusion", `must be "rrf" or "score"`)
	case q.Limit < 1 || q.Limit > limits.Results:
		return invalid("limit", "is %d; it must be 1 to %d", q.Limit, limits.Results)
	case q.Offset < 0 || q.Offset > limits.Depth-q.Limit:
		return invalid("offset", "is %d; with a limit of %d it must be 0 to %d, as a search reaches %d hits deep", q.Offset, q.Limit, limits.Depth-q.Limit, limits.Depth)
	case q.Effort != 0 && !(q.Effort >= MinEffort && q.Effort <= MaxEffort):
		return invalid("effort", "is %v; it must be %v to %v", q.Effort, MinEffort, MaxEffort)
	case q.Depth < 0 || q.Depth > limits.Depth:
		return invalid("depth", "is %d; it must be 1 to %d", q.Depth, limits.Depth)
	case q.Vector != nil && q.Space == nil:
		return invalid("space", "is required with a vector: name the space that the vector is in")
	case q.MinSimilarity != nil && !(*q.MinSimilarity >= -1 && *q.MinSimilarity <= 1):
		return invalid("min_similarity", "is %v; it is a cosine, and must be -1 to 1", *q.MinSimilarity)
	case q.Around != nil && (*q.Around < 0 || *q.Around > limits.Around):
		return invalid("around", "is %d; it must be 0 to %d", *q.Around, limits.Around)
	case q.Around != nil && q.Bare:
		return invalid("around", "needs stored text, which bare leaves unread: leave one out")
	case q.Like != nil && (!q.blank() || q.Vector != nil):
		return invalid("like", "stands in place of q and vector: give only one")
	case q.mayList() || q.Like != nil:
	case q.blank() && q.Mode == Lexical:
		return invalid("q", "is blank, and a lexical search needs words, a filter or a sort")
	case q.blank() && q.Vector == nil:
		return invalid("q", "is blank and there is no vector: give one of them, or a filter or a sort")
	}
	err := cmp.Or(checkText("q", q.Q, limits.Query), checkSpace("space", q.Space), q.Weights.check(), q.Like.check(),
		checkName("after", or(q.After, ""), limits.At), checkName("before", or(q.Before, ""), limits.At))
	if err == nil && q.Vector != nil {
		err = checkVector("vector", q.Vector, q.Space.Dimensions)
	}
	return cmp.Or(err, q.checkIncludes(), checkFieldNames("facets", q.Facets), checkFieldNames("stats", q.Stats), q.checkRerank())
}

func (l *Like) check() error {
	if l == nil {
		return nil
	}
	return cmp.Or(checkRequiredName("like.source", l.Source, limits.SourceID), checkName("like.section", l.Section, limits.SectionID))
}

func (w *Weights) check() error {
	for i, given := range w.byName() {
		if weight := or(*given, 0); !(weight >= 0 && weight <= limits.Weight) {
			return invalid("weights."+weightNames[i], "is %v; it must be 0 to %d", weight, limits.Weight)
		}
	}
	if w.legs() == [2]float64{} {
		return invalid("weights", "are 0 for both legs, so nothing could match: raise one")
	}
	return or(w.Fields, nil).check("weights.fields")
}

var includes = []Include{IncludeText, IncludeFields, IncludeHighlights, IncludeMarks, IncludeScores, IncludeExplain}

func (q *Query) checkIncludes() error {
	for i, include := range q.Include {
		if !slices.Contains(includes, include) {
			return invalid(fmt.Sprintf("include[%d]", i), "must be one of %q", includes)
		}
		if q.Bare && include != IncludeScores && include != IncludeExplain {
			return invalid(fmt.Sprintf("include[%d]", i), "needs stored text, which bare leaves unread: leave one out")
		}
	}
	return nil
}

func checkFieldNames(path string, names []string) error {
	if err := checkCount(path, len(names), limits.Fields); err != nil {
		return err
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !validFieldName(name) }); i >= 0 {
		return invalid(fmt.Sprintf("%s[%d]", path, i), "must be %s", fieldNameRule)
	}
	return nil
}

func (q *Query) blank() bool { return strings.TrimSpace(q.Q) == "" }

func (q *Query) hasWords() bool { return !q.blank() || q.Like != nil }

// mayList says that the query needs nothing to search by.
func (q *Query) mayList() bool { return q.Filter != nil || q.Sort != nil }

func (q *Query) includes(what Include) bool { return slices.Contains(q.Include, what) }

func (w *Weights) legs() [2]float64 { return [...]float64{or(w.Lexical, 1), or(w.Semantic, 1)} }

func or[T any](given *T, usual T) T {
	if given == nil {
		return usual
	}
	return *given
}
