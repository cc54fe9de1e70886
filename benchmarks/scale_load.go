package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/core"
)

// search sends queries one after another for a time, and returns their milliseconds, sorted.
func (r *scaleRun) search(s *server, first int, span time.Duration) (times []float64, err error) {
	for i, start := first, time.Now(); time.Since(start) < span; i++ {
		took, err := s.post("search", r.searches[i%len(r.searches)], `"results"`)
		if err != nil {
			return nil, err
		}
		times = append(times, took.Seconds()*1e3)
	}
	slices.Sort(times)
	return times, nil
}

func (r *scaleRun) throughput(s *server) error {
	counts, span := []int{1, 2, 4, 16, 64, 256}, 3*time.Second
	if r.Quick {
		counts, span = []int{1, 16, 256}, time.Second
	}
	if _, err := r.search(s, 0, time.Second); err != nil {
		return err
	}
	for _, connections := range counts {
		var clients errgroup.Group
		each, start := make([][]float64, connections), time.Now()
		for i := range each {
			clients.Go(func() (err error) {
				each[i], err = r.search(s, i*len(r.searches)/connections, span)
				return err
			})
		}
		if err := clients.Wait(); err != nil {
			return err
		}
		seconds, times := time.Since(start).Seconds(), slices.Concat(each...)
		slices.Sort(times)
		r.Report(bench.Row{
			Name: fmt.Sprintf("searches over HTTP, connections: %d", connections), Ours: float64(len(times)) / seconds, Unit: "a second",
			Note: fmt.Sprintf("median %.2f ms, p99 %.2f ms", bench.Median(times), bench.Percentile99(times)),
		})
	}
	return nil
}

// upsertParagraph writes a source, and returns how long that took.
func (s *server) upsertParagraph(id string, p corpus.Paragraph) (time.Duration, error) {
	section := core.Section{ID: "1", Heading: p.Heading, Chunks: []core.Chunk{{Text: p.Text}}}
	body, err := json.Marshal(map[string]any{"source": id, "title": p.Title, "sections": []core.Section{section}})
	if err != nil {
		return 0, err
	}
	return s.post("upsert", body, `"written":true`)
}

// upserts writes to the small scope and the large in turn, so that both meet the same disk.
func (r *scaleRun) upserts(small *scaleDir, large *server) (err error) {
	other, err := startServer(r.binary, small.dir, r.Threads)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, other.stop()) }()
	var times [2][]float64
	for i := range 500 {
		for side, s := range []*server{other, large} {
			took, err := s.upsertParagraph(fmt.Sprint("note/", i), r.paragraphs[i*7919%len(r.paragraphs)])
			if err != nil {
				return err
			}
			times[side] = append(times[side], took.Seconds()*1e3)
		}
	}
	from, to := bench.Median(times[0]), bench.Median(times[1])
	r.limit("growth of a small upsert's latency", to/from, 1.5, "times", fmt.Sprintf("median %.2f ms, then %.2f ms", from, to))
	return nil
}

func (r *scaleRun) underWrites(s *server, home *scaleDir) error {
	span := 40 * time.Second
	if r.Quick {
		span = 20 * time.Second
	}
	idle, err := r.search(s, 0, span/4)
	if err != nil {
		return err
	}
	before, err := home.segments()
	if err != nil {
		return err
	}
	s.peakMB()

	writers, ctx := errgroup.WithContext(context.Background())
	ctx, cancel := context.WithCancel(ctx)
	writers.Go(func() error { return r.keepWriting(ctx, s, writers) })
	busy, err := r.search(s, 0, span)
	cancel()
	if err := errors.Join(err, writers.Wait()); err != nil {
		return err
	}
	after, err := home.segments()
	if err != nil {
		return err
	}
	var rewritten int64
	for name, size := range before {
		if _, kept := after[name]; !kept {
			rewritten += size
		}
	}
	r.limit("growth of search p99 under writes", bench.Percentile99(busy)/bench.Percentile99(idle), 3, "times",
		fmt.Sprintf("%.2f ms idle, %.2f ms under writes; %d MB of the index were rewritten meanwhile", bench.Percentile99(idle), bench.Percentile99(busy), rewritten/1e6))
	r.memory("serving memory under writes", s.peakMB(), 100)
	return nil
}

// keepWriting starts 100 new sources and one replacement a second, however long each takes.
func (r *scaleRun) keepWriting(ctx context.Context, s *server, writers *errgroup.Group) error {
	random := rand.New(rand.NewPCG(1, 2))
	write := func(id string, p corpus.Paragraph) {
		writers.Go(func() error {
			_, err := s.upsertParagraph(id, p)
			return err
		})
	}
	for i, start := 0, time.Now(); ctx.Err() == nil; i++ {
		p := r.paragraphs[random.IntN(len(r.paragraphs))]
		write(fmt.Sprint("new/", i), p)
		if i%100 == 0 {
			p.Text += fmt.Sprint(" Edition ", i)
			write("text/corpus.jsonl#"+p.ID, p)
		}
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * 10 * time.Millisecond)))
	}
	return nil
}

// segments returns the sizes of the scope's objects by name.
func (h *scaleDir) segments() (map[string]int64, error) {
	entries, err := os.ReadDir(filepath.Join(h.dir, "data", "data", "default"))
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // Or else it has just been collected.
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, err
}
