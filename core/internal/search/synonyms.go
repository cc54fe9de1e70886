package search

import (
	"slices"

	"searchd/core/internal/analysis"
	"searchd/internal/limits"
)

// touchedSynonyms returns the groups that the query needs in the scopes that the survey has found.
// Other engines get only those, since all the groups may be megabytes.
func (d *driver) touchedSynonyms() [][]string {
	if d.Synonyms == nil {
		return nil
	}
	var analysers []*analysis.Analyser
	seen := map[string]bool{}
	for _, scope := range d.existing() {
		pins := &d.scopes[scope]
		if seen[pins.rules()] {
			continue
		}
		seen[pins.rules()] = true
		// A language that only a later release knows has no synonyms here.
		if a, err := analysis.NewOfVersion(pins.Language, pins.Analysis); err == nil {
			analysers = append(analysers, a)
		}
	}
	return d.Synonyms.Touched(d.Text, analysers)
}

// validSynonyms reports whether touchedSynonyms could have given the groups.
func validSynonyms(groups [][]string) bool {
	tooLong := func(text string) bool { return len(text) > limits.Synonym }
	return len(groups) <= limits.SynonymGroups && !slices.ContainsFunc(groups, func(group []string) bool {
		return len(group) > limits.SynonymsInOne || slices.ContainsFunc(group, tooLong)
	})
}
