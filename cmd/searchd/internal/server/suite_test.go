package server

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// stores lists what the tests on a real engine run on. An entry makes an empty
// store, and returns a way to open it again and again.
var stores = map[string]func(*testing.T) (open func() storage.Store){
	"dir": func(t *testing.T) func() storage.Store {
		path := t.TempDir()
		return func() storage.Store {
			store, err := dir.Open(path)
			check.NoError(t, err)
			return store
		}
	},
	"s3": func(t *testing.T) func() storage.Store {
		bucket := testbucket.New(t)
		return func() storage.Store { return bucket.Open(t) }
	},
	"vault": newVault,
}

// A site is a server over a real engine.
type site struct {
	*client
	open  func() storage.Store
	close func()
	cache string
	// embedder is the one in the settings, from the next start on.
	embedder string
}

func onEachStore(t *testing.T, test func(*site)) {
	t.Parallel()
	for name, create := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &site{open: create(t), cache: t.TempDir(), embedder: core.NoEmbedder}
			s.start(t)
			test(s)
		})
	}
}

func (s *site) start(t *testing.T) {
	chunkers, err := sharedHost()
	check.NoError(t, err)
	settings := core.DefaultSettings()
	settings.Embedder = s.embedder
	store := s.open()
	engine, err := core.Open(context.Background(), store, core.Options{
		Plugins:  plugins{chunkers},
		CacheDir: s.cache,
		Settings: func(string) core.Settings { return settings },
	})
	check.NoError(t, err)
	c := listen(t, Options{Service: &ops.Local{Engine: engine}, Busy: engine.Busy})
	s.client, s.close = c, sync.OnceFunc(func() {
		c.stop()
		check.NoError(t, engine.Close())
		if closer, ok := store.(io.Closer); ok {
			check.NoError(t, closer.Close())
		}
	})
	t.Cleanup(s.close)
}

func (s *site) restart() {
	s.close()
	s.start(s.t)
}

func (s *site) restartWith(embedder string) {
	s.embedder = embedder
	s.restart()
}

// sharedHost compiles the real chunkers once for all tests.
var sharedHost = sync.OnceValues(func() (*host.Host, error) { return host.New(host.Options{}) })

// plugins has the real chunkers. Its embedders need no model: "letters" counts
// x, y and z, and any other cannot be had.
type plugins struct{ *host.Host }

func (plugins) Embedder(name string) (core.Embedder, error) { return letters{name == "letters"}, nil }

type letters struct{ available bool }

func (l letters) err() error {
	if l.available {
		return nil
	}
	return &core.Error{Code: core.ErrEmbedderUnavailable, Message: "no model"}
}

func (l letters) Describe(context.Context) (core.Model, error) {
	return core.Model{Space: core.Space{Model: "letters", Dimensions: 3}, Window: 256}, l.err()
}

func (l letters) CountTokens(_ context.Context, _, text string) (int, error) {
	return len(strings.Fields(text)), l.err()
}

func (l letters) Embed(_ context.Context, texts core.Texts) (vectors []core.Vector, _ error) {
	for _, text := range texts.Items {
		count := func(letter string) float32 { return float32(strings.Count(text, letter)) }
		vectors = append(vectors, core.Vector{count("x"), count("y"), count("z")})
	}
	return vectors, l.err()
}

var space = object{"model": "m", "dimensions": 3, "version": "1"}

func hash(n int) string { return fmt.Sprintf("%064x", n) }

// with returns a copy of o with more keys, given as names and values in turn.
func with(o object, pairs ...any) object {
	out := object{}
	for key, v := range o {
		out[key] = v
	}
	for i := 0; i < len(pairs); i += 2 {
		out[pairs[i].(string)] = pairs[i+1]
	}
	return out
}

// chunk has the hash numbered n, and a vector if any numbers are given.
func chunk(text string, n int, vector ...float64) object {
	return object{"text": text, "hash": hash(n), "vector": vector}
}

func section(id string, chunks ...object) object {
	return object{"id": id, "chunks": append([]object{}, chunks...)}
}

// source is an upsert in the test's space.
func source(id, revision string, sections ...object) object {
	return object{"source": id, "revision": revision, "space": space, "sections": append([]object{}, sections...)}
}

// words is an upsert of one chunk with no space.
func words(id, revision, text string) object {
	return with(source(id, revision, section("s", chunk(text, 0))), "space", nil)
}

func (s *site) upsert(u object) reply {
	s.t.Helper()
	return s.post("upsert", u)
}

// put makes upserts that must be written.
func (s *site) put(upserts ...object) {
	s.t.Helper()
	for _, u := range upserts {
		s.upsert(u).ok().has("written", "true")
	}
}

func (s *site) search(pairs ...any) reply {
	s.t.Helper()
	return s.post("search", with(nil, pairs...))
}

// finds wants the hits to be in these sources, in this order.
func (r reply) finds(sources ...string) reply {
	r.t.Helper()
	return r.ok().has("results.*.source", spell(append([]string{}, sources...)))
}

func (s *site) version() float64 {
	s.t.Helper()
	return s.get("status").ok().number("version")
}

func (s *site) want(ok bool, format string, args ...any) {
	s.t.Helper()
	if !ok {
		s.t.Errorf(format, args...)
	}
}
