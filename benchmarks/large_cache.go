package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"searchd/benchmarks/internal/bench"
)

// cappedCache searches a bucket through a cache that holds a tenth of the scope.
func (r *largeRun) cappedCache(remote *remoteStore) error {
	capBytes := int64(remote.megabytes() * 1e6 / 10)
	_, err := r.serveRemote(remote, 0, fmt.Sprintf("[cache]\nmax = \"%dB\"\n", capBytes), func(s *server) error {
		var times []float64
		peak, err := peakDiskUse(filepath.Join(s.cmd.Dir, "cache", "copies"), func() error {
			for query := range remote.searches {
				took, err := remote.ask(s, query)
				if err != nil {
					return err
				}
				times = append(times, took)
			}
			return nil
		})
		if err != nil {
			return err
		}
		r.report(bench.Row{
			Name: "hybrid search through a cache of a tenth of the scope", Ours: bench.Median(times), Unit: "ms",
			Note: fmt.Sprintf("%d queries, with at most %.1f of %.1f MB on disk", len(times), float64(peak)/1e6, float64(capBytes)/1e6),
		})
		if peak == 0 || peak > capBytes {
			return fmt.Errorf("the cache's copies took %d bytes of disk, with a cap of %d", peak, capBytes)
		}
		repeated, err := s.repeatSearch(remote.searches[0])
		if err != nil {
			return err
		}
		r.report(timeRow("repeated search through that cache, against a directory", "ms", 0, []float64{repeated}, []float64{remote.repeated}, ""))
		return nil
	})
	return err
}

// repeatSearch returns the median milliseconds of one search that is sent over and over.
func (s *server) repeatSearch(body []byte) (float64, error) {
	_, times, err := s.searchEach(slices.Repeat([][]byte{body}, 101))
	if err != nil {
		return 0, err
	}
	return bench.Median(times), nil
}

// peakDiskUse returns the most bytes of disk that a folder's files were seen to take while do
// ran. It counts blocks, since a copy may be sparse.
func peakDiskUse(folder string, do func() error) (peak int64, err error) {
	done := make(chan error, 1)
	go func() { done <- do() }()
	for running := true; running; {
		select {
		case doErr := <-done:
			err, running = errors.Join(err, doErr), false
		case <-time.After(10 * time.Millisecond):
		}
		// One walk could see a file before its eviction, and another after it took that room.
		// So each counts with the lesser of two looks.
		first, used := map[string]int64{}, int64(0)
		room := func(info fs.FileInfo) int64 { return 512 * info.Sys().(*syscall.Stat_t).Blocks }
		err = errors.Join(err,
			eachFile(folder, func(name string, info fs.FileInfo) { first[name] = room(info) }),
			eachFile(folder, func(name string, info fs.FileInfo) { used += min(first[name], room(info)) }))
		peak = max(peak, used)
	}
	return peak, err
}
