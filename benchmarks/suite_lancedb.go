package main

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
)

const (
	hybridQueries = 200
	// LanceDB slows as its fragments pile up, so the rounds are short.
	upsertsPerRound = 20
)

func init() {
	bench.Register(bench.Suite{Name: "lancedb", Order: 40, Setup: onSet("minilm", setUpLance), Run: onSet("minilm", runLance)})
}

func setUpLance(_ *bench.Env, set *vectors.Set) error {
	texts, err := set.Texts()
	if err != nil {
		return err
	}
	if _, err := set.Searchd(texts.Base); err != nil {
		return err
	}
	return set.LanceDB().Tune()
}

// A lanceRun is a server on a copy of searchd's index, which the upserts change.
type lanceRun struct {
	env    *bench.Env
	set    *vectors.Set
	texts  vectors.Texts
	home   string
	server *server
}

func runLance(env *bench.Env, set *vectors.Set) (err error) {
	r := &lanceRun{env: env, set: set, home: set.Path("served")}
	if r.texts, err = set.Texts(); err != nil {
		return err
	}
	index, indexErr := set.Searchd(r.texts.Base)
	program, err := env.Binary()
	if err := errors.Join(err, indexErr, set.Load(), os.RemoveAll(r.home)); err != nil {
		return err
	}
	defer os.RemoveAll(r.home)
	if err := os.CopyFS(filepath.Join(r.home, "data"), os.DirFS(index)); err != nil {
		return err
	}
	if r.server, err = startServer(program, r.home, env.Threads); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.server.stop()) }()
	if err := r.hybrid(); err != nil {
		return err
	}
	return r.upserts()
}

// packedVectors sends vectors as base64, which is what the API offers for speed.
var packedVectors = json.WithMarshalers(json.MarshalFunc(func(v core.Vector) ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return append(base64.StdEncoding.AppendEncode([]byte{'"'}, raw), '"'), err
}))

// call counts the client's encoding and decoding too, as LanceDB's times count Python.
func (r *lanceRun) call(route string, request, answer any) error {
	body, err := json.Marshal(request, packedVectors)
	if err != nil {
		return err
	}
	_, err = r.server.exchange(route, body, func(got []byte) error { return json.Unmarshal(got, answer) })
	return err
}

func (r *lanceRun) searches(mode core.Mode, depth int) vectors.Variant {
	return vectors.Searches("over HTTP", func(q int, effort float64) (answer core.Answer, err error) {
		query := core.Query{Mode: mode, Q: r.texts.Questions[q], Vector: r.set.Query(q), Space: r.set.Space(), Effort: effort, Depth: depth}
		if err = r.call("search", query, &answer); err == nil && (len(answer.Results) < vectors.Top || answer.Results[0].Snippet == "") {
			err = fmt.Errorf("too few hits, or no snippet, for %q", query.Q)
		}
		return answer, err
	})
}

func (r *lanceRun) hybrid() error {
	peer, err := r.set.LanceDB().Open()
	if err != nil {
		return err
	}
	defer peer.Close()
	hybrids := slices.DeleteFunc(peer.Variants, func(v vectors.Variant) bool { return v.Family != vectors.HybridFamily })
	if len(hybrids) == 0 {
		return fmt.Errorf("no index of LanceDB's reaches recall %g", vectors.TargetRecall)
	}
	fastest, err := fastestOfEach(hybrids, hybridQueries/4)
	if err != nil {
		return err
	}
	leg, err := r.set.Tuned(r.searches(core.Semantic, 0))
	if err != nil {
		return err
	}
	// LanceDB fuses as many hits a leg as it returns.
	ours, deep := r.searches(core.Hybrid, vectors.Top), r.searches(core.Hybrid, 0)
	ours.Setting, deep.Setting = leg.Setting, leg.Setting
	timings, err := vectors.TimeInTurns([]vectors.Variant{ours, fastest[0], deep}, vectorRounds(r.env), hybridQueries)
	if err != nil {
		return err
	}
	// The sides analyse and weigh fields differently, so they only overlap.
	shared := overlap(timings[0].Rows, timings[1].Rows)
	if shared < 0.4 {
		return fmt.Errorf("the sides share only %.0f%% of their hybrid hits", 100*shared)
	}
	note := fmt.Sprintf("%d chunks; effort %g against %s, %s %d, Python included; %.0f%% of hits shared", r.set.Count,
		float64(ours.Setting)/vectors.DefaultEffort, fastest[0].Name, fastest[0].Knob, fastest[0].Setting, 100*shared)
	r.env.Report(timeRow("hybrid top 10 with snippets over HTTP, against LanceDB in process", "µs", 20,
		timings[0].Microseconds, timings[1].Microseconds, note))
	r.env.Report(timeRow("the same, with searchd's default depth of 100 against LanceDB's 10", "µs", 20,
		timings[2].Microseconds, timings[1].Microseconds, ""))
	return nil
}

func overlap(ours, theirs []int) float64 {
	shared := 0
	for i, row := range ours {
		if slices.Contains(theirs[i-i%vectors.Top:][:vectors.Top], row) {
			shared++
		}
	}
	return float64(shared) / float64(len(ours))
}

func (r *lanceRun) upserts() error {
	peer, err := r.set.LanceDBWriter(filepath.Join(r.home, "lancedb"))
	if err != nil {
		return err
	}
	defer peer.Close()
	// Otherwise the first syncs would also write out the two copies.
	syscall.Sync()
	var ours, theirs, syncs []float64
	for round := range vectorRounds(r.env) + 1 {
		first, start := round*upsertsPerRound, time.Now()
		for w := first; w < first+upsertsPerRound; w++ {
			var result core.UpsertResult
			if err := r.call("upsert", r.set.Upsert(r.texts.Write(w), r.set.Query(w)), &result); err != nil {
				return err
			}
			if !result.Written {
				return fmt.Errorf("searchd did not write %s", result.Source)
			}
		}
		took := time.Since(start)
		pass, err := peer.Variants[0].Run(first, upsertsPerRound)
		if err != nil {
			return err
		}
		if want := r.set.Count + (first+upsertsPerRound)/2; pass.Rows[0] != want {
			return fmt.Errorf("LanceDB has %d rows, not %d", pass.Rows[0], want)
		}
		sync, err := syncTime(r.home)
		if err != nil {
			return err
		}
		if round > 0 {
			ours, theirs = append(ours, took.Seconds()*1e3/upsertsPerRound), append(theirs, pass.Seconds*1e3/upsertsPerRound)
			syncs = append(syncs, sync)
		}
	}
	note := fmt.Sprintf("searchd over HTTP, and synced; LanceDB does not sync; the disk writes and syncs a new 4 KiB file in %.2f ms", bench.Median(syncs))
	r.env.Report(timeRow("one-source durable upserts, one client, against LanceDB merge_insert", "ms", 10, ours, theirs, note))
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
