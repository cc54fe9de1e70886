package main

import (
	"fmt"
	"maps"
	"slices"

	"searchd/core"
)

// rankingFlags are the flags of search that shape the ranking and its pages.
type rankingFlags struct {
	Offset  int                `placeholder:"N" help:"Pass over this many hits, for a later page."`
	Depth   int                `placeholder:"N" help:"How many sections each leg of a hybrid search brings; by default 100."`
	Group   core.Group         `enum:"section,source" default:"section" help:"Show every section that matches (section), or the best of each source (source)."`
	Fusion  core.Fusion        `enum:"rrf,score" default:"rrf" help:"Join the legs by their ranks (rrf) or by their scores (score)."`
	Weight  map[string]float64 `mapsep:"," placeholder:"NAME=N" help:"Weigh a leg (lexical, semantic) or a field (title, heading, context, body), from 0 to 100."`
	Explain bool               `help:"Show what each leg and each word adds to a hit's score."`
}

func (f *rankingFlags) apply(q *core.Query) error {
	q.Offset, q.Depth, q.Group, q.Fusion = f.Offset, f.Depth, f.Group, f.Fusion
	if f.Explain {
		q.Include = append(q.Include, core.IncludeExplain)
	}
	w := &q.Weights
	weights := map[string]**float64{"lexical": &w.Lexical, "semantic": &w.Semantic, "title": &w.Title, "heading": &w.Heading, "context": &w.Context, "body": &w.Body}
	for _, name := range slices.Sorted(maps.Keys(f.Weight)) {
		if weights[name] == nil {
			return usageError{fmt.Errorf("--weight: %q is no leg or field; use lexical, semantic, title, heading, context or body", name)}
		}
		*weights[name] = new(f.Weight[name])
	}
	return nil
}
