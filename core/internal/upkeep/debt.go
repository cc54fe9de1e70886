package upkeep

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/redact"
)

const (
	// A step's chunks follow the embedder's speed, so that a kill loses little and a new edit
	// does not wait long.
	firstStepChunks, maxStepChunks = 32, 8192
	stepTime                       = 2 * time.Second

	// A bulk load has the processor first. Embedding waits until that has paused for bulkPause,
	// but does a step at least every maxEmbeddingPause, which also bounds the pause after a failure.
	bulkPause         = 2 * time.Second
	maxEmbeddingPause = 30 * time.Second

	// routineRefusals in a row, as from an embedder with a rate limit, are not worth a warning.
	routineRefusals = 3

	// paceMemory is about how much of the latest work the pace is a mean of.
	paceMemory = time.Minute
)

// Embedding says how the making of a scope's owed vectors goes in this process.
type Embedding struct {
	// ChunksPerSecond is zero before the first step.
	ChunksPerSecond float64
	// Failures counts those in a row, and Error is the last one's message.
	Failures int
	Error    string
}

// A debt is what a scheduler has learnt from its steps of embedding. None of it need outlast the process.
type debt struct {
	mu sync.Mutex
	// step is the size of the next, or zero for firstStepChunks.
	step int
	// chunks and seconds are sums that fade.
	chunks, seconds float64
	failures        int
	message         string
	// setAside has the ids of the sources that failed alone, and wait until no other is owed.
	setAside map[string]bool
	// setAsideAt is the time of the last failure, if that set a source aside.
	setAsideAt time.Time
	// waitingSince is when the next step could first have started, or zero.
	waitingSince time.Time
}

// Embedding may be called from any goroutine.
func (k *Scheduler) Embedding() Embedding {
	d := &k.debt
	d.mu.Lock()
	defer d.mu.Unlock()
	e := Embedding{Failures: d.failures, Error: d.message}
	if d.seconds > 0 {
		e.ChunksPerSecond = d.chunks / d.seconds
	}
	return e
}

// nextEmbedding is nextWork for that lane. A reindex goes first, since it may make the vectors needless.
func (k *Scheduler) nextEmbedding(root *catalog.Root, now time.Time) (at time.Time, wanted bool) {
	d := &k.debt
	d.mu.Lock()
	defer d.mu.Unlock()
	if k.pool.Embed == nil || !root.OwesVectors() {
		d.failures, d.message, d.setAside, d.waitingSince = 0, "", nil, time.Time{}
		return at, false
	}
	d.waitingSince = cmp.Or(d.waitingSince, now)
	lastOwed, lastBulk := k.writer.LastOwed()
	at = catalog.Earlier(lastBulk.Add(bulkPause), d.waitingSince.Add(maxEmbeddingPause))
	// A pause that one source has caused holds up no later write.
	if paused := k.lanes[embedding].at; paused.After(at) && (d.setAsideAt.IsZero() || !lastOwed.After(d.setAsideAt)) {
		at = paused
	}
	return at, k.lanes[reindexes].running == 0
}

func (d *debt) stepChunks() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.step, firstStepChunks)
}

func (d *debt) isSetAside(id []byte) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.setAside[string(id)]
}

// retrySetAside reports whether there were any.
func (d *debt) retrySetAside() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	were := len(d.setAside) > 0
	d.setAside = nil
	return were
}

func (d *debt) noteStep(chunks int, took time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	kept := float64(paceMemory) / float64(paceMemory+took)
	d.chunks, d.seconds = kept*d.chunks+float64(chunks), kept*d.seconds+took.Seconds()
	d.failures, d.message, d.waitingSince = 0, "", time.Time{}
	switch step := cmp.Or(d.step, firstStepChunks); {
	case took < stepTime/2 && 2*chunks >= step:
		d.step = min(2*step, maxStepChunks)
	case took > 2*stepTime && step > firstStepChunks:
		d.step = step / 2
	}
}

// noteFailure returns the error to log, which has none of a plugin's words since those may be the
// user's. It is nil if the next step, with fewer sources, is to find out which one is to blame.
func (d *debt) noteFailure(step *Step, err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waitingSince, d.setAsideAt = time.Time{}, time.Time{}
	if errors.Is(err, fault.ErrPluginFailed) || errors.Is(err, fault.ErrInvalid) {
		if n := len(step.Sources); n > 1 {
			d.step = max(min(n, cmp.Or(d.step, firstStepChunks))/2, 1)
			return nil
		}
		if d.setAside == nil {
			d.setAside = map[string]bool{}
		}
		d.setAside[step.Sources[0].ID], d.setAsideAt = true, time.Now()
	}
	d.failures++
	if explained, ok := errors.AsType[*fault.Error](err); ok {
		d.message = explained.Message
		return explained.Code
	}
	d.message = redact.Error(err)
	return err
}
