package terminal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"searchd/core"
)

// shownSynonyms is how many groups Settings prints.
const shownSynonyms = 20

// Settings prints those of a scope.
func Settings(w io.Writer, all core.ScopeSettings) error {
	out := newTable(w)
	row := func(name, value string) { fmt.Fprintf(out, "%s\t%s\n", name, Clean(cmp.Or(value, "none"))) }
	row("language", all.Language)
	row("searchable", weighted(all.Searchable))
	row("fusion", string(all.Fusion))
	row("weights", weighted(WeightsByName(all.Weights)))
	if len(all.Synonyms) == 0 {
		row("synonyms", "")
	} else {
		row("synonyms", Count(len(all.Synonyms), "group"))
	}
	for i, group := range all.Synonyms {
		if i == shownSynonyms {
			row("", "and more, which --json shows")
			break
		}
		row("", strings.Join(group, ", "))
	}
	return out.Flush()
}

// WeightsByName returns those that are set, under the names that --weight takes.
func WeightsByName(w core.Weights) map[string]float64 {
	named := map[string]float64{}
	for name, weight := range map[string]*float64{
		"lexical": w.Lexical, "semantic": w.Semantic, "title": w.Title, "heading": w.Heading, "context": w.Context, "body": w.Body, "section": w.Section,
	} {
		if weight != nil {
			named[name] = *weight
		}
	}
	for name, weight := range *cmp.Or(w.Fields, new(core.NamedWeights)) {
		named["fields."+name] = weight
	}
	return named
}

func weighted(weights map[string]float64) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		all = append(all, fmt.Sprintf("%s (%v)", name, weights[name]))
	}
	return strings.Join(all, ", ")
}
