package probe

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"searchd/internal/retry"
)

// Scratch keys are probe/<Unix time>-<random>-<trial>-<letter>.
const top = "probe/"

var scratchKey = regexp.MustCompile(`^` + top + `(\d+)-[0-9a-f]{16}-\d+-[a-z]$`)

// To delete a key of a running trial would make a sound store fail it. So another
// process's key goes only once it has been watched for longer than any trial
// takes, or when it is older than any clock is wrong.
const (
	watchFor  = 2 * trialLimit
	surelyOld = 24 * time.Hour
	tidyPage  = 1000
)

// Close waits this long for the scratch keys to go.
const linger = 2 * time.Second

func newID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

func (g *Gate) prefix(trial int) string {
	return fmt.Sprintf("%s%d-%s-%d-", top, time.Now().Unix(), g.id, trial)
}

// lingering returns a context that ends a little after ctx does.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		retry.Sleep(late, linger)
		cancel()
	})
	return late, func() {
		stop()
		cancel()
	}
}

// clear removes the trial's keys if it can. Any that stay are left to tidy.
func (t *trial) clear(ctx context.Context) {
	if len(t.written) > 0 {
		ctx, cancel := lingering(ctx)
		defer cancel()
		_ = t.store.Delete(ctx, t.written...)
	}
}

// tidy removes what crashed processes and failed trials left. Again asks for a
// second look in any case, as a create that failed may yet land.
func (g *Gate) tidy(again bool) {
	var watched map[string]bool
	for ; ; again = false {
		var err error
		if watched, err = g.tidyOnce(watched); err != nil && g.ctx.Err() == nil {
			g.config.Logger.Warn("the probe's scratch keys could not be removed", "retry_in", watchFor, "error", err)
		}
		if err == nil && len(watched) == 0 && !again || !retry.Sleep(g.ctx, watchFor) {
			return
		}
	}
}

// tidyOnce returns the scratch keys that it saw and did not remove.
func (g *Gate) tidyOnce(watched map[string]bool) (map[string]bool, error) {
	ctx, cancel := lingering(g.ctx)
	defer cancel()
	page, err := g.List(ctx, top, "", tidyPage)
	if err != nil {
		return watched, err
	}
	var victims []string
	spared := map[string]bool{}
	for _, object := range page {
		match := scratchKey.FindStringSubmatch(object.Key)
		if match == nil {
			continue
		}
		made, _ := strconv.ParseInt(match[1], 10, 64)
		if watched[object.Key] || strings.Contains(object.Key, g.id) || time.Since(time.Unix(made, 0)) > surelyOld {
			victims = append(victims, object.Key)
		} else {
			spared[object.Key] = true
		}
	}
	if len(victims) > 0 {
		if err := g.Store.Delete(ctx, victims...); err != nil {
			return watched, err
		}
	}
	return spared, nil
}
