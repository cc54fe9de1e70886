package ingest

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/core"
	"searchd/internal/retry"
)

var fileBackoff = retry.Backoff{First: retryAfter, Max: 15 * time.Minute}

// maxPluginTries takes about three hours. A plugin fails alike for a service that
// hangs and for a text that it will never take, so its failures are neither final at
// once nor tried for ever.
const maxPluginTries = 20

// mayPass reports whether a file that was skipped for this reason may succeed unchanged.
func mayPass(why error) bool {
	_, unopened := errors.AsType[*fs.PathError](why)
	return unopened || format.Passing(why) || errors.Is(why, core.ErrPluginFailed)
}

// isOutage reports whether the failure of a whole pass may end by itself, or by a remedy
// that needs this process to stay up.
func isOutage(err error) bool {
	outages := []error{core.ErrBusy, core.ErrAmbiguous, core.ErrStorage, core.ErrEmbedderUnavailable, core.ErrFull, core.ErrCorrupt}
	return slices.ContainsFunc(outages, func(code error) bool { return errors.Is(err, code) })
}

// retries holds, by path, the files that a watch will read again though they have not changed.
type retries map[string]pendingRetry

type pendingRetry struct {
	failures int
	due      time.Time
}

// record notes how the reading of a file ended. why is nil unless the failure may pass.
func (r retries) record(path string, why error, now time.Time) {
	p := r[path]
	p.failures++
	if why == nil || errors.Is(why, core.ErrPluginFailed) && p.failures >= maxPluginTries {
		delete(r, path)
		return
	}
	p.due = now.Add(fileBackoff.Delay(p.failures))
	r[path] = p
}

func (r retries) isDue(path string, now time.Time) bool {
	p, ok := r[path]
	return ok && !p.due.After(now)
}

// untilNext returns the time until a file is due, or longest if that is sooner.
func (r retries) untilNext(now time.Time, longest time.Duration) time.Duration {
	for _, p := range r {
		longest = min(longest, p.due.Sub(now))
	}
	return longest
}
