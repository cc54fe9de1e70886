package feed

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"

	"github.com/go-json-experiment/json"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// A state is what a ref's mark holds. It has no text of any event.
//
//	resume ≤ through ≤ scanned ≤ the partition's end
type state struct {
	// Through is the watermark.
	Through cursor `json:"through"`
	// Resume is just before the first turn that was open at the watermark.
	Resume cursor `json:"resume"`
	// Scanned is how far excisions have been applied.
	Scanned cursor `json:"scanned"`
	// Barrier is set if a pass got as far as Scanned, and an open turn stops the watermark.
	Barrier *barrier `json:"held,omitzero"`
	// Incarnation is a digest, and is the same from Resume to Scanned.
	Incarnation string `json:"incarnation,omitzero"`

	// Halt is why the rows must not be searched, and At the position to blame.
	Halt string `json:"halt,omitzero"`
	At   uint64 `json:"at,omitzero"`
	// Blocker is the digest of the turn that a halt for TurnTooLarge waits for.
	Blocker string `json:"blocker,omitzero"`
	// Aborted has the blockers that were aborted, by digest, with the positions of their
	// aborts. A pass leaves their events out, so that it need not read as far as the abort.
	Aborted map[string]uint64 `json:"aborted,omitempty"`
	// Epoch changes when a halt ends, so if two marks of one epoch are not
	// halted, no mark between them was.
	Epoch uint32 `json:"epoch"`
}

// A barrier is the open turn that stops the watermark. It is recorded so that the events
// behind it need not be read again until the turn ends.
type barrier struct {
	// Turn is a digest, and At the position of its start.
	Turn string `json:"turn"`
	At   uint64 `json:"at"`
	// Events counts those after At, and Bytes those of all after Resume.
	Events int `json:"events"`
	Bytes  int `json:"bytes"`
}

// A cursor is a journal.Cursor in a form that JSON keeps.
type cursor struct {
	Position uint64 `json:"position"`
	State    []byte `json:"state,omitempty"`
}

func (c cursor) inJournal() journal.Cursor {
	return journal.Cursor{Position: c.Position, State: string(c.State)}
}

// startAt is the state of a ref that needs nothing before the cursor.
func startAt(c cursor, incarnation string) state {
	return state{Through: c, Resume: c, Scanned: c, Incarnation: incarnation, Halt: CatchingUp}
}

// stateOf decodes a mark. It reports false for no mark, and for one that no feed wrote.
func stateOf(m core.Mark) (s state, ok bool) {
	return s, json.Unmarshal([]byte(m.State), &s) == nil
}

// markAfter sets the epoch of a state that follows another, and returns its mark.
func (s *state) markAfter(before state) (core.Mark, error) {
	s.Epoch = before.Epoch
	if before.Halt != "" && s.Halt == "" {
		s.Epoch = rand.Uint32()
	}
	text, err := json.Marshal(s, json.Deterministic(true))
	return core.Mark{Position: s.Through.Position, State: string(text)}, err
}

// covers reports whether all that can be indexed up to a position has been.
func (s state) covers(position uint64) bool {
	return s.Through.Position >= position || s.Barrier != nil && s.Scanned.Position >= position
}

// digest stands for the name of a turn or an incarnation, so that a mark holds no text.
func digest(name string) string {
	if name == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}
