package feed

import (
	"errors"
	"fmt"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// The reasons of a refusal and of Coverage.
const (
	NotIndexed   = "not_indexed"
	CatchingUp   = "catching_up"
	Rebuilding   = "rebuilding"
	Corrupt      = "corrupt"
	TurnTooLarge = "turn_too_large"
	Undecodable  = "undecodable"
	Rejected     = "rejected"
	OverQuota    = "over_quota" // It is also the engine's reason for refusing the write.
	Gap          = "retention_gap"
	Absent       = "absent"
	Removing     = "removing"
	Foreign      = "foreign_scope"
	Unreachable  = "journal_unreachable"
	TailTooLong  = "tail_too_long"
	Excising     = "excision_pending"
	Degraded     = "degraded"
	NotReached   = "min_position"
)

// staleAnalysis is the engine's reason for terms that an earlier release made.
const staleAnalysis = "stale_analysis"

const startAgain = `, or append a "begin" with a new incarnation`

var explanations = map[string]string{
	NotIndexed:          "its partition has not been indexed yet: try again shortly",
	CatchingUp:          "it is catching up with its partition: try again shortly",
	Rebuilding:          "it is being rebuilt from its partition: try again shortly",
	Corrupt:             "its stored bytes are damaged, and it is rebuilt unless its root is too: try again shortly, or run searchd check and searchd repair",
	TurnTooLarge:        "a turn, with all that lies between its start and its end, is more than a pass may read: abort the turn if it is open" + startAgain,
	Undecodable:         "an event cannot be decoded: correct the partition" + startAgain,
	Rejected:            "the engine or a plugin refuses a message: excise it, correct the settings and restart" + startAgain,
	OverQuota:           "its next messages would take it past max_sources or max_bytes: raise the quota and reload, excise messages" + startAgain,
	Gap:                 "the journal's retention removed events before they were indexed: write the partition again from a \"begin\" with a new incarnation",
	Absent:              `the journal does not have its partition just now: put that back, if only with a "remove" event`,
	Removing:            "its partition was removed or destroyed, and the scope is about to follow: try again shortly",
	Foreign:             "it was not written by this feed, which leaves it alone: change scope_prefix, or drop the scope while the feed is not configured",
	Unreachable:         "its journal cannot be read, so excisions cannot be ruled out: see the log, and try again",
	TailTooLong:         "too much of its partition is unread to check for excisions: try again shortly",
	Excising:            "an excision could not be applied yet: try again shortly",
	Degraded:            "notifications may have been lost, and it is behind its partition: try again shortly",
	staleAnalysis:       "an earlier release cut its text into terms, and it is being rebuilt: try again shortly",
	core.ReasonOtherKey: "it was indexed under another key, and is being rebuilt: try again shortly",
	NotReached:          "its watermark has not reached min_position: try again shortly, or end the turn that holds it back",
}

// refusal is the error of a search that may not run. at is the position at which the
// trouble starts, or 0.
func refusal(scope, reason string, at uint64) *core.Error {
	where := ""
	if at > 0 {
		where = fmt.Sprintf(" from position %d", at)
	}
	return wire.Unavailable(reason, "scope %q is unavailable%s, because %s", scope, where, explanations[reason])
}

// isLasting reports whether a halt stays until the journal or the settings change.
func isLasting(reason string) bool {
	return reason != "" && reason != CatchingUp && reason != Rebuilding
}

// A journalError is a failure to read the journal.
type journalError struct{ error }

func (e journalError) Unwrap() error { return e.error }

// reasonOf is one fixed word for a failure. Unlike the engine's messages, it
// quotes no event, so it can be logged and counted.
func reasonOf(err error) string {
	e, known := errors.AsType[*core.Error](err)
	switch {
	case errors.Is(err, journal.ErrAbsent):
		return Absent
	case errors.Is(err, journal.ErrGap):
		return Gap
	case errors.Is(err, journal.ErrRewritten):
		return Rebuilding
	case errors.As(err, new(journalError)):
		return Unreachable
	case !known:
		return "internal"
	case e.Reason != "":
		return e.Reason
	}
	return string(e.Code)
}

// rebuildReason returns the reason if only a rebuild cures the failure, and else "".
func rebuildReason(err error) string {
	switch {
	case errors.Is(err, core.ErrCorrupt):
		return Corrupt
	case core.IsOtherKey(err):
		return core.ReasonOtherKey
	case reasonOf(err) == staleAnalysis:
		return staleAnalysis
	}
	return ""
}
