package main

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/embedding"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
)

func init() {
	bench.Register(bench.Suite{Name: "lancedb-hybrid", Order: 40, Profiles: true, Setup: onSet("minilm", setUpHybrid), Run: onServer((*lanceRun).hybrid)})
	bench.Register(bench.Suite{Name: "lancedb-upsert", Order: 41, Profiles: true, Setup: onSet("minilm", setUpLance), Run: onServer((*lanceRun).upserts)})
}

func setUpLance(_ *bench.Env, set *vectors.Set) error {
	if _, err := set.StoreOfTexts(); err != nil {
		return err
	}
	return vectors.Tune([]*vectors.Index{set.LanceDB()}, []vectors.Goal{vectors.Usual})
}

func setUpHybrid(env *bench.Env, set *vectors.Set) error {
	_, err := embedding.FusedInt8Graph(env)
	return errors.Join(err, setUpLance(env, set))
}

// A lanceRun is a server with no settings, on a copy of the set's texts and vectors.
type lanceRun struct {
	*bench.Env
	set    *vectors.Set
	texts  vectors.Texts
	home   string
	server *server
	// space is that of the scope's embedder.
	space *core.Space
}

func onServer(suite func(*lanceRun) error) func(*bench.Env) error {
	return onSet("minilm", func(env *bench.Env, set *vectors.Set) (err error) {
		r := &lanceRun{Env: env, set: set}
		if r.texts, err = set.Texts(); err != nil {
			return err
		}
		store, storeErr := set.StoreOfTexts()
		program, err := env.Binary()
		if err := errors.Join(err, storeErr, set.Load()); err != nil {
			return err
		}
		if r.home, err = os.MkdirTemp(set.Path(""), "served-"); err != nil {
			return err
		}
		defer os.RemoveAll(r.home)
		if err := os.CopyFS(filepath.Join(r.home, "data"), os.DirFS(store)); err != nil {
			return err
		}
		if r.server, err = startServer(program, r.home, env.Threads, modelEnv()...); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.server.stop()) }()
		var status core.Status
		if _, err := r.server.send(http.MethodGet, "/v1/default/status", nil, decodeInto(&status)); err != nil {
			return err
		}
		r.space = status.Space
		return suite(r)
	})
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
	_, err = r.server.exchange(route, body, decodeInto(answer))
	return err
}

// compare reports a row, and then the same with Python's part of LanceDB's time taken off.
func (r *lanceRun) compare(name string, target float64, ours, peer vectors.Timing, note string) {
	var withoutPython bench.Latencies
	for round, times := range peer.Microseconds {
		rest := slices.Clone(times)
		for i := range rest {
			rest[i] -= peer.PythonMicroseconds[round][i]
		}
		withoutPython = append(withoutPython, rest)
	}
	row, bare := bench.Compare(ours.Microseconds, peer.Microseconds, "µs"), bench.Compare(ours.Microseconds, withoutPython, "µs")
	row.Name, row.Target = name, target
	row.Note = fmt.Sprintf("%s; Python takes %.0f%% of LanceDB's time, and without it the ratio is %.1f", note, 100*(1-bare.Peer/row.Peer), bare.Ratio)
	bare.Name = name + ", with Python's share taken off"
	r.Report(row)
	r.Report(bare)
}
