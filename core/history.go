package core

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"searchd/core/internal/handle"
	"searchd/internal/limits"
)

// A ChangesQuery asks for one page of the live sources that were written after
// a version.
type ChangesQuery struct {
	// After is exclusive.
	After uint64 `query:"after"`
	// Cursor is the Next of the page before, or "".
	Cursor string `query:"cursor"`
	// Limit is 1 to 1,000; zero means 1,000.
	Limit int `query:"limit"`
}

// A Change is a live source, with the version of the commit that wrote it.
type Change struct {
	SourceInfo
	Version uint64 `json:"version"`
}

// A ChangesPage answers a ChangesQuery.
type ChangesPage struct {
	Sources []Change `json:"sources"`
	// Next is the next page's Cursor when more remain.
	Next    *string `json:"next"`
	Version uint64  `json:"version" doc:"The ref's. The last page's is the after of your next poll."`
}

// A Commit is one change of a scope's content. It counts sources.
type Commit struct {
	Version uint64    `json:"version"`
	Time    time.Time `json:"time"`
	Upserts int       `json:"upserts"`
	Deletes int       `json:"deletes"`
	// Promoted says that main took another ref's content, which the counts leave out.
	Promoted bool `json:"promoted,omitzero"`
}

// Changes lists sources by version and then id. It reads no text, and a deleted
// source leaves no trace. One that is written again between two pages moves to
// the end, so following the cursor misses nothing. A promotion that does more
// than add later changes to main's counts as writing every source.
func (s *Scope) Changes(ctx context.Context, q ChangesQuery) (ChangesPage, error) {
	limit, err := pageLimit(q.Limit)
	if err != nil {
		return ChangesPage{}, err
	}
	version, id, err := parseCursor(q.Cursor)
	if err != nil {
		return ChangesPage{}, err
	}
	if version <= q.After {
		version, id = min(q.After, math.MaxUint64-1)+1, ""
	}
	page := ChangesPage{Sources: []Change{}}
	err = s.read(ctx, func(snap *handle.Snapshot) error {
		if err := s.unlockRevisions(snap); err != nil {
			return err
		}
		infos, more := snap.Changes(version, id, limit)
		for _, info := range infos {
			page.Sources = append(page.Sources, Change{sourceInfo(snap, info), info.Version})
		}
		page.Version = snap.Ref().Version
		if more {
			page.Next = new(formatCursor(infos[limit-1].Version, infos[limit-1].ID))
		}
		return nil
	})
	if err != nil {
		return ChangesPage{}, err
	}
	return page, nil
}

// A cursor names a place and no segment, so it outlasts merges and restarts.
func formatCursor(version uint64, id string) string {
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, version), id...))
}

func parseCursor(cursor string) (version uint64, id string, err error) {
	if cursor == "" {
		return 0, "", nil
	}
	// Versions stay far below 2^56, so the first byte tells most other text from a cursor.
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(data) < 8 || data[0] != 0 || checkRequiredName("", string(data[8:]), limits.SourceID) != nil {
		return 0, "", invalid("cursor", "is not one that changes gave: pass a page's next as it is, or leave it out")
	}
	return binary.BigEndian.Uint64(data), string(data[8:]), nil
}

// Timeline returns those of the scope's last 64 commits that changed the ref's
// content, newest first, back to its last drop. It reads only the root.
func (s *Scope) Timeline(ctx context.Context) ([]Commit, error) {
	commits := []Commit{}
	err := s.read(ctx, func(snap *handle.Snapshot) error {
		log := snap.Root.Commits
		for i, c := range slices.Backward(log) {
			upserts, deletes := c.Counts(snap.Ref())
			switch promoted := c.Promoted && s.ref == ""; {
			case upserts+deletes > 0 || promoted:
				commits = append(commits, Commit{c.Version, c.Time.UTC().Truncate(time.Millisecond), int(upserts), int(deletes), promoted})
			case c.Upserts+c.Deletes > 0 || c.Promoted || len(c.Others) > 0: // It changed another ref.
			case i > 0 && c.Version != log[i-1].Version: // Upkeep leaves the version alone, so this is a drop.
				return nil
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return commits, nil
}
