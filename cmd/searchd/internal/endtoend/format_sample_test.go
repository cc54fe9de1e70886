package endtoend

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

const sampleConfig = `[defaults]
embedder = "none"

[[scopes]]
match = "meaning"
embedder = "tiny"

[[scopes]]
match = "keyed"
terms = "keyed"
key_file = "./example.key"

[[scopes]]
match = "french"
language = "french"

[[scopes]]
match = "halves"
vectors = "float16"

[[scopes]]
match = "integers"
embedder = "rough"

[[scopes]]
match = "owed*"
embedder = "absent"

[[scopes]]
match = "packs"
erase_within = "3s" # In the vault, a compaction waits a third of this for other readers.

[[scopes]]
match = "shop"
searchable = { brand = 3, "*" = 1 }

[[feeds]]
url = "./journal"
scope_prefix = "chat-"

[plugins.tiny]
module = "builtin:bert"
options = { model = "./model", precision = "float32" }

[plugins.rough]
module = "builtin:bert"
options = { model = "./model", precision = "int8" }

[plugins.absent]
module = "builtin:bert"
options = { model = "./absent/model", precision = "float32" }

[plugins.safe]
module = "builtin:vault"
folder = "./vault"
secrets = { key = { file = "./example.key" } }
`

const sampleJournal = `{"type": "begin", "incarnation": "one"}
{"type": "message", "id": "m1", "text": "Boil the kettle.", "fields": {"role": "user"}}
{"type": "message", "id": "m2", "text": "The kettle is a secret."}
{"type": "excise", "id": "m2"}
{"type": "message", "id": "m3", "turn": "open", "text": "The kettle is on."}
`

const sampleBatch = `POST /v1/notes/batch {"stream": "importer", "sequence": 7, "ops": [{"upsert": {"source": "gone.txt", "text": "An old kettle."}}, {"upsert": {"source": "茶.txt", "text": "绿茶需要八十度的水。 parseTeaOrder"}}]}`

// sampleWrites use every feature that leaves something in storage.
const sampleWrites = `POST /v1/notes/upsert {"source": "tea", "revision": "7", "title": "Tea", "at": "2020-01-02T03:04:05Z", "fields": {"kind": "green", "serial": 9007199254740993, "price": 2.5, "fresh": true, "tags": ["hot", "leaf"]}, "sections": [{"id": "brew", "heading": "Brewing", "context": ["Kitchen", "Drinks"], "location": {"line": 12}, "chunks": [{"text": "Steep the leaves for three minutes."}, {"text": "Warm the kettle and the café's cups."}]}, {"id": "keep", "at": "2021", "chunks": [{"text": "Keep leaves dry."}]}]}
PUT /v1/notes/file?source=coffee.md # Coffee: a kettle, and three minutes of patience.
POST /v1/notes/upsert {"source": "empty", "revision": "1", "sections": []}
` + sampleBatch + `
PUT /v1/notes/refs/v1 {"kind": "tag"}
PUT /v1/notes/refs/try/this {"kind": "branch"}
POST /v1/notes/upsert?ref=try/this {"source": "cocoa", "text": "Cocoa needs no kettle."}
POST /v1/notes/delete {"source": "gone.txt"}
POST /v1/meaning/upsert {"source": "a", "title": "Tea", "text": "hello world"}
POST /v1/meaning/upsert {"source": "b", "text": "the quick brown fox"}
POST /v1/keyed/upsert {"source": "k", "fields": {"user": "ada"}, "text": "A private kettle boils over."}
POST /v1/french/upsert {"source": "f", "text": "Les bouilloires chantaient."}
POST /v1/french/reindex {"language": "none", "promote": false}
POST /v1/halves/upsert {"source": "h", "space": {"model": "mine", "dimensions": 3}, "sections": [{"id": "s", "chunks": [{"text": "tea", "vector": [1, 2, 3]}]}]}
POST /v1/integers/upsert {"source": "i", "text": "hello world"}
POST /v1/owed/upsert {"source": "o", "default_title": "Patience", "chunker": "plain", "text": "A kettle waits for its vector.", "embed": "later"}
POST /v1/shop/batch {"ops": [{"upsert": {"source": "s", "fields": {"brand": "Acme", "colour": "red", "price": 30, "sale": true}, "text": "A kettle."}}, {"upsert": {"source": "t", "fields": {"brand": "Acme Works of the North", "price": 20}, "text": "A flat screen."}}]}
PUT /v1/shop/refs/unpatched {"kind": "tag"}
POST /v1/shop/patch {"source": "s", "fields": {"price": 10, "sale": null}}
PUT /v1/shop/settings {"searchable": {"brand": 5, "*": 1}, "synonyms": [["tv", "flat screen"]], "fusion": "score", "weights": {"lexical": 2, "body": 3, "fields": {"brand": 7}}}
PUT /v1/files/settings {"searchable": {"*": 2}}
PUT /v1/unwritten/settings {"language": "german", "searchable": {"marke": 2}}
POST /v1/words/batch {"ops": [{"upsert": {"source": "c", "text": "A parser in C."}}, {"upsert": {"source": "cpp", "text": "A parser in C++ for $1,250.00."}}, {"upsert": {"source": "more", "text": "CO₂ in ٢٠٢٦, a 12mm bolt, l'avion, İzmir'de, کتاب."}}]}
POST /v1/dropped/upsert {"source": "d", "text": "tea"}
DELETE /v1/dropped
POST /v1/ended/upsert {"source": "e", "text": "tea"}
POST /v1/ended/end`

// sampleQuestions are asked in order, and the last few show what was stored only by writing.
const sampleQuestions = `GET /v1
GET /v1/notes/status
GET /v1/notes/refs
GET /v1/notes/timeline
GET /v1/notes/changes?after=1
GET /v1/notes/sources
GET /v1/notes/source?id=tea
GET /v1/notes/source?id=coffee.md
GET /v1/notes/source?id=empty
POST /v1/notes/search {"q": "kettles", "include": ["text", "fields", "scores", "highlights"]}
POST /v1/notes/search?ref=v1 {"q": "kettle", "include": ["scores"]}
POST /v1/notes/search?ref=try/this {"q": "kettle", "include": ["scores"]}
POST /v1/notes/search {"q": "\"three minutes\" -patience", "syntax": "web"}
POST /v1/notes/search {"q": "kitchen cafe", "include": ["scores"]}
POST /v1/notes/search {"q": "minuts leav", "typos": true, "prefix": true}
POST /v1/notes/search {"q": "绿茶"}
POST /v1/notes/search {"q": "order"}
POST /v1/notes/search {"filter": {"serial": 9007199254740993, "price": {"$lt": 3}, "fresh": true, "tags": "leaf"}, "facets": ["kind", "tags"], "count": true}
POST /v1/notes/search {"q": "leaves", "after": "2021"}
` + sampleBatch + `
GET /v1/vectors/status
GET /v1/vectors/source?id=v1
POST /v1/vectors/known {"hashes": ["0000000000000000000000000000000000000000000000000000000000000001", "0000000000000000000000000000000000000000000000000000000000000002"]}
POST /v1/vectors/search {"vector": [1, 2, 3, 4, -1, -2, -3, -4], "space": {"model": "mine", "dimensions": 8, "version": "2"}, "limit": 5, "include": ["scores"]}
POST /v1/vectors/search?ref=all {"vector": [1, 2, 3, 4, -1, -2, -3, -4], "space": {"model": "mine", "dimensions": 8, "version": "2"}, "limit": 5, "bare": true}
POST /v1/vectors/search {"q": "\"common w3\"", "syntax": "web", "limit": 3, "count": true, "sort": {"field": "n", "order": "desc"}}
POST /v1/vectors/search {"q": "common w5", "limit": 3, "include": ["scores"]}
GET /v1/packs/status
GET /v1/packs/sources
GET /v1/packs/source?id=p3
GET /v1/packs/source?id=large
POST /v1/packs/known {"hashes": ["0000000000000000000000000000000000000000000000000000000000000001", "0000000000000000000000000000000000000000000000000000000000000402"]}
POST /v1/packs/search {"q": "packed w2", "fields": {"odd": false}, "count": true, "include": ["text", "fields", "scores"]}
POST /v1/packs/search {"filter": {"folded": true}, "include": ["fields"]}
POST /v1/packs/search {"vector": AXIS, "space": {"model": "mine", "dimensions": 1024}, "limit": 3, "include": ["scores"]}
GET /v1/halves/source?id=h
POST /v1/halves/search {"vector": [3, 2, 1], "space": {"model": "mine", "dimensions": 3}, "include": ["scores"]}
POST /v1/owed/search {"q": "kettle", "include": ["scores"]}
GET /v1/owed/source?id=o
POST /v1/owed-some/search {"q": "hello fox", "mode": "lexical", "include": ["text"]}
GET /v1/owed-some/source?id=a
GET /v1/integers/status
POST /v1/integers/search {"q": "hello", "mode": "semantic"}
POST /v1/shop/search {"q": "brand:acme red", "syntax": "web", "include": ["scores"]}
POST /v1/shop/search {"q": "tv", "include": ["scores"]}
POST /v1/shop/search {"filter": {"price": {"$lt": 25}}, "sort": {"field": "price"}, "facets": ["sale"], "include": ["fields"]}
POST /v1/shop/search?ref=unpatched {"filter": {"price": {"$gt": 25}}, "include": ["fields"]}
GET /v1/shop/changes
GET /v1/shop/settings
GET /v1/unwritten/settings
POST /v1/words/search {"q": "c++"}
POST /v1/words/search {"q": "1250"}
POST /v1/words/search {"q": "+CO2 +2026 \"12 mm\" +avion +izmir +كتاب", "syntax": "web"}
POST /v1/files/search {"q": "lease 2024", "include": ["fields", "scores"]}
GET /v1/meaning/status
POST /v1/meaning/search {"q": "hello", "include": ["scores"]}
POST /v1/keyed/search {"q": "\"kettle boils\"", "syntax": "web", "fields": {"user": "ada"}, "include": ["fields", "scores"]}
POST /v1/french/search {"q": "bouilloire"}
GET /v1/french/reindex
POST /v1/french/search?ref=reindex {"q": "bouilloire"}
POST /v1/french/search?ref=reindex {"q": "bouilloires"}
POST /v1/chat-tea/search {"q": "kettle", "include": ["fields"]}
GET /v1/dropped/status
POST /v1/ended/upsert {"source": "again", "text": "tea"}
PUT /v1/files/settings {"searchable": null}
POST /v1/unwritten/upsert {"source": "u", "revision": "1", "space": {"model": "mine", "dimensions": 1}, "sections": [{"id": "s", "chunks": [{"text": "Häuser", "vector": [1]}]}]}
POST /v1/unwritten/search {"q": "Haus"}`

// A new format's sample is made as the last one was, so the means are tested too.
func TestASampleOfTodaysFormatCanBeKept(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Storage: "stored", Config: sampleConfig, Env: []string{"XDG_CACHE_HOME=" + build.folder + "/cache"}})
	s.writeFile("example.key", strings.Repeat("0123456789abcdef", 4)+"\n")
	s.writeFile("journal/tea.jsonl", sampleJournal)
	for name, content := range tinybert.New(1).Files() {
		s.writeFile("model/"+name, content)
	}
	s.must(os.Mkdir(filepath.Join(s.home, "vault"), 0o700))
	s.writeFile("papers/2024/lease.md", "# Rent\nIt is due monthly.")
	s.run(0, "index papers --scope files")
	s.Start()
	s.writeSampleVectors()
	s.writeSamplePacks()
	for ask := range strings.SplitSeq(sampleWrites, "\n") {
		if e := s.exchange(ask); e.Status != 200 {
			t.Fatalf("%+v", e)
		}
	}
	s.writeSampleThatOwesSome()
	check.Eventually(s.t, func() error {
		reindex, err := s.ReindexStatus(t.Context(), "french")
		answer, searching := s.Search(t.Context(), "chat-tea", core.Query{Q: "kettle"})
		if reindex.State != core.ReindexReady || len(answer.Results) != 1 {
			return errors.Join(errors.New("the reindex or the feed is not done"), err, searching)
		}
		return nil
	})
	s.AwaitIdle()
	s.must(os.RemoveAll(filepath.Join(s.home, "stored/.labels"))) // They name a temporary folder.
	s.run(0, "backup plugin://safe")
	s.Stop()

	kept := t.TempDir()
	if folder := os.Getenv("SEARCHD_KEEP_FORMAT"); folder != "" {
		kept = folder
	}
	for _, name := range []string{"log", "cache", "papers", "stored/.files", "stored/.lock", "stored/.reserve", "stored/.unfinished"} {
		s.must(os.RemoveAll(filepath.Join(s.home, name)))
	}
	s.must(os.CopyFS(kept, os.DirFS(s.home))) // It replaces no file.
	var answers strings.Builder
	reader := onCopyOf(t, kept, "stored")
	for ask := range strings.SplitSeq(strings.Replace(sampleQuestions, "AXIS", "[1"+strings.Repeat(",0", 1023)+"]", 1), "\n") {
		e := reader.exchange(ask)
		if !slices.Contains([]int{200, 404, 410}, e.Status) {
			t.Errorf("this shows nothing of what is stored: %+v", e)
		}
		s.must(json.NewEncoder(&answers).Encode(e))
	}
	s.must(os.WriteFile(filepath.Join(kept, "answers.jsonl"), []byte(answers.String()), 0o600))
	onCopyOf(t, kept, "plugin://safe").answersAsRecorded(kept)
}

// writeSampleVectors makes a scope with a vector index, posting lists of several blocks, and a
// bitmap and a receipt that are too large for its root.
func (s *Server) writeSampleVectors() {
	ctx, random := s.t.Context(), rand.New(rand.NewPCG(1, 1))
	var writes, deletes core.Batch
	for i := range 2400 {
		source := note(fmt.Sprint("v", i), "r1", fmt.Sprintf("common w%d", i%7))
		source.Space, source.Fields = &core.Space{Model: "mine", Dimensions: 8, Version: new("2")}, core.Fields{"n": int64(i)}
		chunk := &source.Sections[0].Chunks[0]
		chunk.Hash = fmt.Sprintf("%064x", i)
		for range 8 {
			chunk.Vector = append(chunk.Vector, float32(random.NormFloat64()))
		}
		writes.Ops = append(writes.Ops, core.Op{Upsert: &source})
		if i%2 == 0 {
			deletes.Ops = append(deletes.Ops, core.Op{Delete: &core.Delete{Source: source.Source}})
		}
	}
	_, err := s.Batch(ctx, "vectors", writes)
	s.must(err)
	_, err = s.Compact(ctx, "vectors")
	s.must(err)
	_, err = s.CreateRef(ctx, "vectors", "all", core.NewRef{Kind: core.Tag})
	s.must(err)
	deletes.Stream, deletes.Sequence = "pruner", new(uint64(1))
	_, err = s.Batch(ctx, "vectors", deletes)
	s.must(err)
}

// writeSampleThatOwesSome makes a source that has one of its two vectors, as the import of a scope
// that was still being embedded does.
func (s *Server) writeSampleThatOwesSome() {
	for source, err := range s.Export(s.t.Context(), "meaning") {
		s.must(err)
		if source.Source == "a" {
			source.Embedder, source.Embed, source.CutBy = "absent", core.EmbedLater, nil
			source.Sections = append(source.Sections, core.Section{ID: "2", Chunks: []core.Chunk{{Text: "the quick brown fox"}}})
			_, err = s.Upsert(s.t.Context(), "owed-some", source)
			s.must(err)
		}
	}
}

// writeSamplePacks makes a segment with packs, from which sources have been erased twice, and into
// which a patch has been folded. The large source filled a pack of vectors, which is now a hole, and
// that keeps the sample small.
func (s *Server) writeSamplePacks() {
	const dimensions, small = 1024, 8
	var writes core.Batch
	hashes := 0
	add := func(id string, chunks int, fields core.Fields) {
		source := core.Upsert{Source: id, Space: &core.Space{Model: "mine", Dimensions: dimensions}, Fields: fields, Sections: []core.Section{{ID: "s"}}}
		for range chunks {
			vector := make(core.Vector, dimensions)
			vector[0], vector[1+hashes%7] = float32(hashes%11), 3
			chunk := core.Chunk{Text: fmt.Sprintf("packed w%d", hashes%4), Hash: fmt.Sprintf("%064x", hashes), Vector: vector}
			source.Sections[0].Chunks, hashes = append(source.Sections[0].Chunks, chunk), hashes+1
		}
		writes.Ops = append(writes.Ops, core.Op{Upsert: &source})
	}
	add("large", 1024, nil)
	for i := range small {
		add(fmt.Sprint("p", i), 1, core.Fields{"odd": i%2 == 1})
	}
	ctx := s.t.Context()
	_, err := s.Batch(ctx, "packs", writes)
	s.must(err)
	_, err = s.Compact(ctx, "packs")
	s.must(err)
	for _, change := range []string{`delete {"source": "large"}`, `delete {"source": "p0"}`, `patch {"source": "p5", "fields": {"folded": true}}`} {
		check.Equal(s.t, s.exchange("POST /v1/packs/"+change).Status, 200)
		_, err = s.Compact(ctx, "packs")
		s.must(err)
	}
}
