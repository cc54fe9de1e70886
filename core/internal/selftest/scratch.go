package selftest

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"searchd/internal/retry"
)

// Scratch keys are probe/<Unix time>-<random>-<attempt>-<letter>.
const scratchPrefix = "probe/"

var scratchKey = regexp.MustCompile(`^` + scratchPrefix + `(\d+)-[0-9a-f]{16}-\d+-[a-z]$`)

// Deleting a key of a running attempt would make a sound store fail the test. So
// another process's key is removed only once it has been watched for longer than any
// attempt takes, or when it is too old for a wrong clock to explain its age.
const (
	minWatchTime = 2 * attemptTimeout
	abandonedAge = 24 * time.Hour
	cleanUpPage  = 1000
)

// Close waits this long for the scratch keys to go.
const closeGrace = 2 * time.Second

func (s *Store) prefix(attempt int) string {
	return fmt.Sprintf("%s%d-%s-%d-", scratchPrefix, time.Now().Unix(), s.id, attempt)
}

// withCloseGrace returns a context that ends a little after ctx does.
func withCloseGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		retry.Sleep(late, closeGrace)
		cancel()
	})
	return late, func() {
		stop()
		cancel()
	}
}

// clear removes the attempt's keys if it can. removeLeftovers takes any that stay.
func (a *attempt) clear(ctx context.Context) {
	if len(a.written) > 0 {
		ctx, cancel := withCloseGrace(ctx)
		defer cancel()
		_ = a.store.Delete(ctx, a.written...)
	}
}

// removeLeftovers removes the keys that crashed processes and failed attempts left.
// With again, it always looks a second time, since a create that failed may yet land.
func (s *Store) removeLeftovers(again bool) {
	var watched map[string]bool
	for ; ; again = false {
		var err error
		if watched, err = s.removeLeftoversOnce(watched); err != nil && s.ctx.Err() == nil {
			s.config.Logger.Warn("the self-test's scratch keys could not be removed", "retry_in", minWatchTime, "error", err)
		}
		if err == nil && len(watched) == 0 && !again {
			return
		}
		if !retry.Sleep(s.ctx, minWatchTime) {
			return
		}
	}
}

// removeLeftoversOnce returns the scratch keys that it saw and did not remove.
func (s *Store) removeLeftoversOnce(watched map[string]bool) (map[string]bool, error) {
	ctx, cancel := withCloseGrace(s.ctx)
	defer cancel()
	page, err := s.List(ctx, scratchPrefix, "", cleanUpPage)
	if err != nil {
		return watched, err
	}
	var abandoned []string
	kept := map[string]bool{}
	for _, object := range page {
		match := scratchKey.FindStringSubmatch(object.Key)
		if match == nil {
			continue
		}
		made, _ := strconv.ParseInt(match[1], 10, 64)
		if watched[object.Key] || strings.Contains(object.Key, s.id) || time.Since(time.Unix(made, 0)) > abandonedAge {
			abandoned = append(abandoned, object.Key)
		} else {
			kept[object.Key] = true
		}
	}
	if len(abandoned) > 0 {
		if err := s.Store.Delete(ctx, abandoned...); err != nil {
			return watched, err
		}
	}
	return kept, nil
}
