package endtoend

import (
	"maps"
	"slices"

	"searchd/core"
)

// A titleSearch is a search for a document by its own title, with the default effort.
//
// It need not find the document: a model ranks hundreds of others above one whose title is
// "Table of Contents". What must hold is that it agrees with an exact search by the same model.
type titleSearch struct {
	doc    beirRecord
	mode   core.Mode
	answer core.Answer
}

func titleQuery(doc beirRecord, mode core.Mode) core.Query {
	return core.Query{Q: doc.Title, Mode: mode, Limit: 20, Include: []core.Include{core.IncludeScores}}
}

// modelRefs has a ref that holds the old model's vectors, and then one for the new model's.
var modelRefs = []string{"before", "main"}

// A cosineOracle looks up exact cosines once the switch is over.
type cosineOracle struct {
	server *Server
	known  map[cosineKey]float64
}

type cosineKey struct{ ref, title, source string }

// cosines returns, for each source, the cosine of its best chunk with a title.
func (o cosineOracle) cosines(ref, title string, sources []string) map[string]float64 {
	var unknown []any
	for _, source := range sources {
		if _, ok := o.known[cosineKey{ref, title, source}]; !ok {
			unknown = append(unknown, source)
		}
	}
	if len(unknown) > 0 {
		answer, err := o.server.At(ref).Search(o.server.t.Context(), scope, core.Query{
			Q: title, Mode: core.Semantic, Exact: true, Limit: 1000, Include: []core.Include{core.IncludeScores},
			Filter: core.Filter{"$source": core.Filter{"$in": unknown}},
		})
		o.server.must(err)
		for _, hit := range slices.Backward(answer.Results) {
			o.known[cosineKey{ref, title, hit.Source}] = *hit.Scores.Semantic
		}
	}
	cosines := map[string]float64{}
	for _, source := range sources {
		cosines[source] = o.known[cosineKey{ref, title, source}]
	}
	return cosines
}

const promisedRecall = 0.95

// compareCosines counts the cosines that are the exact ones, and reports whether they can be
// of one model. The vector index bounds a chunk's cosine only with high probability, so now
// and then it passes over a section's best chunk, and finds the section by a lesser one.
func compareCosines(got, exact map[string]float64) (same int, fits bool) {
	const rounding = 1e-5
	for source, cosine := range got {
		switch {
		case cosine > exact[source]+rounding:
			return 0, false
		case cosine > exact[source]-rounding:
			same++
		}
	}
	return same, same > 0 || len(got) == 0
}

// checkTitleSearches judges one client's searches, in the order in which it sent them. kept are
// the documents that were never written again.
func checkTitleSearches(s *Server, kept []beirRecord, searches []titleSearch) {
	isKept := map[string]bool{}
	for _, doc := range kept {
		isKept[doc.ID] = true
	}
	oracle := cosineOracle{s, map[cosineKey]float64{}}
	model, answeredBy, outranked := 0, make([]int, len(modelRefs)), 0
	compared, bestChunks := 0, 0
	for _, search := range searches {
		hits, got := search.answer.Results, map[string]float64{}
		for _, hit := range slices.Backward(hits) {
			if isKept[hit.Source] && hit.Scores.Semantic != nil {
				got[hit.Source] = *hit.Scores.Semantic
			}
		}
		// The cosines must be all the old model's until the switch, and all the new one's after
		// it. A query that one model embedded for the other's vectors would fit neither.
		sources := slices.Collect(maps.Keys(got))
		for {
			same, fits := compareCosines(got, oracle.cosines(modelRefs[model], search.doc.Title, sources))
			if fits {
				compared, bestChunks = compared+len(got), bestChunks+same
				break
			}
			model++
			if model == len(modelRefs) {
				s.t.Fatalf("at version %d, the cosines of %q are not those of main's model: %v", search.answer.Version, search.doc.Title, got)
			}
		}
		answeredBy[model]++
		if _, found := got[search.doc.ID]; found || search.mode != core.Semantic {
			continue
		}
		outranked++
		own := oracle.cosines(modelRefs[model], search.doc.Title, []string{search.doc.ID})[search.doc.ID]
		if len(hits) < 20 || own > *hits[19].Scores.Semantic {
			s.t.Errorf("at version %d, %q misses its document, whose cosine of %f belongs in the page", search.answer.Version, search.doc.Title, own)
		}
	}
	s.t.Logf("the two models answered %d searches; in %d, others rightly outranked the title's document", answeredBy, outranked)
	s.t.Logf("%d of %d sections were found by their best chunks", bestChunks, compared)
	if float64(bestChunks) < promisedRecall*float64(compared) {
		s.t.Errorf("that is below the recall of %v that the default effort promises", promisedRecall)
	}
	if slices.Contains(answeredBy, 0) {
		s.t.Error("the searches did not span the switch")
	}
	checkEveryTitleAgainstExactSearch(s, kept)
}

// checkEveryTitleAgainstExactSearch requires that, by either model and in either mode, a
// title finds its document whenever an exact search does.
func checkEveryTitleAgainstExactSearch(s *Server, documents []beirRecord) {
	for _, ref := range modelRefs {
		for _, doc := range documents {
			for _, mode := range []core.Mode{core.Semantic, core.Hybrid} {
				finds := func(exact bool) bool {
					q := titleQuery(doc, mode)
					q.Exact = exact
					answer, err := s.At(ref).Search(s.t.Context(), scope, q)
					s.must(err)
					return slices.ContainsFunc(answer.Results, func(hit core.Hit) bool { return hit.Source == doc.ID })
				}
				if !finds(false) && finds(true) {
					s.t.Errorf("in %s, only an exact %s search for %q finds its document", ref, mode, doc.Title)
				}
			}
		}
	}
}
