package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/retry"
)

// maxEmbeddingFailures rides out a refusal or two, which takes a few seconds.
const maxEmbeddingFailures = 3

var pollBackoff = retry.Backoff{First: 10 * time.Millisecond, Max: 500 * time.Millisecond}

var errNotEmbedding = errors.New("the process that holds the storage was told to leave them; stop it, and run this again")

// A PendingError says why AwaitVectors gave up.
type PendingError struct {
	Status wire.Status
	Why    error
}

func (e *PendingError) Error() string {
	return fmt.Sprintf("the words are indexed, but %d of %d chunks still wait for their vectors: %v\nthe next searchd index or searchd serve tries again",
		e.Status.PendingVectors, e.Status.Chunks, e.Why)
}

// AwaitVectors returns once no chunk of the scope waits for its vector, or embedding keeps failing.
func AwaitVectors(ctx context.Context, opts Options) error {
	earlier := -1
	return followVectors(ctx, opts, func(status wire.Status) error {
		e := status.Embedding
		if earlier < 0 || e.Failures < earlier { // A server's last attempt may be from before a remedy.
			earlier = e.Failures
		}
		switch {
		case e.Idle:
			return &PendingError{status, errNotEmbedding}
		case e.Failures > earlier && e.Failures >= maxEmbeddingFailures:
			return &PendingError{status, errors.New(e.Error)}
		}
		return nil
	})
}

// ChunksSince counts those of the sources that were written after a version. A Summary may have
// another count, since a text is cut to fit the model only as it is embedded.
func ChunksSince(ctx context.Context, opts Options, version uint64) (chunks int, _ error) {
	for cursor := new(""); cursor != nil; {
		page, err := ops.Changes.Call(ctx, opts.Service, opts.Scope, core.ChangesQuery{After: version, Cursor: *cursor})
		if err != nil {
			return 0, err
		}
		for _, source := range page.Sources {
			chunks += source.Chunks
		}
		cursor = page.Next
	}
	return chunks, nil
}

// followVectors reports progress until no vector is pending, or look fails.
func followVectors(ctx context.Context, opts Options, look func(wire.Status) error) error {
	total, pending := 0, 0
	defer func() { opts.Observer.Embedding(0, total, 0) }()
	for polls := 1; ; polls++ {
		status, err := ops.Status.Call(ctx, opts.Service, opts.Scope, ops.None{})
		if err != nil || status.Embedding == nil {
			return err
		}
		total, pending = total+max(status.PendingVectors-pending, 0), status.PendingVectors
		opts.Observer.Embedding(pending, total, time.Duration(status.Embedding.SecondsLeft)*time.Second)
		if err := look(status); err != nil {
			return err
		}
		if !pollBackoff.Wait(ctx, polls) {
			return context.Cause(ctx)
		}
	}
}

// reportVectors follows the vectors after each pass of a watch, and says once what holds them up.
func reportVectors(ctx context.Context, opts Options, passed <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-passed:
		}
		said := ""
		// The next pass reports a server that is away.
		err := followVectors(ctx, opts, func(status wire.Status) error {
			e := status.Embedding
			if e.Error != "" && e.Error != said {
				said = e.Error
				opts.Observer.Note("Searching by words until the pending vectors can be made, which will be tried again: " + e.Error)
			}
			if e.Idle {
				return errNotEmbedding
			}
			return nil
		})
		if err == nil && said != "" {
			opts.Observer.Note("The pending vectors have been made.")
		}
	}
}
