package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/query"
)

// scopePins are what scopes must agree in to be searched together, and what must not
// change between the steps of a search.
type scopePins struct {
	Exists   bool
	Language string         `json:",omitzero"`
	Analysis uint64         `json:",omitzero"`
	Space    *catalog.Space `json:",omitzero"`
	Embedder string         `json:",omitzero"`
	KeyID    string         `json:",omitzero"`
	Recipe   catalog.Recipe `json:",omitzero"`
	// Settings is the stamp of those that it stores. It may change between the steps.
	Settings uint64 `json:",omitzero"`
	// AllOwed says that it had no vector yet. That may change between the steps.
	AllOwed bool `json:",omitzero"`
}

func pinsOf(s *handle.Snapshot) scopePins {
	p, owed := s.Pins, s.Owed()
	return scopePins{
		Exists: true, Language: p.Language, Analysis: p.Analysis, Space: p.Space, Embedder: p.Embedder, KeyID: p.Key, Recipe: p.Recipe,
		Settings: Stamp(s.Whole.Settings), AllOwed: p.AwaitsModel() || owed > 0 && owed == s.Live().Chunks,
	}
}

func (p *scopePins) awaitsModel() bool { return p.Embedder != "" && p.Space == nil }

func (p *scopePins) match(o *catalog.Pins) bool {
	return p.Language == o.Language && p.Analysis == o.Analysis && p.KeyID == o.Key && p.Embedder == o.Embedder && p.Space.Equal(o.Space)
}

// rules names how the scope makes terms of a query. Scopes that agree in it add up their counts.
func (p *scopePins) rules() string { return rulesOf(p.Language, p.Analysis) }

func rulesOf(language string, version uint64) string {
	if version < analysis.Version {
		return language + ", first rules"
	}
	return language
}

func (p *scopePins) describeVectors() string {
	if p.Embedder == "" {
		return p.Space.String() + " and no embedder"
	}
	if p.awaitsModel() {
		return fmt.Sprintf("vectors to come from embedder %q", p.Embedder)
	}
	return fmt.Sprintf("%s from embedder %q", p.Space.String(), p.Embedder)
}

// existing returns the indexes of the scopes that the survey found.
func (d *driver) existing() (scopes []int) {
	for i := range d.scopes {
		if d.scopes[i].Exists {
			scopes = append(scopes, i)
		}
	}
	return scopes
}

// firstWhere returns the index of the first existing scope whose pins pass a test, or -1.
func (d *driver) firstWhere(test func(scopePins) bool) int {
	return slices.IndexFunc(d.scopes, func(p scopePins) bool { return p.Exists && test(p) })
}

func (d *driver) first() int { return d.firstWhere(func(scopePins) bool { return true }) }

func (r *Request) blank() bool { return strings.TrimSpace(r.Text) == "" }

// readsTerms reports whether the answer depends on the stored terms.
func (r *Request) readsTerms() bool {
	return !r.blank() && (!r.NeedsSemantic || r.Web || r.Match != query.MatchAny || r.Counts() || r.Sort != nil)
}

// addCounts takes in the term counts of some scopes that have the same rules.
func (d *driver) addCounts(rules string, counts *query.TermCounts) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.counts == nil {
		d.counts = map[string]*query.TermCounts{}
	}
	if d.counts[rules] == nil {
		d.counts[rules] = new(query.TermCounts)
	}
	sum := d.counts[rules]
	d.uncharged -= sum.Memory()
	err := sum.Add(counts)
	d.uncharged += sum.Memory()
	return mixedVersions(err)
}

// chooseStatistics sets the joint statistics, which only scopes of one language can have.
func (d *driver) chooseStatistics() (err error) {
	if len(d.counts) == 0 {
		return nil
	}
	a := d.first()
	language := d.scopes[a].Language
	b := d.firstWhere(func(p scopePins) bool { return p.Language != language })
	switch {
	case b < 0 && len(d.counts) == 1:
		d.Statistics = d.counts[d.scopes[a].rules()].Statistics()
	case b < 0:
		d.Statistics, err = query.StatisticsOfBoth(d.counts[rulesOf(language, analysis.FirstVersion)], d.counts[rulesOf(language, analysis.Version)])
	case d.readsTerms():
		return fault.Invalid("scopes", `differ in language: %q has %q and %q has %q; search them apart or with mode "semantic", or change one with "searchd reindex"`,
			d.Scopes[a], language, d.Scopes[b], d.scopes[b].Language)
	}
	return mixedVersions(err)
}

// chooseVector sets the semantic leg's vector, once for all the scopes, or leaves it nil
// if that leg does not run. It needs no model while no scope has a vector.
func (d *driver) chooseVector(ctx context.Context, scopes executor) (err error) {
	first := d.firstWhere(func(p scopePins) bool { return !p.AllOwed })
	if first < 0 || !d.Semantic {
		d.Vector = nil
		return nil
	}
	if err := d.checkOneSpace(first); err != nil {
		return err
	}
	switch pins := &d.scopes[first]; {
	case d.Vector == nil && pins.Embedder == "" && !d.NeedsSemantic:
		return nil
	case d.Vector == nil && pins.Embedder == "":
		return d.naming(first, fault.Invalid("vector", "is required for a semantic search, as the scope has no embedder: give one, or search by words"))
	case d.Space != nil && !d.Space.Equal(pins.Space):
		return d.naming(first, embedding.SpaceChanged(&catalog.Pins{Space: pins.Space}, "space: the search is in %s, but the scope has %s", d.Space, pins.Space))
	case d.Vector != nil || d.textToEmbed() == "":
		return nil
	}
	d.Vector, err = scopes.embed(ctx, first)
	d.embedded = true
	return err
}

func (r *Request) textToEmbed() string {
	if r.Web {
		return query.PlainText(r.Text)
	}
	return r.Text
}

// checkOneSpace refuses a semantic leg that could run in only some of the scopes.
func (d *driver) checkOneSpace(first int) error {
	a := &d.scopes[first]
	other := d.firstWhere(func(b scopePins) bool {
		if b.awaitsModel() {
			return a.Embedder != b.Embedder && (d.Vector == nil || a.Space == nil)
		}
		if d.Vector != nil {
			return !a.Space.Equal(b.Space)
		}
		// Two embedders may be one model, as in its two precisions.
		oneModel := a.Embedder == b.Embedder || a.Recipe.Digest != "" && a.Recipe.SameModel(b.Recipe)
		return !oneModel || a.Embedder != "" && !a.Space.Equal(b.Space)
	})
	if other < 0 {
		return nil
	}
	return fault.Invalid("scopes", `differ in space: %q has %s, and %q has %s; search them apart or with mode "lexical", or change one with "searchd reindex"`,
		d.Scopes[first], a.describeVectors(), d.Scopes[other], d.scopes[other].describeVectors())
}

// naming adds the scope to an error about its vectors, which speaks only of "the scope".
func (d *driver) naming(scope int, err error) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || !d.Joint {
		return err
	}
	named := *e
	named.Message = fmt.Sprintf("%s (scope %q)", e.Message, d.Scopes[scope])
	return &named
}

// changed asks for a restart, since a write has made the survey of a scope untrue.
func (d *driver) changed(scope int) error {
	name := d.Scopes[scope]
	return restartError{fault.Errorf(fault.ErrBusy, "scope %q kept changing between the steps of the search: try again, or name it earlier in scopes", name), name}
}
