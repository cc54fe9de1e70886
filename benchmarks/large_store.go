package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/synthetic"
	"searchd/benchmarks/internal/work"
)

// A store is a side's loaded scope in the work folder. Only copies of it are served.
type store struct {
	side side
	home string
	// seconds is how long it took to load, and to compact if it is compacted.
	seconds float64
	// objects has the size of each object, by key.
	objects map[string]int64
}

// stores returns the store of each side.
func (r *largeRun) stores(data *synthetic.Set, compacted bool) (stores [2]store, err error) {
	for i, who := range r.sides() {
		if stores[i], err = r.store(who, data, compacted); err != nil {
			return stores, err
		}
	}
	return stores, nil
}

// store returns a side's store, and makes it first if need be.
func (r *largeRun) store(who side, data *synthetic.Set, compacted bool) (store, error) {
	home := filepath.Join(r.Dir, "large", fmt.Sprintf("%dx%d", data.Chunks, data.Dimensions), who.name)
	code, err := r.codeOfStore(who, home)
	if err != nil {
		return store{}, err
	}
	inputs := fmt.Sprint(synthetic.Recipe, data.Shape, r.text.SHA256, code)
	loaded, err := r.cachedStore(who, home, inputs, func(home string) (float64, error) { return r.load(who, home, data) })
	if err != nil || !compacted {
		return loaded, err
	}
	return r.cachedStore(who, home+"-compacted", inputs, func(home string) (float64, error) { return r.compact(loaded, home) })
}

func (r *largeRun) codeOfStore(who side, home string) (string, error) {
	if who == r.releaseOne {
		return releaseOneCommit, nil
	}
	return r.CodeOfStore(home)
}

func (r *largeRun) cachedStore(who side, home, inputs string, build func(home string) (seconds float64, err error)) (store, error) {
	s, timing := store{side: who, home: home}, filepath.Join(home, "seconds")
	err := work.Step(home, inputs, func() error {
		seconds, err := build(home)
		if err != nil {
			return err
		}
		return os.WriteFile(timing, fmt.Append(nil, seconds), 0o644)
	})
	if err != nil {
		return s, err
	}
	noted, err := os.ReadFile(timing)
	if err != nil {
		return s, err
	}
	if _, err := fmt.Sscan(string(noted), &s.seconds); err != nil {
		return s, fmt.Errorf("%s: %w", timing, err)
	}
	if s.objects, err = objectsOf(home); err != nil {
		return s, err
	}
	r.Logf("%s: %.1f MB in %d files, made in %.1f s", home, s.megabytes(), len(s.objects), s.seconds)
	return s, nil
}

// load fills a new store, and returns the time until upkeep had settled.
func (r *largeRun) load(who side, home string, data *synthetic.Set) (seconds float64, err error) {
	err = r.serve(who, home, "", func(s *server) error {
		start := time.Now()
		if err := s.sendBatches(data); err != nil {
			return err
		}
		r.Logf("%s took in %s in %.1f s", who.name, describe(data), time.Since(start).Seconds())
		end, err := s.settle()
		if err != nil {
			return err
		}
		seconds = end.Sub(start).Seconds()
		status, err := s.status()
		if err == nil && status.Chunks != data.Chunks {
			err = fmt.Errorf("the scope has %d chunks, and not %d", status.Chunks, data.Chunks)
		}
		return err
	})
	return seconds, err
}

// sendBatches sends every source, two batches at a time.
func (s *server) sendBatches(data *synthetic.Set) error {
	// Two bodies of this size fit the default write_memory with room to spare.
	const bodyBytes = 16 << 20
	perBatch := bodyBytes / len(data.AppendUpsert(nil, 0, 0))
	var taken atomic.Int64
	senders, ctx := errgroup.WithContext(context.Background())
	for range 2 {
		senders.Go(func() error {
			var body []byte
			for ctx.Err() == nil {
				from := int(taken.Add(1)-1) * perBatch
				if from >= data.Sources() {
					break
				}
				body = data.AppendBatch(body[:0], from, min(from+perBatch, data.Sources()))
				if _, err := s.post("batch", body, `"committed"`); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return senders.Wait()
}

// compact makes a compacted copy of a store, and returns the time of its load and compaction together.
func (r *largeRun) compact(loaded store, home string) (seconds float64, err error) {
	if err := loaded.linkInto(home); err != nil {
		return 0, err
	}
	err = r.serve(loaded.side, home, "", func(s *server) error {
		start := time.Now()
		if _, err := s.post("compact", nil, `"segments"`); err != nil {
			return err
		}
		end, err := s.settle()
		seconds = loaded.seconds + end.Sub(start).Seconds()
		return err
	})
	return seconds, err
}

func (s store) path(key string) string { return filepath.Join(s.home, "data", key) }

func (s store) megabytes() (total float64) {
	for _, size := range s.objects {
		total += float64(size) / 1e6
	}
	return total
}

// linkInto gives another home the store's objects. They never change, so hard links are a copy.
func (s store) linkInto(home string) error {
	for key := range s.objects {
		to := store{home: home}.path(key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Link(s.path(key), to)); err != nil {
			return err
		}
	}
	return nil
}

// objectsOf returns the sizes of the objects in a home's store, by key. The lock, the reserve
// and all else whose name starts with a dot are no objects.
func objectsOf(home string) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := eachFile(filepath.Join(home, "data"), func(key string, info fs.FileInfo) {
		if !strings.HasPrefix(key, ".") {
			sizes[key] = info.Size()
		}
	})
	return sizes, err
}

// eachFile visits the files under a folder in which a server may be deleting them.
func eachFile(folder string, visit func(name string, info fs.FileInfo)) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				visit(name, info)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
