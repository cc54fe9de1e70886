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
	// Held is set if a pass got as far as Scanned, and an open turn stops the watermark.
	Held *hold `json:"held,omitzero"`
	// Incarnation is a digest, and is the same from Resume to Scanned.
	Incarnation string `json:"incarnation,omitzero"`

	// Halt is why the rows must not be searched, and At the position to blame.
	Halt string `json:"halt,omitzero"`
	At   uint64 `json:"at,omitzero"`
	// Blocker is the digest of the turn that a halt for TurnTooLarge waits for.
	Blocker string `json:"blocker,omitzero"`
	// Aborted has such turns, by digest, with the positions of their aborts.
	Aborted map[string]uint64 `json:"aborted,omitempty"`
	// Epoch changes when a halt ends, so two sound marks of one epoch have only
	// sound ones between them.
	Epoch uint32 `json:"epoch"`
}

// A hold describes a barrier, so that what is behind it need not be read again
// until its turn ends.
type hold struct {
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

func cursorOf(c journal.Cursor) cursor { return cursor{c.Position, []byte(c.State)} }

// startAt is the state of a ref that needs nothing before the cursor.
func startAt(c cursor, incarnation string) state {
	return state{Through: c, Resume: c, Scanned: c, Incarnation: incarnation, Halt: CatchingUp}
}

// stateOf reports false for no mark, and for one that no feed wrote.
func stateOf(m core.Mark) (s state, ok bool) {
	return s, json.Unmarshal([]byte(m.State), &s) == nil
}

// after returns the mark for a state that follows another.
func (s *state) after(before state) (core.Mark, error) {
	if s.Epoch = before.Epoch; before.Halt != "" && s.Halt == "" {
		s.Epoch = rand.Uint32()
	}
	text, err := json.Marshal(s, json.Deterministic(true))
	return core.Mark{Position: s.Through.Position, State: string(text)}, err
}

// covers reports whether all that can be indexed up to a position has been.
func (s state) covers(position uint64) bool {
	return s.Through.Position >= position || s.Held != nil && s.Scanned.Position >= position
}

func digest(name string) string {
	if name == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}
