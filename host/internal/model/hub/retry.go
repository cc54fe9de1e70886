package hub

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"searchd/internal/retry"
)

// backoff is that of the hub's Python client.
var backoff = retry.Backoff{First: time.Second, Max: 8 * time.Second, Attempts: 6}

// maxWait is the longest that the hub may ask for, a little over its window of rate limits.
const maxWait = 310 * time.Second

// A passingError is worth another attempt.
type passingError struct {
	error
	// header is that of the refusal, if there was one.
	header http.Header
	// gained says that the attempt brought the download further.
	gained bool
}

func mayPass(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

func (r *Repo) withRetries(ctx context.Context, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		passing, ok := errors.AsType[*passingError](err)
		if !ok {
			return err
		}
		if passing.gained {
			failures = 1
		}
		wait, asked := askedWait(passing.header)
		if !asked {
			wait = backoff.Delay(failures)
		}
		if failures == backoff.Attempts || wait > maxWait || !r.sleep(ctx, wait) {
			return err
		}
	}
}

// usedUp matches a RateLimit header that has no requests left, as in "resolvers";r=0;t=55.
var usedUp = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

func askedWait(header http.Header) (wait time.Duration, asked bool) {
	text := header.Get("Retry-After")
	if match := usedUp.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		text, wait = match[1], time.Second // Its seconds are rounded down.
	}
	seconds, err := strconv.ParseUint(text, 10, 31)
	return wait + time.Duration(seconds)*time.Second, err == nil
}
