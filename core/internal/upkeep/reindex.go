package upkeep

import (
	"context"
	"time"

	"searchd/core/internal/catalog"
)

// A reindexRun is the reindex that this process is working on.
type reindexRun struct {
	generation uint64
	stop       context.CancelFunc
}

// reindex runs the root's reindex until it is done, or no longer this process's to do.
func (k *Scheduler) reindex(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var generation uint64
	k.writer.Between(func(log *catalog.Log) {
		if root := log.Root(); root != nil && root.Reindexing() {
			generation = root.Reindex.Generation
			k.reindexRun = reindexRun{generation, stop}
		}
	})
	if generation == 0 {
		return nil
	}
	if err := k.pool.Reindex(ctx, k.writer, generation); ctx.Err() == nil {
		return err
	}
	return nil
}

// stopStaleReindex stops the work on a reindex that has ended, or that another process has taken over.
func (k *Scheduler) stopStaleReindex(log *catalog.Log) {
	run, root := k.reindexRun, log.Root()
	if run.stop != nil && (!root.Reindexing() || root.Reindex.Generation != run.generation || !k.due(log, reindexes)) {
		run.stop()
		k.reindexRun = reindexRun{}
	}
}

// RetryReindexNow ends the pause after a reindex's failure.
func (k *Scheduler) RetryReindexNow() {
	k.writer.Between(func(*catalog.Log) { k.lanes[reindexes].failures, k.lanes[reindexes].at = 0, time.Time{} })
}
