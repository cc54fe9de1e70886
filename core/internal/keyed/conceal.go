package keyed

import (
	"encoding/json"
	"strconv"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/segment"
)

// Conceal leaves analysed sources with hashes for terms, and nothing else that came from
// their text.
func (k *Key) Conceal(analysed []*segment.Analysed) {
	segment.MapTerms(analysed, k.Terms())
	for _, a := range analysed {
		plain := a.Source
		a.Source = &segment.Source{
			ID: plain.ID, Revision: string(k.Seal([]byte(plain.Revision))), At: plain.At, Fields: plain.Fields, Chunker: plain.Chunker,
			Sections: make([]segment.Section, len(plain.Sections)),
		}
		for i, s := range plain.Sections {
			if plain.Chunker != "" { // A chunker makes ids and anchors of headings.
				s.ID, s.Location = strconv.Itoa(i+1), numbersOf(s.Location)
			}
			a.Source.Sections[i] = segment.Section{ID: s.ID, At: s.At, Location: s.Location, Chunks: make([]segment.Chunk, len(s.Chunks))}
		}
	}
}

// numbersOf keeps the members of a location that are whole numbers or lists of them, such
// as lines and pages.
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

// OpenRevision returns a stored revision as it was given. It runs inside segment.Guard.
// Here and below, a nil key stands for plain terms, and changes nothing.
func (k *Key) OpenRevision(stored string) string {
	if k == nil || stored == "" {
		return stored
	}
	revision, ok := k.Open([]byte(stored))
	if !ok {
		corrupt.Fail("a revision was not sealed by its scope's key")
	}
	return string(revision)
}

// SealState hides a mark's state, which may have a checksum of text.
func (k *Key) SealState(state string) string {
	if k == nil || state == "" {
		return state
	}
	return string(k.Seal([]byte(state)))
}

// OpenState undoes SealState. A state that another key sealed is returned as it is, and can
// then only be compared.
func (k *Key) OpenState(stored string) string {
	if k != nil {
		if state, ok := k.Open([]byte(stored)); ok {
			return string(state)
		}
	}
	return stored
}
