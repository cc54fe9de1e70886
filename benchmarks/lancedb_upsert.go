package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
)

const (
	upsertRow = "one durable upsert over HTTP"
	// LanceDB slows as its fragments pile up, so the rounds are short.
	upsertsPerRound = 20
)

// upsertRound makes the writes from first on.
func (r *lanceRun) upsertRound(first int) (pass vectors.Pass, _ error) {
	for w := first; w < first+upsertsPerRound; w++ {
		var result core.UpsertResult
		request, start := vectors.Upsert(r.texts.Write(w), r.set.Query(w%r.set.Queries), r.space), time.Now()
		if err := r.call("upsert", request, &result); err != nil {
			return pass, err
		}
		pass.Seconds = append(pass.Seconds, time.Since(start).Seconds())
		if !result.Written {
			return pass, fmt.Errorf("searchd did not write %s", result.Source)
		}
	}
	return pass, nil
}

func (r *lanceRun) upsertsAlone() error {
	var ours vectors.Timing
	for first, start := 0, time.Now(); time.Since(start) < profileSpan; first += upsertsPerRound {
		pass, err := r.upsertRound(first)
		if err != nil {
			return err
		}
		ours.Add(pass)
	}
	r.Report(aloneRow(upsertRow, ours.Microseconds, r.set.String()))
	return nil
}

func (r *lanceRun) upserts() (err error) {
	if r.Profile != "" {
		syscall.Sync()
		return r.server.profile(r.Profile, profileSpan, r.upsertsAlone)
	}
	peer, err := r.set.LanceDBWriter(filepath.Join(r.home, "lancedb"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.Close()) }()
	// Otherwise the first syncs would also write out the two copies.
	syscall.Sync()
	var ours, theirs vectors.Timing
	var syncs []float64
	for round := range 1 + vectorRounds(r.Env) {
		first := round * upsertsPerRound
		ourPass, ourErr := r.upsertRound(first)
		theirPass, theirErr := peer.Variants[0].Run(vectors.Request{Setting: first, Count: upsertsPerRound})
		sync, err := syncTime(r.home)
		if err := errors.Join(ourErr, theirErr, err); err != nil {
			return err
		}
		if want := r.set.Count + (first+upsertsPerRound)/2; theirPass.Rows[0] != want {
			return fmt.Errorf("LanceDB has %d rows, not %d", theirPass.Rows[0], want)
		}
		if round > 0 {
			ours.Add(ourPass)
			theirs.Add(theirPass)
			syncs = append(syncs, sync)
		}
	}
	note := fmt.Sprintf("merge_insert in process; both are given the vector; %v; the disk writes and syncs a new 4 KiB file in %.2f ms", r.set, bench.Median(syncs))
	r.compare(upsertRow+", against LanceDB's unsynced one", 10, ours, theirs, note)
	return nil
}

// syncTime returns the mean milliseconds to write and sync a small new file in dir.
func syncTime(dir string) (float64, error) {
	var total time.Duration
	for range upsertsPerRound {
		file, err := os.CreateTemp(dir, "sync")
		if err != nil {
			return 0, err
		}
		start := time.Now()
		_, err = file.Write(make([]byte, 4096))
		err = errors.Join(err, file.Sync())
		total += time.Since(start)
		if err := errors.Join(err, file.Close()); err != nil {
			return 0, err
		}
	}
	return total.Seconds() * 1e3 / upsertsPerRound, nil
}
