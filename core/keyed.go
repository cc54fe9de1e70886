package core

import (
	"encoding/json"
	"slices"
	"strconv"

	"searchd/core/internal/catalog"
	"searchd/core/internal/corrupt"
	"searchd/core/internal/keyed"
	"searchd/core/internal/query"
	"searchd/core/internal/segment"
)

// needsKey is false for plain deletes, so that erasure never needs the key.
func (b *batch) needsKey() bool {
	return b.founder() != nil || slices.ContainsFunc(b.ops, func(o *op) bool { return o.replaces != nil })
}

func (b *batch) checkKey(ref *catalog.Ref) error {
	if ref == nil || !b.needsKey() {
		return nil
	}
	return b.scope.checkKey(&ref.Pins, b.key)
}

// checkKeyed refuses an upsert that asks for vectors, which give text away.
func (b *batch) checkKeyed() error {
	for _, o := range b.ops {
		if u := o.upsert; b.key != nil && u != nil && (u.Space != nil || u.Embedder != "" && u.Embedder != NoEmbedder) {
			return o.locate(invalid("space", "scope %q has keyed terms, and stores no vectors: leave out space, embedder and vectors", b.scope.name))
		}
	}
	return nil
}

// conceal leaves analysed sources with hashes for terms, and nothing else that
// came from their text. Here and below, a nil key stands for plain terms.
func conceal(key *keyed.Key, ops []*op, analysed []*segment.Analysed) {
	if key == nil {
		return
	}
	segment.MapTerms(analysed, key.Terms())
	for i, o := range ops {
		bare := &segment.Source{
			ID: o.cut.ID, Revision: string(key.Seal([]byte(o.cut.Revision))), At: o.cut.At, Fields: o.cut.Fields, Chunker: o.cut.Chunker,
			Sections: make([]segment.Section, len(o.cut.Sections)),
		}
		for j, s := range o.cut.Sections {
			if o.cutBy != "" { // A chunker makes ids and anchors of headings.
				s.ID, s.Location = strconv.Itoa(j+1), numbersOf(s.Location)
			}
			bare.Sections[j] = segment.Section{ID: s.ID, At: s.At, Location: s.Location, Chunks: make([]segment.Chunk, len(s.Chunks))}
		}
		analysed[i].Source = bare
	}
}

// numbersOf keeps the members of a location that are whole numbers or lists of
// them, such as lines and pages.
func numbersOf(location []byte) []byte {
	var members map[string]json.RawMessage
	if json.Unmarshal(location, &members) != nil {
		return nil
	}
	for name, value := range members {
		if json.Unmarshal(value, new(int64)) != nil && json.Unmarshal(value, new([]int64)) != nil {
			delete(members, name)
		}
	}
	kept, err := json.Marshal(members)
	if err != nil || len(members) == 0 {
		return nil
	}
	return kept
}

// openRevision returns a stored revision as it was given. It runs inside
// segment.Guard.
func openRevision(key *keyed.Key, stored string) string {
	if key == nil || stored == "" {
		return stored
	}
	revision, ok := key.Open([]byte(stored))
	if !ok {
		corrupt.Fail("a revision was not sealed by its scope's key")
	}
	return string(revision)
}

// openHits is openRevision for hits.
func openHits(key *keyed.Key, hits []Hit) {
	for i := 0; key != nil && i < len(hits); i++ {
		hits[i].Revision = openRevision(key, hits[i].Revision)
	}
}

// sealMark hides a mark's state, which may have a checksum of text.
func sealMark(key *keyed.Key, mark Mark) catalog.Mark {
	if key != nil && mark.State != "" {
		mark.State = string(key.Seal([]byte(mark.State)))
	}
	return catalog.Mark(mark)
}

// openMark leaves a state that another key sealed as it is: good only to compare.
func openMark(key *keyed.Key, stored catalog.Mark) Mark {
	if key != nil {
		if state, ok := key.Open([]byte(stored.State)); ok {
			stored.State = string(state)
		}
	}
	return Mark(stored)
}

// unlock gives a snapshot its key, without which its terms and revisions say nothing.
func (s *Scope) unlock(snap *snapshot) error {
	snap.key = s.key()
	return s.checkKey(&snap.held.Ref().Pins, snap.key)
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

// needText refuses work that would pass off a keyed scope's empty text as its own.
func (s *Scope) needText(pins *catalog.Pins, work string) error {
	if pins.Key == "" {
		return nil
	}
	return errorf(ErrInvalid, "scope %q has keyed terms, and so no text to %s: start from the originals, or copy the scope with a backup", s.name, work)
}
