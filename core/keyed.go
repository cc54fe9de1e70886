package core

import (
	"slices"

	"searchd/core/internal/keyed"
	"searchd/core/internal/query"
)

// openHits gives hits their revisions as they were written.
func openHits(key *keyed.Key, hits []Hit) {
	for i := 0; key != nil && i < len(hits); i++ {
		hits[i].Revision = key.OpenRevision(hits[i].Revision)
	}
}

// unlock gives a snapshot its key, without which its terms and revisions say nothing.
func (s *Scope) unlock(snap *snapshot) error {
	snap.key = s.handle().Key()
	return publicError(s.handle().CheckKey(&snap.held.Ref().Pins, snap.key))
}

// admitKeyed unlocks a snapshot, and refuses what keyed terms cannot answer.
func (s *Scope) admitKeyed(snap *snapshot, q *Query) error {
	if err := s.unlock(snap); err != nil || snap.key == nil {
		return err
	}
	refuse := func(path, what string) error {
		return invalid(path, "scope %q has keyed terms, and so %s", s.name, what)
	}
	switch {
	case q.Typos:
		return refuse("typos", "cannot find near spellings: leave typos out")
	case q.Prefix:
		return refuse("prefix", "cannot find a word by its beginning: leave prefix out")
	case q.Syntax == Web && query.HasStar(q.Q):
		return refuse("q", "cannot find a word by its beginning: write the whole word, with no star")
	case q.Mode == Semantic:
		return refuse("mode", "no vectors: search by words")
	case q.Vector != nil:
		return refuse("vector", "no vectors: search by words")
	case slices.Contains(q.Include, IncludeText):
		return refuse("include", `no text: leave "text" out`)
	}
	return nil
}
