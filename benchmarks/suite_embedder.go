package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/embedding"
	"searchd/host"
)

func init() {
	bench.Register(bench.Suite{Name: "embedder", Order: 80, Setup: embedding.Setup, Run: embedding.Run})
	bench.Register(bench.Suite{Name: "embedder-query", Order: 81, Run: onLarge(raceQueries)})
	bench.Register(bench.Suite{Name: "embedder-memory", Order: 82, Run: onLarge(measureModelMemory)})
}

// modelEnv lets a process with a home of its own share this user's models, and reach the same hub.
func modelEnv() []string {
	cache, _ := os.UserCacheDir() // Without one, each process fetches its own.
	env := []string{"HF_HOME=" + cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface"))}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "HF_") || strings.HasPrefix(variable, "SSL_") || strings.HasPrefix(variable, "HTTPS_PROXY=") {
			env = append(env, variable)
		}
	}
	return env
}

// raceQueries times a semantic search of a scope of one chunk, which is nearly all embedding.
func raceQueries(r *largeRun) error {
	const rounds, perRound = 7, 200
	search := fmt.Appendf(nil, `{"q": %q, "mode": "semantic"}`, embedding.Query)
	serve := func(who side, use func(*server) error) error {
		return r.serve(who, filepath.Join(r.scratch, who.name), "", func(s *server) error {
			_, err := s.post("upsert", []byte(`{"source": "a", "revision": "1", "embedder": "minilm", "text": "The scheduler runs the oldest task."}`), "version")
			return cmp.Or(err, use(s))
		}, modelEnv()...)
	}
	var medians [2][]float64
	var ratios []float64
	err := serve(r.today, func(today *server) error {
		return serve(r.releaseOne, func(releaseOne *server) error {
			for round := range rounds {
				for i, s := range []*server{today, releaseOne} {
					times := make([]float64, perRound)
					for j := range times {
						took, err := s.post("search", search, `"source":"a"`)
						if err != nil {
							return err
						}
						times[j] = float64(took) / float64(time.Millisecond)
					}
					medians[i] = append(medians[i], bench.Median(times))
				}
				ratios = append(ratios, medians[1][round]/medians[0][round])
			}
			return nil
		})
	})
	if err == nil {
		ours, theirs := bench.Median(medians[0]), bench.Median(medians[1])
		r.Report(bench.Row{
			Name: "one short query by meaning over HTTP, against release 1", Ours: ours, Peer: theirs, Ratio: theirs / ours,
			Target: 3, Unit: "ms", Spread: bench.Spread(ratios), Note: "each with its default precision",
		})
	}
	return err
}

// measureModelMemory indexes files with each built-in embedder.
func measureModelMemory(r *largeRun) error {
	const files, perFile = 200, 20
	texts, err := embedding.Sample(r.Env, r.Scaled(files)*perFile)
	folder := filepath.Join(r.scratch, "files")
	if err = errors.Join(err, os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	for i := 0; i < len(texts); i += perFile {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".txt")), []byte(strings.Join(texts[i:i+perFile], "\n\n")), 0o644); err != nil {
			return err
		}
	}
	index := func(path, scope, embedder string) (*process, error) {
		p := newProcess(r.today.binary, r.scratch, r.Threads, "index", path, "--scope", scope, "--embedder", embedder)
		p.cmd.Env = append(p.cmd.Env, modelEnv()...)
		if err := p.start(); err != nil {
			return nil, err
		}
		return p, p.wait()
	}
	for _, name := range host.Builtins("embedder") {
		// The first run fetches the model and compiles the plugins.
		if _, err := index(filepath.Join(folder, "0.txt"), "first-"+name, name); err != nil {
			return err
		}
		start := time.Now()
		p, err := index(folder, name, name)
		if err != nil {
			return err
		}
		r.Report(limitRow("memory while indexing with "+name, float64(p.residentKB.Load())*1024/1e6, 1000, "MB",
			fmt.Sprintf("peak resident memory with mapped files; %.0f MB anonymous; %.0f paragraphs a second", p.peakMB(), float64(len(texts))/time.Since(start).Seconds())))
	}
	return nil
}
