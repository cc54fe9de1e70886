package feed_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// A written event is what a producer appended. The model shares no code with the
// feed, and not even the decoder.
type written struct {
	Type        string `json:"type"`
	Incarnation string `json:"incarnation,omitempty"`
	Turn        string `json:"turn,omitempty"`
	ID          string `json:"id,omitempty"`
	Text        string `json:"text,omitempty"`
	position    uint64
}

// A conversation is a partition's history.
type conversation struct {
	name   string
	events []written
}

// A replayed conversation is what its events up to some position amount to.
type replayed struct {
	texts     map[string]string // by id
	open      map[string]uint64 // the starts of turns
	destroyed bool
}

func (c *conversation) replay(through uint64) replayed {
	r := replayed{texts: map[string]string{}, open: map[string]uint64{}}
	pending := map[string][]written{}
	for _, e := range c.events {
		if e.position > through {
			break
		}
		switch e.Type {
		case "begin", "remove", "destroy":
			clear(r.texts)
			clear(r.open)
			clear(pending)
			r.destroyed = e.Type == "destroy"
		case "turn_start":
			r.open[e.Turn] = e.position
		case "message":
			if e.Turn == "" {
				r.texts[e.ID] = e.Text
			} else {
				pending[e.Turn] = append(pending[e.Turn], e)
			}
		case "turn_commit":
			for _, m := range pending[e.Turn] {
				r.texts[m.ID] = m.Text
			}
			fallthrough
		case "turn_abort":
			delete(pending, e.Turn)
			delete(r.open, e.Turn)
		}
	}
	// An excision holds from the moment it is written, wherever the watermark is.
	for _, e := range c.events {
		if e.Type == "excise" {
			delete(r.texts, e.ID)
		}
	}
	return r
}

func (c *conversation) end() uint64 {
	if len(c.events) == 0 {
		return 0
	}
	return c.events[len(c.events)-1].position
}

var replayWords = []string{"apple", "birch", "cedar"}

// randomEvent returns an event that may come next. Serial is new at each call.
func (c *conversation) randomEvent(random *rand.Rand, serial int) written {
	now := c.replay(c.end())
	open, stored := slices.Sorted(maps.Keys(now.open)), slices.Sorted(maps.Keys(now.texts))
	pick := func(names []string) string { return names[random.IntN(len(names))] }
	message := written{Type: "message", ID: fmt.Sprint("m", serial), Text: fmt.Sprint(pick(replayWords), " said ", serial)}
	var recent []string
	for _, e := range c.events[max(0, len(c.events)-15):] {
		if e.Type == "message" {
			recent = append(recent, e.ID)
		}
	}
	switch n := random.IntN(100); {
	case n < 16 && len(open) < 3:
		// Names come back, as those of a producer that restarts do.
		if name := fmt.Sprint("t", random.IntN(6)); !slices.Contains(open, name) {
			return written{Type: "turn_start", Turn: name}
		}
	case n < 50 && len(open) > 0:
		message.Turn = pick(open)
		if len(stored) > 0 && n%4 == 0 {
			message.ID = pick(stored)
		}
	case n >= 50 && n < 70 && len(open) > 0:
		return written{Type: "turn_commit", Turn: pick(open)}
	case n >= 70 && n < 77 && len(open) > 0:
		return written{Type: "turn_abort", Turn: pick(open)}
	case n >= 77 && n < 87 && len(recent) > 0:
		return written{Type: "excise", ID: pick(recent)}
	case n >= 87 && n < 91 && len(stored) > 0:
		message.ID = pick(stored)
	case n == 98:
		return written{Type: "begin", Incarnation: fmt.Sprint("i", serial)}
	case n == 99:
		return written{Type: "remove"}
	}
	return message
}
